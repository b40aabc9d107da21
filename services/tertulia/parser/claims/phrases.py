"""From the tagged words of one phrase to whom or what it means."""

from collections.abc import Sequence

from tertulia.parser.claims.statements import AGENT, SPEAKER, Referent
from tertulia.parser.claims.tags import Kind
from tertulia.parser.claims.words import Word, spell

PERSONS = (
    dict.fromkeys(("i", "me", "myself", "we", "us", "ourselves"), SPEAKER)
    | dict.fromkeys(("you", "yourself", "tertulia"), AGENT)
    | {word: Referent("Pronoun", word) for word in ("he", "she", "it", "they")}
    | {word: Referent("Pronoun", word) for word in ("this", "that", "these", "those")}
    | {"him": Referent("Pronoun", "he"), "her": Referent("Pronoun", "she")}
    | {"them": Referent("Pronoun", "they")}
)
OWNERS = {"my": "i", "our": "we", "your": "you", "his": "he", "her": "she"}
OWNERS |= {"its": "it", "their": "they"}
OWNED = {"mine": SPEAKER, "ours": SPEAKER, "yours": AGENT}
WH = (
    {word: word for word in ("who", "what", "where", "when", "how", "why", "whose")}
    | dict.fromkeys(("whom", "anyone", "anybody", "someone", "somebody"), "who")
    | dict.fromkeys(("which", "anything"), "what")
)


def referent(words: Sequence[Word], *, asked: bool) -> Referent:
    keys = [word.key for word in words]
    if asked and keys[:2] == ["how", "many"]:
        return Referent("Wh", " ".join(keys))
    if asked and keys[0] == "whose" and len(words) > 1:
        return Referent("Related", spell(words[1:]), Referent("Wh", "who"))
    if asked and keys[0] in WH:
        return Referent("Wh", "how old" if keys == ["how", "old"] else WH[keys[0]])
    if len(words) == 1 and keys[0] in PERSONS:
        return PERSONS[keys[0]]
    if keys[0] in ("any", "both") and len(words) > 1:
        return referent(words[1:], asked=False)

    # The last possessive splits "my friend Tom's dog Rex", unless it is inside a name.
    marks = [at for at in range(1, len(words) - 1) if keys[at] in ("'s", "'")]
    mark = max((at for at in marks if words[at].kind != Kind.NAME), default=0)
    alias = [word for word in words[mark:] if word.kind == Kind.ALIAS]
    if alias and (rest := [word for word in words if word not in alias]):
        return Referent("Called", spell(alias), referent(rest, asked=False))
    if mark and (owner := referent(words[:mark], asked=False)).kind != "Thing":
        return Referent("Related", spell(words[mark + 1 :]), owner)
    if mark and keys[mark + 1 :] == ["name"]:
        return Referent("Related", "name", referent(words[:mark], asked=False))
    if keys[0] in OWNERS and len(words) > 1:
        return Referent("Related", spell(words[1:]), PERSONS[OWNERS[keys[0]]])
    if keys[:3] == ["the", "name", "of"] and len(words) > 3:
        return Referent("Related", "name", referent(words[3:], asked=False))
    if len(words) > 3 and keys[-2] == "of" and keys[-1] in OWNED:  # a friend of mine
        return Referent("Related", spell(words[1:-2]), OWNED[keys[-1]])
    named = all(word.kind != Kind.THING for word in words)
    return Referent("Named" if named else "Thing", spell(words))
