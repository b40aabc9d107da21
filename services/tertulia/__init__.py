"""The services of the mesh, one folder a capability."""

import os

# Set here because each library reads these when it is first imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
os.environ["PYANNOTE_METRICS_ENABLED"] = "0"
# The mesh spreads work over the cores itself; a library's own threads would fight with it.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("TOKENIZERS_PARALLELISM", "false")
os.environ.setdefault("GRPC_VERBOSITY", "NONE")
# The hub's client overflows on a timeout of many days, which people set to mean none.
if os.environ.get("HF_HUB_ETAG_TIMEOUT", "").isdecimal():
    os.environ["HF_HUB_ETAG_TIMEOUT"] = str(min(int(os.environ["HF_HUB_ETAG_TIMEOUT"]), 86_400))
