"""Labels real sentences by rules over spaCy's dependency parse, and collects their phrases.

Only clear cases are labelled: one simple clause that claims something, or a remark that does not.
"""

import random
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

import spacy
from spacy.tokens import Doc, Token

from tertulia.parser.claims.tags import Act, Kind, Role
from tertulia.parser.claims.words import Word, spell, split

Tagged = tuple[Act, list[Word]]

CLEAN = re.compile(r"[A-Za-z][\w ,'-]+[.!]?")
# The grammar has better labels for these.
CUE = re.compile(
    r"\b(thanks?|ye[sa]h?|yep|yup|nope|sure|ok|okay|stop|hi|hello|hey|bye|forget|agreed?)\b|^no\b",
    re.I,
)
WISHING = ("hope", "wish", "wonder", "want", "imagine", "need")
IDLE = ("know", "think", "mean", "guess", "see", "say", "get", "bet", "swear", "understand", "care")
IDLE += ("feel", "believe", "remember", "appreciate", "do", "tell", "suppose", "doubt", "sound")
POLITE = ("sorry", "glad", "sure", "right", "wrong", "welcome", "fine", "curious", "confused")
VAGUE = (
    "it",
    "this",
    "that",
    "there",
    "these",
    "those",
    "what",
    "something",
    "nothing",
    "everything",
)
HEDGES = {"might": Role.POSSIBLY, "may": Role.POSSIBLY, "maybe": Role.POSSIBLY}
HEDGES |= {"probably": Role.PROBABLY, "should": Role.PROBABLY, "never": Role.DENIED}
SIMPLE = ("nsubj", "aux", "neg", "advmod", "npadvmod", "prep", "prt", "punct", "intj", "cc")
OBJECTS = ("dobj", "attr", "acomp")


def study(
    texts: Iterable[str], names: Sequence[str], chance: random.Random
) -> tuple[list[Tagged], dict[str, list[str]]]:
    """Tagged sentences, and rules for the grammar."""
    sentences = {
        spell(split(sentence)): None
        for text in texts
        for sentence in re.split(r"(?<=[.!?])\s+", text.replace("[NAME]", chance.choice(names)))
        if CLEAN.fullmatch(sentence.replace("’", "'")) and 3 <= len(sentence.split()) <= 16
    }
    tagged, found = [], defaultdict(set)
    for parsed in spacy.load("en_core_web_sm", exclude=["ner"]).pipe(sentences, batch_size=256):
        for rule, phrase in _phrases(parsed):
            found[rule].add(phrase)
        if not CUE.search(parsed.text) and (example := _label(parsed)):
            tagged.append(example)
    return tagged, {rule: sorted(phrases) for rule, phrases in found.items()}


def _child(head: Token, *relations: str) -> Token | None:
    return next((child for child in head.children if child.dep_ in relations), None)


def _phrase(head: Token | None) -> list[Token]:
    """A short noun phrase without its loose attachments, or nothing."""
    if head is None:
        return []
    tokens = [token for left in head.lefts for token in left.subtree] + [head]
    for right in head.rights:
        if right.lower_ in ("of", "about"):
            tokens += right.subtree
        elif right.dep_ != "prep":
            return []
    plain = all(
        t.pos_ not in ("VERB", "AUX", "CCONJ") and t.lower_ not in (*VAGUE, "no") for t in tokens
    )
    return tokens if plain and len(tokens) <= 6 and tokens[-1].i - tokens[0].i < len(tokens) else []


def _complement(verb: Token) -> tuple[list[Token], list[Token]]:
    """The rest of the predicate, and the object."""
    links = [child for child in verb.rights if child.dep_ == "prt"]
    value = _child(verb, *OBJECTS)
    host = value if value is not None and value.dep_ == "acomp" else verb
    link = next((child for child in host.rights if child.dep_ == "prep"), None)
    if link is not None and (value is None or host is value):
        links += [link] if value is None else [value, link]
        value = _child(link, "pobj")
    phrase = _phrase(value)
    return links, phrase if phrase and all(verb.i < t.i < phrase[0].i for t in links) else []


def _phrases(parsed: Doc) -> Iterator[tuple[str, str]]:
    for token in parsed:
        phrase = _phrase(token) if token.pos_ in ("NOUN", "ADJ") else []
        text = " ".join(each.lower_ for each in phrase)
        if text and token.pos_ == "NOUN" and token.dep_ in ("dobj", "pobj", "attr"):
            yield "found_object", text
        elif text and token.pos_ == "NOUN" and token.dep_ == "nsubj" and len(phrase) <= 3:
            yield "found_subject", text
        elif text and token.dep_ == "acomp" and token.lower_ not in POLITE:
            yield "found_quality", text
        elif token.pos_ == "VERB" and token.lemma_ not in (*WISHING, *IDLE, "be", "thank"):
            links, value = _complement(token)
            if value and value[-1].pos_ == "NOUN" and token.lemma_.isalpha():
                link, noun = (" ".join(each.lower_ for each in part) for part in (links, value))
                yield "found_predicate", f"[v {token.lemma_.lower()}~] [p {link}] [o {noun}]"


def _label(parsed: Doc) -> Tagged | None:
    roots = [token for token in parsed if token.dep_ == "ROOT"]
    root, subject = roots[0], _child(roots[0], "nsubj", "nsubjpass", "expl")
    if len(roots) > 1:
        return None
    if _is_remark(root, subject):
        return Act.SMALL_TALK, split(parsed.text)
    subjects, (links, value) = _phrase(subject), _complement(root)
    if (
        not subjects
        or not value
        or root.lemma_ in (*WISHING, *IDLE)
        or subjects[-1].i > root.i
        or subjects[-1].lower_ == "you"
        or any(child.dep_ not in SIMPLE + OBJECTS for child in root.children)
        or any(token.lower_ in ("no", "who", "how", "why", "when", "where") for token in parsed)
    ):
        return None
    roles = {t: Role.DENIED if t.dep_ == "neg" else HEDGES.get(t.lower_) for t in root.children}
    roles |= dict.fromkeys(subjects, Role.SUBJECT) | dict.fromkeys(value, Role.OBJECT)
    roles |= dict.fromkeys(links, Role.LINK) | {root: Role.VERB}
    named = {t for part in (subjects, value) if part[0].pos_ == "PROPN" for t in part}
    words, end = split(parsed.text), 0
    for word in words:
        start = parsed.text.index(word.text, end)
        end = start + len(word.text)
        inside = [token for token in parsed if start <= token.idx < end]  # "is" and "n't"
        word.role = next(filter(None, map(roles.get, inside)), Role.NONE)
        word.kind = Kind(any(token in named and token.pos_ == "PROPN" for token in inside))
    return Act.TELL, words


def _is_remark(root: Token, subject: Token | None) -> bool:
    speaks_of_self = any(t.lower_ in ("i", "my", "we", "our") for t in root.doc)
    if subject is None or subject.lower_ in VAGUE:
        shows = (
            subject is not None and subject.lower_ == "this" and _child(root, "attr") is not None
        )
        return not speaks_of_self and not shows
    if (
        any(child.lower_ in ("would", "'d") for child in root.children)
        or root.doc[0].lower_ == "if"
    ):
        return True
    if subject.lower_ != "i" or _child(root, "conj", "advcl") is not None:
        return False
    value = _child(root, *OBJECTS)
    if root.lemma_ in WISHING or (value is not None and value.lower_ in VAGUE + POLITE):
        return True
    return root.lemma_ in IDLE and value is None and _child(root, "ccomp", "prep") is None
