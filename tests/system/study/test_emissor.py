import json
import shutil

import pytest
import soundfile
from emissor.persistence import ScenarioStorage
from emissor.representation.scenario import AudioSignal, ImageSignal, Modality, TextSignal
from PIL import Image

from tertulia_client import v1
from tertulia_client.rpc import Fault
from tertulia_gateway.commands import scenario
from tests.harness import files_holding

KINDS = {Modality.TEXT: TextSignal, Modality.AUDIO: AudioSignal, Modality.IMAGE: ImageSignal}


def loaded(parent, name):
    """The signals, as EMISSOR's own package reads them."""
    storage = ScenarioStorage(str(parent))
    assert storage.load_scenario(name).id == name
    signals = {modality: storage.load_modality(name, modality) for modality in KINDS}
    assert all(isinstance(s, KINDS[modality]) for modality in KINDS for s in signals[modality])
    return signals


def annotations(folder):
    signals = [
        s
        for name in ("text", "image")
        for p in folder.glob(f"{name}.json")
        for s in json.loads(p.read_text())
    ]
    return [
        (s["id"], a["type"], a["value"])
        for s in signals
        for m in s["mentions"]
        for a in m["annotations"]
    ]


@pytest.fixture
def folder(tmp_path):
    """A small scenario with a picture, and an annotation of a type that nobody knows."""
    folder, time = tmp_path / "walk", {"start": 1000, "end": 2000}
    (folder / "image").mkdir(parents=True)
    Image.new("RGB", (8, 6), "red").save(folder / "image/a.jpg")
    gait = {
        "type": "Gait",
        "value": {"steps": [1, 2.5], "foot": None},
        "source": "mat",
        "timestamp": 5,
    }
    mention = {"id": "m", "segment": [{"bounds": [1, 1, 4, 4]}], "annotations": [gait]}
    files = {
        "walk": {"id": "walk", "ruler": time, "context": {"speaker": {"name": "Zenobia"}}},
        "text": [{"id": "t", "time": time, "ruler": {}, "text": "Hello, quokka"}],
        "image": [{"id": "../i", "time": time, "ruler": {"bounds": [0, 0, 8, 6]}}],
    }
    files["walk"]["signals"] = {"text": "./text.json", "image": "./image.json"}
    files["image"][0] |= {"files": ["image/a.jpg"], "mentions": [mention]}
    for name, content in files.items():
        (folder / f"{name}.json").write_text(json.dumps(content), "utf-8-sig")
    return folder


async def test_a_conversation_goes_to_another_site_and_loads_in_emissor(
    mesh, recorded, command, tmp_path
):
    await command(scenario.export, mesh.data, recorded, tmp_path / "out")
    signals = loaded(tmp_path / "out", recorded)
    texts = [signal.text for signal in signals[Modality.TEXT]]
    assert (len(texts), texts[0]) == (8, "I live in Amsterdam.")
    [audio] = signals[Modality.AUDIO]
    exported = tmp_path / "out" / recorded
    assert soundfile.info(exported / audio.files[0]).frames == audio.ruler.bounds[2]
    assert files_holding(exported / "rdf", "live-in")
    other = tmp_path / "other"
    await command(scenario.import_scenario, other, exported)
    await command(scenario.export, other, recorded, tmp_path / "again")
    assert [s.text for s in loaded(tmp_path / "again", recorded)[Modality.TEXT]] == texts
    assert files_holding(tmp_path / "again", "live-in")
    speakers = [row["speaker"] for row in await command(scenario.turns, other)]
    assert speakers == ["Ann", "Ann", "Ann", "Bob"]


async def test_unknown_annotations_survive_and_an_imported_person_can_be_forgotten(
    mesh, folder, command, tmp_path
):
    mesh.server.announce()
    await command(scenario.import_scenario, mesh.data, folder)
    with pytest.raises(Fault, match="already"):
        await command(scenario.import_scenario, mesh.data, folder)
    await command(scenario.export, mesh.data, "walk", tmp_path / "out")
    assert ("../i", "Gait", {"steps": [1, 2.5], "foot": None}) in annotations(tmp_path / "out/walk")
    [image] = loaded(tmp_path / "out", "walk")[Modality.IMAGE]
    assert Image.open(tmp_path / "out/walk" / image.files[0]).format == "PNG"
    await mesh.service(v1.PrivacyService).forget(v1.ForgetRequest(name="Zenobia"))
    assert not files_holding(mesh.data, "quokka") + list(mesh.data.glob("media/*/*"))


