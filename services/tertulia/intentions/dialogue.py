"""A component that leads a small dialogue of its own."""

from tertulia.mesh.components import Component
from tertulia.mesh.session import Session
from tertulia_client import v1


class Leader[State](Component):
    """`step` is pure. Its new state holds only once its proposal has been spoken."""

    def __init__(self, name: str, session: Session, state: State) -> None:
        super().__init__(name, session)
        self.state = self._proposed = state

    def step(self, turn: v1.Turn) -> tuple[v1.Proposal, State] | None:
        raise NotImplementedError

    async def reply(self, turn: v1.Turn) -> v1.Proposal | None:
        proposal, self._proposed = self.step(turn) or (None, self.state)
        return proposal

    def begin(self, proposal: v1.Proposal, state: State) -> None:
        """Speaks first."""
        self._proposed = state
        self.propose(proposal)

    async def picked(self, proposal: v1.Proposal) -> None:
        self.state = self._proposed
