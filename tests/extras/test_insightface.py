"""The real library on a made-up pack: it proves the plumbing, and says nothing of accuracy."""

import numpy as np
import onnx
import pytest

from tertulia.mesh.onnx_graph import Graph
from tertulia_client import v1
from tertulia_client.rpc import Fault
from tests.perception.samples import declare_shapes, enroll, image, made_up_embedder


def yunet_as_scrfd(yunet, path):
    """insightface reads, for two anchors a cell, a score, the distances to the box, and points."""
    graph = Graph()
    graph.output(
        "input",
        graph.Gather(graph.Add(graph.Mul(graph.input("x"), 128.0), 127.5), [2, 1, 0], axis=1),
    )
    graph.save(path)
    before, graph = onnx.load(path).graph, Graph()

    def twice(value, width):
        rows = graph.Reshape(value, [-1, width])
        return graph.Reshape(graph.Concat(rows, rows, axis=1), [-1, width])

    for stride in (8, 16, 32):
        graph.output(
            f"score{stride}", twice(graph.Sqrt(graph.Mul(f"cls_{stride}", f"obj_{stride}")), 1)
        )
    for stride in (8, 16, 32):
        centre, size = graph.Split(f"bbox_{stride}", axis=2, num_outputs=2, outputs=2)
        reach = graph.Mul(graph.Exp(size), 0.5)
        sides = graph.Concat(graph.Sub(reach, centre), graph.Add(reach, centre), axis=2)
        graph.output(f"box{stride}", twice(sides, 4))
    for stride in (8, 16, 32):
        graph.output(f"points{stride}", twice(f"kps_{stride}", 10))
    graph.save(path)
    model, detector = (
        onnx.load(path),
        onnx.version_converter.convert_version(onnx.load(yunet), 20).graph,
    )
    before = onnx.compose.add_prefix_graph(
        before, "before/", rename_inputs=False, rename_outputs=False
    )
    nodes = [*before.node, *detector.node, *model.graph.node]
    weights = [*before.initializer, *detector.initializer, *model.graph.initializer]
    model.graph.CopyFrom(
        onnx.helper.make_graph(nodes, "scrfd", before.input, model.graph.output, weights)
    )
    onnx.save(model, path)
    declare_shapes(
        path, [1, 3, "?", "??"], *([None, width] for width in np.repeat([1, 4, 10], 3).tolist())
    )


@pytest.fixture
def pack(eval_data, tmp_path):
    (folder := tmp_path / "pack").mkdir()
    yunet_as_scrfd(eval_data / "faces/yunet_n_dynamic.onnx", folder / "detector.onnx")
    made_up_embedder(112, 512, folder / "recogniser.onnx")
    made_up_embedder(96, 3, folder / "genderage.onnx")
    return folder


@pytest.mark.parametrize("estimates", [False, True])
async def test_faces_are_found_enrolled_and_matched(start_mesh, pack, eval_data, estimates, capsys):
    mesh = await start_mesh(vision={"faces": f"insightface:{pack}", "age_and_gender": estimates})
    photo = eval_data / "faces/001/neutral.jpg"
    request = v1.FindFacesRequest(image=image(photo))
    (face,) = (await mesh.service(v1.VisionService).find_faces(request)).faces
    box, found = face.mention.segments[0].multi_index, face.mention.annotations[0].face
    assert 80 < box.x0 < 130 < 190 < box.x1 < 240
    assert (found.facing, found.HasField("age"), bool(found.gender)) == (True, estimates, estimates)
    assert (face.embedding.model[:12], len(face.embedding.values)) == ("insightface-", 512)

    await enroll(mesh, "Ann", photo=photo)
    request = v1.IdentifyRequest(faces=[face.embedding])
    assert (await mesh.service(v1.IdentityService).identify(request)).speaker.name == "Ann"
    assert not capsys.readouterr().out


async def test_a_pack_without_a_recogniser_is_named(start_mesh, pack, eval_data):
    (pack / "recogniser.onnx").unlink()
    mesh = await start_mesh(vision={"faces": f"insightface:{pack}"})
    with pytest.raises(Fault, match="the insightface pack"):
        await enroll(mesh, "Ann", photo=eval_data / "faces/001/neutral.jpg")
