"""Exceptions, which are how a function asks a question or says no."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

from tertulia.dataflow.wording import Wordings
from tertulia_client import v1

if TYPE_CHECKING:
    from tertulia.dataflow.context import Context


class FollowUp:
    """What to do with the answer to a question. Subclass it as a frozen dataclass.

    Each method runs in the turn that answers, and its result is told like any other.
    """

    def yes(self, context: Context) -> object:
        raise Puzzled("Please go on.")

    def no(self, context: Context) -> object:
        context.tell("Okay.")
        return None

    def answer(self, context: Context, value: Any) -> object:
        raise Puzzled("Is that a yes or a no?")

    def pick(self, context: Context, index: int) -> object:
        """For "the second one". The first is 1, and the last is -1."""
        raise Puzzled("I'm not sure which one you mean. Can you say it another way?")


@dataclass(eq=False)
class Problem(Exception):
    """It is the result of the node that raises it, and ends the turn.

    Without wordings, it is said by the reply rule for its class.
    """

    wordings: Wordings = ()
    outcome: ClassVar[v1.Outcome] = v1.OUTCOME_QUESTION


@dataclass(eq=False)
class Question(Problem):
    """Something is missing. The answer revises the failed computation, or goes to `follow_up`."""

    follow_up: FollowUp | None = None


class NoMatch(Question):
    """A search found nothing."""


class Unavailable(Question):
    """A provider is down. A yes tries again."""


class Puzzled(Question):
    """The turn makes no sense at this point. Whatever was asked before it is still open."""


@dataclass(eq=False)
class Choice(Problem):
    """The option that the speaker picks becomes the value of the node that raised this.

    With `confirms`, picking is also the yes that `context.confirm(option)` waits for, so the
    wording must then say exactly what will happen. An option that has an `item` attribute is
    matched against a description through that. With `suggests_first`, the wording ends by
    proposing the first option, which a plain yes then picks.
    """

    options: Sequence[Any] = ()
    confirms: bool = False
    suggests_first: bool = False


@dataclass(eq=False)
class Unconfirmed(Problem):
    """Raised by `context.confirm`."""

    proposal: Any = None


class Refusal(Problem):
    """Out of scope, or not allowed."""

    outcome = v1.OUTCOME_REFUSED


class Unsupported(Problem):
    """A form that nothing can run."""

    outcome = v1.OUTCOME_UNSUPPORTED


class Stale(Exception):
    """Raised by a write at commit, when the world has changed since the plan. It is made again."""
