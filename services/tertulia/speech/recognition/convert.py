"""Builds Whisper's encoder and decoder for onnxruntime, with the cached tail.

Whisper only works if it can attend to the silence that pads its input to 30 s, and encoding that
silence is most of its cost. But the silence's keys and values hardly depend on the speech. So they
are computed once, after a calibration clip, and a sample of them stands in for the padding of
every utterance, each weighted by the number of positions that it replaces.
"""

import json
import re
import shutil
from pathlib import Path

import numpy as np
import soundfile
from numpy.typing import NDArray
from tokenizers import Tokenizer

from tertulia.mesh.inference import session
from tertulia.mesh.onnx_graph import Value
from tertulia.speech.recognition.features import MEL_FILTERS, POSITIONS, spectrogram
from tertulia.speech.recognition.layers import Array, Transformer, Weights

_STRIDE = 16
_EDGE = 10  # the last positions are unlike any others, so all of them are kept
_AFTER_CLIP = 176  # the first position that the calibration clip leaves silent
_TAIL = np.r_[_AFTER_CLIP : POSITIONS - _EDGE : _STRIDE, POSITIONS - _EDGE : POSITIONS]
_PEAK = 1.0  # log10 of the power in the loudest band of speech at an ordinary level
# Latin letters with their accents, punctuation, currency signs, and parts of a character's bytes.
_ENGLISH = re.compile(r"[ -\u024f\u1e00-\u1eff\u2010-\u2027\u20a0-\u20bf]+| ?\ufffd")
_CALIBRATION = Path(__file__).with_name("calibration.ogg")  # a sentence from our own synthesiser


def convert(source: Path, target: Path) -> None:
    weights = Weights(source / "model.safetensors")
    encoder = target / "encoder.onnx"
    _encoder(weights, tail=None).save(encoder)
    clip, _ = soundfile.read(_CALIBRATION, dtype="float32")
    attended = session(encoder).run(None, {"power": spectrogram(clip, POSITIONS)})
    _encoder(weights, tail=[each[:, _TAIL] for each in attended]).save(encoder)

    tokens = _vocabulary(source)
    _decoder(weights, tokens).save(target / "decoder.onnx")
    embeddings = weights["decoder.embed_tokens.weight"] @ weights.rotation
    np.save(target / "embeddings.npy", embeddings.astype(np.float16))
    np.save(target / "tokens.npy", tokens)
    shutil.copyfile(source / "tokenizer.json", target / "tokenizer.json")


def _vocabulary(source: Path) -> NDArray[np.int64]:
    """The tokens worth scoring: text, its end, each language, and last the sign for no speech."""
    settings = json.loads((source / "generation_config.json").read_bytes())
    tokenizer = Tokenizer.from_file(str(source / "tokenizer.json"))
    end, banned = settings["eos_token_id"], set(settings["suppress_tokens"])
    text = [t for t in range(end) if t not in banned and _ENGLISH.fullmatch(tokenizer.decode([t]))]
    no_speech = settings["no_timestamps_token_id"] - 1
    return np.array([*text, end, *settings["lang_to_id"].values(), no_speech])


