import pytest

from tertulia.parser.claims.reader import Reader
from tertulia.parser.wordpieces import WEIGHTS, WordPieces
from tertulia_client import v1


@pytest.fixture(scope="session")
def read():
    """Reads a turn of Ann's with the shipped models. `after` is (program, reply)."""
    reader = Reader(WordPieces(WEIGHTS), WEIGHTS)

    def read(text, after=None):
        context = [v1.Exchange(program=after[0], reply=after[1])] if after else []
        return reader.read(v1.ParseRequest(text=text, speaker="Ann", context=context))

    return read
