"""Runs one turn's program and composes its reply."""

from tertulia.dataflow import replies
from tertulia.dataflow.checking import check
from tertulia.dataflow.context import Context
from tertulia.dataflow.graph import Node
from tertulia.dataflow.history import Pending
from tertulia.dataflow.lispress import LispressError, read
from tertulia.dataflow.problems import Problem, Puzzled, Question, Refusal, Unavailable, Unsupported
from tertulia.dataflow.ranker import Situation, trained
from tertulia.dataflow.wording import alternatives
from tertulia_client import v1

SHARED = {
    v1.EMOTION_JOY: v1.EMOTION_JOY,
    v1.EMOTION_SURPRISE: v1.EMOTION_SURPRISE,
    v1.EMOTION_SADNESS: v1.EMOTION_SADNESS,
    v1.EMOTION_FEAR: v1.EMOTION_SADNESS,
}


def run_turn(context: Context) -> None:
    """Fills in the context's exchange and reply. It raises only for a fault in a function."""
    exchange, reply = context.exchange, context.reply
    try:
        exchange.root = root = check(read(context.turn.program), context.library)
    except LispressError as error:
        context.tell(f"I can't run that: {error}.")
        reply.outcome = v1.OUTCOME_UNSUPPORTED
    else:
        try:
            context.evaluate(root)
            if not context.sentences:  # a program without Yield
                context.tell(replies.describe(context, root) or "Okay.")
            reply.outcome = v1.OUTCOME_DONE
        except Problem as problem:
            root.problem = problem
            _fail(context, root, problem)
            reply.outcome = problem.outcome
    for node in context.untold:  # whatever else happened, the speaker hears of a write
        if node.done:
            context.sentences.insert(0, alternatives(replies.describe(context, node) or "Done."))
    reply.emotion = reply.emotion or _emotion(context)
    last = context.history.last
    situation = Situation(
        context.turn.signal.text, context.turn.program, last.reply if last else ""
    )
    sentences = [trained().best(wordings, situation) for wordings in context.sentences]
    exchange.reply = reply.text = " ".join(sentences)


def _emotion(context: Context) -> v1.Emotion:
    """Sorry for what it cannot do. It shares joy and sorrow, but never anger or disgust."""
    root = context.exchange.root
    if not root or isinstance(root.problem, Refusal | Unsupported | Unavailable):
        return v1.EMOTION_SADNESS
    return (
        v1.EMOTION_NEUTRAL if root.problem else SHARED.get(context.turn.emotion, v1.EMOTION_NEUTRAL)
    )


def _fail(context: Context, root: Node, problem: Problem) -> None:
    try:
        context.tell(replies.explain(context, root.origin))
    except Problem as unspeakable:
        context.tell(unspeakable.wordings)
    if isinstance(problem, Puzzled):
        context.keep_question()
    elif problem.outcome == v1.OUTCOME_QUESTION:
        request = _failed_request(root)
        context.exchange.requests.append(request)
        follow_up = problem.follow_up if isinstance(problem, Question) else None
        context.exchange.pending = Pending(request, follow_up)


def _failed_request(node: Node) -> Node:
    if node.function in ("do", "Yield"):
        for arg in node.args.values():
            if arg.problem:
                return _failed_request(arg)
    return node
