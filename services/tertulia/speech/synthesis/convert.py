"""Cuts a Piper voice into its three stages, so that each can run on a little at a time.

text:    phonemes to a mean, a deviation and a duration for each
flow:    frames drawn from those to the vocoder's input
vocoder: each frame to 256 samples
"""

import shutil
from pathlib import Path

import onnx
from onnx import helper
from onnx.utils import Extractor

from tertulia.mesh.inference import simplify

# Our names for tensors of the graph that Piper exports.
_TENSORS = {
    "/dp/RandomNormalLike_output_0": "noise",
    "/enc_p/Split_output_0": "mean",
    "/enc_p/Split_output_1": "log_deviation",
    "/Mul_1_output_0": "duration",
    "/Add_output_0": "prior",
    "/Cast_2_output_0": "mask",
    "/Mul_7_output_0": "latent",
    "/dec/Tanh_output_0": "samples",
}
_STAGES = {
    "text": (["input", "input_lengths", "scales", "noise"], ["mean", "log_deviation", "duration"]),
    "flow": (["prior", "mask"], ["latent"]),
    "vocoder": (["latent"], ["samples"]),
}


def convert(source: Path, target: Path) -> None:
    files = list(source.glob("*.onnx"))
    if len(files) != 1:
        raise ValueError(f"{source} must hold one .onnx file and its .onnx.json")
    shutil.copyfile(f"{files[0]}.json", target / "voice.json")
    model = onnx.load(files[0])
    for node in model.graph.node:
        for names in node.input, node.output:
            names[:] = [_TENSORS.get(name, name) for name in names]
    made = {name for node in model.graph.node for name in node.output}
    if len(model.graph.input) != 3 or not made.issuperset(_TENSORS.values()):
        raise ValueError(f"{files[0]} is not laid out like Piper's single-speaker voices")
    for name in _TENSORS.values():
        model.graph.value_info.append(
            helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, None)
        )
    extractor = Extractor(model)
    for name, (inputs, outputs) in _STAGES.items():
        stage = extractor.extract_model(inputs, outputs)
        if name == "vocoder":
            _add_height(stage.graph)
        simplify(stage.SerializeToString(), target / f"{name}.onnx")


def _add_height(graph: onnx.GraphProto) -> None:
    """Treats sound as a picture one pixel high: onnxruntime's fast convolutions are all 2D."""
    for weights in graph.initializer:
        if len(weights.dims) == 3:
            weights.dims.insert(2, 1)
    for node in graph.node:
        for attribute in node.attribute:
            if attribute.name == "pads":
                attribute.ints[:] = [0, attribute.ints[0], 0, attribute.ints[1]]
            elif attribute.name in ("dilations", "kernel_shape", "strides"):
                attribute.ints.insert(0, 1)
    del graph.value_info[:]
