"""The one place that imports onnxruntime, so that its telemetry is always off."""

import os
from pathlib import Path

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read at import

import onnxruntime
from onnxruntime import InferenceSession as Session

__all__ = ["Session", "session", "simplify"]

_PROVIDERS = ["CPUExecutionProvider"]


def session(model: Path | bytes) -> Session:
    """Runs on the calling thread alone: the mesh's workers decide who gets a core."""
    return Session(model, _options(), _PROVIDERS)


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
