"""Writes the hub's Whisper weights in CTranslate2's format, which spares installing PyTorch."""

import json
import shutil
import sys
from pathlib import Path

import numpy as np
from ctranslate2.specs import WhisperSpec
from safetensors.numpy import load_file
from tokenizers import Tokenizer

job = json.load(sys.stdin)
source, target = Path(job["source"]), Path(job["target"])
weights = {k.removeprefix("model."): v for k, v in load_file(source / "model.safetensors").items()}


def linear(spec, *names):
    spec.weight = np.concatenate([weights[f"{name}.weight"] for name in names])
    no_bias = np.zeros(len(spec.weight) // len(names), np.float32)
    spec.bias = np.concatenate([weights.get(f"{name}.bias", no_bias) for name in names])


def norm(spec, name):
    spec.gamma, spec.beta = weights[f"{name}.weight"], weights[f"{name}.bias"]


def attention(spec, name, groups):
    norm(spec.layer_norm, f"{name}_layer_norm")
    for layer, group in zip(spec.linear, [*groups, ["out"]], strict=True):
        linear(layer, *(f"{name}.{kind}_proj" for kind in group))


layers = sum(".encoder_attn_layer_norm.bias" in name for name in weights)
heads = len(weights["encoder.layer_norm.bias"]) // 64
model = WhisperSpec(layers, heads, layers, heads)
for side, stack in ("encoder", model.encoder), ("decoder", model.decoder):
    stack.position_encodings.encodings = weights[f"{side}.embed_positions.weight"]
    norm(stack.layer_norm, f"{side}.layer_norm")
    for number, block in enumerate(stack.layer):
        prefix = f"{side}.layers.{number}"
        attention(block.self_attention, f"{prefix}.self_attn", ["qkv"])
        if side == "decoder":
            attention(block.attention, f"{prefix}.encoder_attn", ["q", "kv"])
        norm(block.ffn.layer_norm, f"{prefix}.final_layer_norm")
        linear(block.ffn.linear_0, f"{prefix}.fc1")
        linear(block.ffn.linear_1, f"{prefix}.fc2")
linear(model.encoder.conv1, "encoder.conv1")
linear(model.encoder.conv2, "encoder.conv2")
embeddings = weights["decoder.embed_tokens.weight"]
model.decoder.embeddings.weight = model.decoder.projection.weight = embeddings

vocabulary = Tokenizer.from_file(str(source / "tokenizer.json")).get_vocab()
model.register_vocabulary(sorted(vocabulary, key=vocabulary.get))
generation = json.loads((source / "generation_config.json").read_bytes())
model.config.suppress_ids = generation["suppress_tokens"]
model.config.suppress_ids_begin = generation["begin_suppress_tokens"]
model.config.alignment_heads = generation["alignment_heads"]
model.config.lang_ids = sorted(generation["lang_to_id"].values())
model.validate()
model.optimize(quantization="int8")
target.mkdir(exist_ok=True)
model.save(str(target))
shutil.copyfile(source / "tokenizer.json", target / "tokenizer.json")
print("null")
