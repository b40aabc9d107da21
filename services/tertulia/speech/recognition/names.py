"""Tips a close call toward a name that the caller expects, such as Mira against "mirror"."""

from collections import defaultdict
from collections.abc import Iterable

# How many times likelier a token is made that starts a name, and one that carries a name on.
_STARTING = 12.0
_CONTINUING = 400.0
_LONGEST = 6  # tokens


class Names:
    def __init__(self, spellings: Iterable[list[int]]) -> None:
        self._next: dict[tuple[int, ...], set[int]] = defaultdict(set)
        for tokens in spellings:
            for count, token in enumerate(tokens[:_LONGEST]):
                self._next[tuple(tokens[:count])].add(token)

    def favoured(self, said: list[int]) -> dict[int, float]:
        """The factor for each token that would start or carry on a name after these."""
        factors = dict.fromkeys(self._next.get((), ()), _STARTING)
        for count in range(1, min(len(said) + 1, _LONGEST)):
            factors |= dict.fromkeys(self._next.get(tuple(said[-count:]), ()), _CONTINUING)
        return factors
