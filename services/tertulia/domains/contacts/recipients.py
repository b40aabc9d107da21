"""People as the dialogue holds them."""

from dataclasses import dataclass

from tertulia.dataflow import Constraint
from tertulia.domains.contacts.names import Fit, fit


class PersonName(str):
    """What someone was called: a name, or a phrase such as "my sister"."""


@dataclass(frozen=True, eq=False)
class Recipient:
    person_id: str  # empty for someone who is known from an invitation or from hearsay only
    name: str
    email: str = ""

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Recipient) and self._key == other._key

    def __hash__(self) -> int:
        return hash(self._key)

    @property
    def _key(self) -> str:
        return self.person_id or self.email or self.name


class Person(Recipient):
    """SMCalFlow tells someone in the org chart from someone to invite. Here they are equal."""


@dataclass(frozen=True)
class NamedLike(Constraint[Recipient]):
    said: str
    # The names that it stands for, if it is a phrase or someone's own nickname.
    meant: tuple[str, ...] = ()
    # No looser than the best fit in the address book: with a Dan there, Dan is never Daniel.
    tolerance: Fit = Fit.SOUNDED

    def allows(self, value: Recipient) -> bool:
        return any(fit(name, value.name) <= self.tolerance for name in self.meant or [self.said])
