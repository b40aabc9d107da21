"""How the mesh runs onnxruntime."""

from pathlib import Path

import onnxruntime
from onnxruntime import InferenceSession as Session
from onnxruntime import RunOptions

__all__ = ["RunOptions", "Session", "session", "simplify"]

_PROVIDERS = ["CPUExecutionProvider"]


def session(model: Path | bytes, threads: int = 1) -> Session:
    """Runs on the calling thread alone by default: the mesh's workers decide who gets a core."""
    options = _options()
    options.intra_op_num_threads = threads
    # A further thread takes small shares, in case it loses its core, and soon goes to sleep.
    options.add_session_config_entry("session.dynamic_block_base", "4")
    options.add_session_config_entry("session.intra_op.spin_duration_us", "100")
    options.add_session_config_entry("session.force_spinning_stop", "1")
    return Session(model, options, _PROVIDERS)


def simplify(model: bytes, target: Path) -> None:
    """Saves a graph that loads sooner, with the optimisations done that suit any processor."""
    options = _options()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
    options.optimized_model_filepath = str(target)
    Session(model, options, _PROVIDERS)


def _options() -> onnxruntime.SessionOptions:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 3
    # Inputs differ in length, so an arena would only hold on to the memory of the longest.
    options.enable_cpu_mem_arena = options.enable_mem_pattern = False
    return options
