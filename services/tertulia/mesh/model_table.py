"""Other people's weights: where each model comes from, what it must hash to, and its licence."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Model:
    host: Literal["hub", "wheel"]  # a Hugging Face repository, or its maker's Python package
    source: str
    version: str
    licence: str
    files: dict[str, str]  # path within the source, and SHA-256


def _whisper(size: str, version: str, weights: str, settings: str) -> Model:
    files = {
        "model.safetensors": weights,
        "generation_config.json": settings,
        "tokenizer.json": "27fc476bfe7f17299480be2273fc0608e4d5a99aba2ab5dec5374b4482d1a566",
    }
    return Model("hub", f"openai/whisper-{size}", version, "Apache-2.0", files)


def _piper(voice: str, weights: str, settings: str) -> Model:
    path = f"en/{voice.replace('-', '/')}/{voice}.onnx"
    files = {path: weights, f"{path}.json": settings}
    version = "787e2bde51f316fdd6727dbe37b765f37c766413"
    return Model("hub", "rhasspy/piper-voices", version, "MIT", files)


MODELS = {
    "silero-vad": Model(
        "wheel",
        "silero-vad",
        "6.3",
        "MIT",
        {
            "silero_vad/data/silero_vad_16k_sequence.onnx": (
                "b8918bcf4e9e13870dd43a6eda22ab4faaa0afcb22b9c7cd6bc85900d30cffca"
            ),
        },
    ),
    "whisper-tiny": _whisper(
        "tiny",
        "169d4a4341b33bc18d8881c4b69c2e104e1cc0af",
        "7ebd0e69e78190ffe1438491fa05cc1f5c1aa3a4c4db3bc1723adbb551ea2395",
        "a5d5325911f16e74001a72fa13d6e208eee51548f994646de1f4b4cc8b35b512",
    ),
    "whisper-base": _whisper(
        "base",
        "e37978b90ca9030d5170a5c07aadb050351a65bb",
        "07cadb9f25677c8d50df603e66a98fbd842cce45047139baeb16e6219a1e807b",
        "444b3f636d2fff89dd9ecf549e2a085b61f7ff0fa0246d4628bac6a3b8cc9ba4",
    ),
    "whisper-small": _whisper(
        "small",
        "973afd24965f72e36ca33b3055d56a652f456b4d",
        "1d7734884874f1a1513ed9aa760a4f8e97aaa02fd6d93a3a85d27b2ae9ca596b",
        "71565b8ef50d0bf7a1193ed4bbed195b94e70c18894d81bba2f1233dcec3ab53",
    ),
    "en_US-ljspeech-medium": _piper(
        "en_US-ljspeech-medium",
        "6f52a751e2349abe7a76735eb09dc1875298c77ea2342ffd2fef79ff81b87f22",
        "141d612cc0a95ed7efc1ca936b845c2364967f2e9217c5dbfcf69fc4d6c65860",
    ),
    "en_US-john-medium": _piper(
        "en_US-john-medium",
        "789c6c875726e627ddee93d51d8727859abe9c091c3d141591f4b83c2072e988",
        "af60f177b6b550f3d7a302720c0fb89e7f94a82b5dca464775ef63b1c69ba09a",
    ),
    "en_GB-cori-high": _piper(
        "en_GB-cori-high",
        "470b4dd634c98f8a4850d7626ffc3dfc90774628eeef6605a6dd8f88f30a5903",
        "9e7fb5b5671612c22f3c81cbe46c1ae87b031a4632bcb509e499dad6f1e2adec",
    ),
    "minilm": Model(
        "hub",
        "Xenova/all-MiniLM-L6-v2",
        "751bff37182d3f1213fa05d7196b954e230abad9",
        "Apache-2.0",
        {
            "onnx/model_quantized.onnx": (
                "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1"
            ),
            "tokenizer.json": "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0",
        },
    ),
    "resemblyzer": Model(
        "wheel",
        "Resemblyzer",
        "0.1.4",
        "Apache-2.0",
        {
            "resemblyzer/pretrained.pt": (
                "39373b86598fa3da9fcddee6142382efe09777e8d37dc9c0561f41f0070f134e"
            )
        },
    ),
    "yunet": Model(
        "hub",
        "opencv/face_detection_yunet",
        "main",
        "MIT",
        {
            "face_detection_yunet_2023mar.onnx": (
                "8f2383e4dd3cfbb4553ea8718107fc0423210dc964f9f4280604804ed2552fa4"
            )
        },
    ),
    "sface": Model(
        "hub",
        "opencv/face_recognition_sface",
        "main",
        "Apache-2.0",
        {
            "face_recognition_sface_2021dec.onnx": (
                "0ba9fbfa01b5270c96627c4ef784da859931e02f04419c829e83484087c34e79"
            )
        },
    ),
    "detr": Model(
        "hub",
        "facebook/detr-resnet-50",
        "1d5f47bd3bdd2c4bbfa585418ffe6da5028b4c0b",
        "Apache-2.0",
        {
            "model.safetensors": "830f5e2eeaada8c8c8281779dcc8ab12833972eb8514ed0a35be6c1d4420ad81",
            "config.json": "e7bcf3992363f27717a863f14b193140ad2e41d4338ee012730e58a92cae17e6",
        },
    ),
}
