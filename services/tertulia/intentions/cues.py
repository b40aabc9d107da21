"""The programs that the intentions listen for."""

from tertulia.dataflow import lispress
from tertulia_client import v1

GREET = "(Greet)"
GOODBYE = "(Goodbye)"
STOP = "(Stop)"
FORGET_ME = "(ForgetMe)"
REMEMBER_ME = "(RememberMe)"
ABOUT_PRIVACY = '(AboutAgent "privacy")'
KEEP_PRIVATE = "(KeepPrivate)"
REPEAT = "(RepeatAgent)"
STATEMENT = "(Yield (Tell "
EMPTY = ("(SmallTalk)", "(NotUnderstood)")
NO = "(DoNotConfirm)"
YES = "(Yield (Execute (^(Dynamic) ConfirmAndReturnAction)))"
CLEAR = 0.6  # the parser's confidence in a yes


def answer(turn: v1.Turn) -> bool | None:
    """True for a clear yes, False for a no, and None for anything else."""
    if turn.program == YES and turn.confidence >= CLEAR:
        return True
    return False if turn.program == NO else None


def own_name(turn: v1.Turn, *, asked: bool) -> str:
    """The name in "I'm Ann" or, just after being asked for it, in a bare "Ann"."""
    if not turn.program.startswith(("(Introduce ", *["(Yield (ShortAnswer "] * asked)):
        return ""
    try:
        parts = lispress.walk(lispress.read(turn.program))
    except lispress.LispressError:
        return ""
    name = next((str(part.value) for part in parts if isinstance(part, lispress.Literal)), "")
    return name.title() if name.islower() else name
