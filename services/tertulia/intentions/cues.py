"""The programs that the intentions listen for."""

from tertulia_client import v1

GREET = "(Greet)"
GOODBYE = "(Goodbye)"
NO = "(DoNotConfirm)"
YES = "(Yield (Execute (^(Dynamic) ConfirmAndReturnAction)))"


def answer(turn: v1.Turn) -> bool | None:
    """True for a clear yes, False for a no, and None for anything else."""
    if turn.program == YES and turn.confidence >= 0.6:
        return True
    return False if turn.program == NO else None