async def test_a_folder_that_has_been_through_a_mac_and_a_spreadsheet(
    mesh, folder, command, tmp_path
):
    mesh.server.announce()
    edit(folder / "text.json", b'"text"', b'"files": ["turns.csv#0"], "text"')
    edit(folder / "image.json", b"2.5", b"NaN")
    (folder / "turns.csv").write_text("Utterance;Speaker\r\n;\r\nHello;Zoë\r\n", "utf-8-sig")
    (folder / "rdf").mkdir()
    (folder / "rdf/._a.trig").write_bytes(b"\0\5\x16\7")
    await command(scenario.import_scenario, mesh.data, folder)
    assert [row["speaker"] for row in await command(scenario.turns, mesh.data)] == ["Zoë"]
    await command(scenario.export, mesh.data, "walk", tmp_path / "out")
    with pytest.raises(Fault, match="not empty"):
        await command(scenario.export, mesh.data, "", tmp_path / "all")


def edit(path, old, new):
    path.write_bytes(path.read_bytes().replace(old, new))


def link_out(folder):
    shutil.move(folder / "image/a.jpg", folder.parent / "secret.jpg")
    (folder / "image/a.jpg").symlink_to(folder.parent / "secret.jpg")


def bad_graph(folder):
    (folder / "rdf").mkdir()
    (folder / "rdf/a.trig").write_text("<a:b> <a:c> .")


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda f: edit(f / "image.json", b"image/a.jpg", b"../secret.jpg"), "outside"),
        (link_out, "outside"),
        (lambda f: edit(f / "walk.json", b'"walk"', b'"../walk"'), "walk.json: id"),
        (lambda f: edit(f / "image.json", b"}]}]}]", b""), "image.json: Invalid JSON"),
        (lambda f: (f / "text.json").write_text("[" * 100_000), "text.json: Invalid JSON"),
        (lambda f: (f / "image/a.jpg").write_bytes(b"JPEG"), "a.jpg is not a whole"),
        (lambda f: edit(f / "text.json", b'"t"', b'"../i"'), "already"),
        (bad_graph, "a.trig"),
        (lambda f: edit(f / "image.json", b"[1, 2.5]", b"[" * 40 + b"]" * 40), "20 deep"),
        (lambda f: edit(f / "text.json", b"quokka", b"quokka" * 600_000), "text.json: t: .*3 MiB"),
    ],
)
async def test_a_broken_import_changes_nothing(mesh, folder, command, spoil, cause):
    mesh.server.announce()
    spoil(folder)
    with pytest.raises(Fault, match=cause):
        await command(scenario.import_scenario, mesh.data, folder)
    assert not files_holding(mesh.data, "Zenobia") + files_holding(mesh.data, "quokka")


async def test_leolanis_own_recordings_in_both_dialects(mesh, eval_data, command, tmp_path):
    mesh.server.announce()
    for source in sorted((eval_data / "emissor").iterdir()):
        [imported] = await command(scenario.import_scenario, mesh.data, source)
        await command(scenario.export, mesh.data, source.name, tmp_path)
        assert sum(map(len, loaded(tmp_path, source.name).values())) == imported["signals"]
        written = annotations(tmp_path / source.name)
        assert all(each in written for each in annotations(source))
    first = (await command(scenario.turns, mesh.data, ["carl-leolani"]))[0]
    assert (first["speaker"], first["reply"][:12]) == ("Carl", "I found them")


async def test_a_research_export_holds_only_people_who_agreed(mesh, recorded, command, tmp_path):
    with pytest.raises(Fault, match="no turn"):
        await command(scenario.export, mesh.data, recorded, tmp_path / "out", research=True)
    people = mesh.service(v1.PeopleService)
    ann = (await people.find_speaker(v1.FindSpeakerRequest(name="Ann"))).person
    ann.research_consent = v1.CONSENT_GIVEN
    await people.set_consent(v1.SetConsentRequest(person=ann))
    await command(scenario.export, mesh.data, recorded, tmp_path / "out", research=True)
    assert files_holding(tmp_path / "out", "I live in Amsterdam")
    for words in ("Bob ", '"Bob', "Leiden", "HYPERLINK"):
        assert not [p for p in files_holding(tmp_path / "out", words) if p.suffix != ".wav"]
