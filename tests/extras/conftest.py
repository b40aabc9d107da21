"""These need the extras' libraries, so they run only from .ci/extras."""

import os

if not os.environ.get("TERTULIA_EXTRAS"):
    collect_ignore_glob = ["test_*.py"]
