"""The wishes to "keep that between us" and to "forget what I just said"."""

import re
from itertools import islice

from tertulia.dataflow import Context
from tertulia.knowledge.facts import Fact
from tertulia.knowledge.index import CONFIDENCE
from tertulia.knowledge.talk.scene import Conversation, Scene, Thread, whose
from tertulia.knowledge.words import words
from tertulia.store.journal import Journal

PROMISE = "Okay, that stays between us."
WITHDRAWN = "Okay, I won't use or repeat what you just told me."
# A parser that misses the wish within a statement must not make a secret public.
WISH = re.compile(
    r"(?i)\bbetween (us|you and me|ourselves)\b|\b(don['’]?t|do not|never) tell\b|\bin confidence\b"
    r"|\bkeep (it|this|that) (private|(a )?secret|to yourself)|\b(it|this|that)(['’]s| is) a secret"
)
ANNOUNCEMENT = re.compile(r"(?i)\byou keep a secret\W*$")
MAX_ASIDE_WORDS = 4
STILL_IN_MIND = 2  # requests: the statement, and one question about it
LOOKED_AT = 24  # earlier claims that a new one may replace


def keep_private(context: Context) -> None:
    """Hides the speaker's last turn. If that was no statement, it hides their next one too."""
    scene, last = Scene(context), context.history.last
    told, turn_id = scene.thread.last_told, last.turn_id if last else ""
    # A word of thanks, or a question about it, may have come after what is meant.
    said = context.registry.get(Journal).get(turn_id)
    is_aside = (
        not said
        or len(words(said.turn.signal.text)) <= MAX_ASIDE_WORDS
        or "(Ask " in said.turn.program
    )
    scene.confide(filter(None, [turn_id, *(told if turn_id in told or is_aside else ())]))
    points_ahead = {"next", "about", "following", "something"} & {*words(scene.said.text)}
    points_back = last and "that" in words(scene.said.text)
    scene.update(confides_next=bool(points_ahead) or not (points_back or turn_id in told))
    scene.close()
    context.tell(PROMISE)


def withdraw(context: Context) -> bool:
    """Takes back the speaker's last statement or remark. What it had replaced holds again."""
    scene, last = Scene(context), context.history.last
    if not last or not last.root:
        return False
    told = scene.thread.last_told[-2:]  # the words, and the turn in which they were settled
    said = context.registry.get(Journal).get(last.turn_id)
    is_remark = said and len(words(said.turn.signal.text)) > MAX_ASIDE_WORDS
    is_remark = is_remark and last.root.function in ("SmallTalk", "NotUnderstood")
    if last.turn_id not in told and (is_remark or last.root.find("Tell")):
        told = (last.turn_id,)
    elif not any(each.turn_id in told for each in context.history.exchanges[:STILL_IN_MIND]):
        return False
    scene.confide(told, withdrawn=True)
    kept = tuple(event for event in scene.thread.unstored if event.turn_id not in told)
    scene.update(last_told=(), unstored=kept)
    scene.close()
    context.tell(WITHDRAWN)
    return True


def amends_a_secret(scene: Scene, fact: Fact) -> bool:
    """The correction of a secret is one too."""
    view = scene.view
    earlier = islice(view.bearing_on(fact), LOOKED_AT)
    return any(one.confidential and view.clashes(fact, one) and view.holds(one) for one in earlier)


def guard(context: Context) -> None:
    """Hides a secret that made no claim: the parser missed it, or it waits for "Which Carl?"."""
    if not context.consented or any(
        getattr(one, "topic", "") == CONFIDENCE for one in context.effects
    ):
        return
    thread = context.state(Conversation).threads.get(whose(context), Thread())
    is_wished = WISH.search(context.turn.signal.text) or "(Privately " in context.turn.program
    is_announced = thread.confides_next and len(words(context.turn.signal.text)) > MAX_ASIDE_WORDS
    announces = bool(ANNOUNCEMENT.search(context.turn.signal.text))
    if is_wished or is_announced or announces:
        scene = Scene(context)
        scene.is_secret = True
        scene.update(confides_next=announces)
        scene.close()
