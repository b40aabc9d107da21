"""Pictures, recordings and enrolment for the tests of this folder."""

import io

import numpy as np
import onnx
import PIL.Image

from tertulia.mesh.onnx_graph import Graph
from tertulia_client import v1
from tests.speaking import pcm, silence
from tests.voices import spoken

SENTENCES = [
    "The weather has been rather changeable all through the week.",
    "Could you remind me to buy some bread and a jar of honey?",
]


def image(picture, change=lambda picture: picture):
    picture = picture if isinstance(picture, PIL.Image.Image) else PIL.Image.open(picture)
    jpeg = io.BytesIO()
    change(picture).save(jpeg, "JPEG", quality=90)
    return v1.Image(data=jpeg.getvalue())


EMPTY_ROOM = image(PIL.Image.new("RGB", (320, 320), "grey"))


def utterance(voice, text):
    return pcm(silence(0.2), spoken(voice, text), silence(0.2))


async def face_of(mesh, picture):
    request = v1.FindFacesRequest(image=picture)
    return (await mesh.service(v1.VisionService).find_faces(request)).faces[0].embedding


async def voice_of(mesh, audio, **options):
    request = v1.EmbedVoiceRequest(audio=v1.Audio(pcm=audio), **options)
    return (await mesh.service(v1.SpeakerService).embed_voice(request)).embedding


async def enroll(mesh, name, *samples, photo=None, voice=None):
    samples = list(samples)
    samples += [await face_of(mesh, image(photo))] if photo else []
    samples += [await voice_of(mesh, utterance(voice, s)) for s in SENTENCES] if voice else []
    request = v1.EnrollRequest(name=name, samples=samples, consent_given=True)
    return (await mesh.service(v1.IdentityService).enroll(request)).person


async def templates(mesh, name):
    request = v1.ReadTemplatesRequest(name=name)
    return (await mesh.service(v1.IdentityService).read_templates(request)).templates


async def show(conversation, picture):
    await conversation.send(image=picture)
    return [response async for response in conversation.settling()]


async def perceived(mesh, predicate):
    """The labels of what the agent has seen or heard, once for each mention."""
    request = v1.FindClaimsRequest(predicate=predicate)
    pages = mesh.service(v1.KnowledgeService).find_claims(request)
    return sorted(
        [found.assertion.claim.object.label async for page in pages for found in page.claims]
    )


def made_up_embedder(side, width, path):
    """An ONNX model of the right shape, for back ends whose real weights cannot be had."""
    weights = np.random.default_rng(0).normal(scale=1e-4, size=(3 * (side // 8) ** 2, width))
    graph = Graph()
    pooled = graph.AveragePool(graph.input("x"), kernel_shape=[8, 8], strides=[8, 8])
    graph.output("y", graph.MatMul(graph.Flatten(pooled), weights))
    graph.save(path)
    declare_shapes(path, [1, 3, side, side], [1, width])


def declare_shapes(path, *shapes):
    """Of a model's inputs and then its outputs."""
    model = onnx.load(path)
    for end, shape in zip([*model.graph.input, *model.graph.output], shapes, strict=True):
        end.CopyFrom(onnx.helper.make_tensor_value_info(end.name, onnx.TensorProto.FLOAT, shape))
    onnx.save(model, path)