def _encoder(weights: Weights, tail: list[Array] | None) -> Transformer:
    """Gives the keys and values that the decoder attends to, and the bias of each position.

    Without a tail, it gives every layer's keys and values instead: its own, then the decoder's.
    """
    graph = Transformer(weights)
    stream = _embedded(graph, graph.input("power"))
    length = graph.Shape(stream, end=1)
    stream = graph.Add(
        stream,
        graph.Slice(weights["encoder.embed_positions.weight"] @ weights.rotation, [0], length),
    )
    covered = graph.ReduceSum(graph.Cast(graph.Less(_TAIL, length), to=7))  # 7 is int64
    replaced = np.log(np.diff(_TAIL, append=POSITIONS))
    bias = graph.ConstantOfShape(length)
    if tail:
        bias = graph.Concat(bias, graph.Slice(replaced, covered, [POSITIONS]), axis=0)
    attended: list[Value] = []

    def padded(own: Value) -> Value:
        if tail:
            rest = graph.Slice(tail[len(attended)], covered, [POSITIONS], [1])
            own = graph.Concat(own, rest, axis=1)
        attended.append(own)
        return own

    for number in range(weights.layers):
        layer = f"encoder.layers.{number}"
        queries, keys, values = graph.self_projections(stream, layer)
        keys, values = padded(keys), padded(values)
        stream = graph.attend(stream, f"{layer}.self_attn", queries, keys, values, bias)
        stream = graph.feed_forward(stream, layer)
    names = [
        f"decoder.layers.{number}.encoder_attn.{kind}_proj"
        for number in range(weights.layers)
        for kind in "kv"
    ]
    heard = list(
        map(padded, graph.projections(graph.normalised(stream), "encoder.layer_norm", names))
    )
    for number, each in enumerate(heard if tail else attended):
        graph.output(f"heard{number}", each)
    if tail:
        graph.output("bias", bias)
    return graph


def _embedded(graph: Transformer, power: Value) -> Value:
    """From a spectrogram to the stream. Every clip is set to one level, as the tail's was."""
    mel = graph.MatMul(power, MEL_FILTERS)
    relative = graph.Div(mel, graph.Max(graph.ReduceMax(mel), 1e-10))
    level = graph.Mul(graph.Log(graph.Max(relative, 1e-8)), 1 / np.log(10) / 4)
    x = graph.Add(level, 1 + _PEAK / 4)

    def windows(frames: Value, stride: int) -> Value:
        """Each frame beside its neighbours, which makes a convolution a matrix product."""
        edged = graph.Pad(frames, [1, 0, 1, 0])
        spans = (0, -2), (1, -1), (2, 2 * POSITIONS + 2)
        shifted = [graph.Slice(edged, [start], [end], [0], [stride]) for start, end in spans]
        return Value(graph.Concat(*shifted, axis=1))

    matrix, bias = graph.weights.plain("encoder.conv1")
    x = graph.Gelu(graph.Gemm(windows(x, 1), matrix, bias))
    x = graph.Gelu(graph.linear(windows(x, 2), graph.weights.plain("encoder.conv2")))
    return Value(graph.MatMul(x, graph.weights.rotation))


def _decoder(weights: Weights, tokens: NDArray[np.int64]) -> Transformer:
    """Reads any number of embedded tokens after those in `past`, and scores what follows each."""
    graph = Transformer(weights)
    embedded, bias, mask = graph.input("embedded"), graph.input("bias"), graph.input("mask")
    places = weights["decoder.embed_positions.weight"] @ weights.rotation
    stream = graph.Add(embedded, graph.Gather(places, graph.input("places", np.int64)))
    for number in range(weights.layers):
        layer, pair = f"decoder.layers.{number}", (2 * number, 2 * number + 1)
        queries, *new = graph.self_projections(stream, layer)
        keys, values = (
            graph.Concat(graph.input(f"past{index}"), each, axis=1)
            for index, each in zip(pair, new, strict=True)
        )
        graph.output(f"present{pair[0]}", keys)
        graph.output(f"present{pair[1]}", values)
        stream = graph.attend(stream, f"{layer}.self_attn", queries, keys, values, mask)
        norm, cross = f"{layer}.encoder_attn_layer_norm", f"{layer}.encoder_attn"
        [queries] = graph.projections(graph.normalised(stream), norm, [f"{cross}.q_proj"])
        keys, values = (graph.input(f"heard{index}") for index in pair)
        stream = graph.feed_forward(graph.attend(stream, cross, queries, keys, values, bias), layer)
    words = weights["decoder.embed_tokens.weight"][tokens].T, np.zeros(len(tokens), np.float32)
    scores = graph.linear(graph.normalised(stream), weights.reader("decoder.layer_norm", words))
    graph.output("chances", graph.Softmax(scores, axis=-1))
    return graph
