"""Which beginnings can still become a program that the executor's type checker accepts."""

from copy import copy
from functools import lru_cache

from tertulia.dataflow.checking import check
from tertulia.dataflow.library import Function, Library
from tertulia.dataflow.lispress import LispressError
from tertulia.dataflow.types import DYNAMIC
from tertulia.parser.smcalflow.symbols import COPIES, HOLE, MalformedError, build


class Grammar:
    """A beginning is checked as a whole program, whose open holes fit any type."""

    def __init__(self, library: Library) -> None:
        self._library = copy(library)
        self._library.functions = library.functions | {HOLE: Function(HOLE, {}, DYNAMIC, object)}
        # Most turns start alike, and symbols hold nobody's words.
        self.allows = lru_cache(maxsize=8192)(self._allows)

    def _allows(self, symbols: tuple[str, ...]) -> bool:
        try:
            check(
                build((symbol, 1 if symbol in COPIES else None) for symbol in symbols),
                self._library,
            )
        except LispressError, MalformedError:
            return False
        return True
