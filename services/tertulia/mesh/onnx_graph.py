"""Writes an ONNX graph as ordinary expressions, to convert published weights without PyTorch."""

import itertools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import ArrayLike, DTypeLike
from onnx import helper, numpy_helper

Value = str  # the name of a tensor in the graph
CONTRIBUTED = {"BiasGelu", "DynamicQuantizeMatMul", "FusedMatMul", "MatMulNBits"}


class Graph:
    """`graph.Softmax(graph.MatMul(x, weights), axis=-1)` adds two nodes and a constant.

    Python's floats become float32, and "" leaves out an optional input. With `outputs=n` an
    operator gives a list.
    """

    def __init__(self) -> None:
        self._graph = onnx.GraphProto(name="graph")
        self._names = (f"t{number}" for number in itertools.count())

    def __getattr__(self, operator: str) -> Callable[..., Any]:
        def add(*inputs: Value | ArrayLike, outputs: int = 1, **attributes: Any) -> Any:
            given = [each if isinstance(each, str) else self.constant(each) for each in inputs]
            results = [next(self._names) for _ in range(outputs)]
            domain = "com.microsoft" if operator in CONTRIBUTED else ""
            node = helper.make_node(operator, given, results, domain=domain, **attributes)
            self._graph.node.append(node)
            return results[0] if outputs == 1 else results

        return add

    def constant(self, value: ArrayLike) -> Value:
        array = np.asarray(value)
        array = array.astype(np.float32) if array.dtype == np.float64 else array
        name = next(self._names)
        self._graph.initializer.append(numpy_helper.from_array(array, name))
        return name

    def input(self, name: str, dtype: DTypeLike = np.float32) -> Value:
        self._graph.input.append(_described(name, dtype))
        return name

    def output(self, name: str, value: Value, dtype: DTypeLike = np.float32) -> None:
        self._graph.node.append(helper.make_node("Identity", [value], [name]))
        self._graph.output.append(_described(name, dtype))

    def save(self, path: Path) -> None:
        opsets = [helper.make_opsetid("", 20), helper.make_opsetid("com.microsoft", 1)]
        onnx.save(helper.make_model(self._graph, opset_imports=opsets, ir_version=9), path)


def _described(name: str, dtype: DTypeLike) -> onnx.ValueInfoProto:
    kind = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
    return helper.make_tensor_value_info(name, kind, None)
