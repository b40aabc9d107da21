import numpy as np
import pytest
import soundfile

from benchmarks import voices as benchmark
from benchmarks.acoustics import fan
from tertulia.identity.voices.service import Speakers
from tertulia.mesh.onnx_graph import Graph
from tertulia_client import v1
from tertulia_client.recordings import MICROPHONE
from tertulia_client.rpc import Fault
from tests.harness import files_holding, rows, tertulia
from tests.perception.samples import SENTENCES, enroll, perceived, templates, utterance, voice_of
from tests.speaking import answers, hear, pcm, silence
from tests.voices import spoken

ANN, BOB = "ljspeech", "john"
QUESTION = "Can you tell me where I live?"


async def say(talk, voice, text):
    (answer,) = answers(await hear(talk, utterance(voice, text) + pcm(silence(0.1)), 1 << 20))
    return answer


def unvouched(mesh, **options):
    return mesh.conversation("", microphone=MICROPHONE, **options)


async def tell_home(mesh, name, town):
    async with mesh.conversation(name) as talk:
        await talk.ask(program=f'(Yield (Tell (Claim (Speaker) "live-in" (Named "{town}"))))')


async def test_people_are_told_apart_and_strangers_stay_strangers(registry, eval_data):
    def clean(sound):
        return sound

    tally = await benchmark.measure(Speakers(registry), eval_data / "voices", clean, clean)
    assert tally.right >= 0.95 * tally.known
    assert tally.accepted <= 0.03 * tally.strangers


async def test_what_is_not_a_good_voice_is_poor_or_nothing(mesh):
    speech = spoken(BOB, SENTENCES[0])
    noise = 0.05 * fan(len(speech), np.random.default_rng(0))
    assert not (await voice_of(mesh, pcm(speech), recording=True)).poor
    for poor in (spoken(BOB, "Yes."), 60 * speech, noise, speech / 10 + noise):
        assert (await voice_of(mesh, pcm(poor))).poor
    for nothing in (silence(0), silence(3), noise):
        assert not (await voice_of(mesh, pcm(nothing), recording=True)).model
    with pytest.raises(Fault, match="at most 120 s"):
        await voice_of(mesh, pcm(silence(121)))


async def test_the_speaker_is_decided_for_each_turn(mesh):
    await enroll(mesh, "Ann", voice=ANN)
    await tell_home(mesh, "Ann", "Delft")
    async with unvouched(mesh) as talk:
        assert "Delft" in (await say(talk, ANN, "Where do I live?")).reply.text
        for text in ("What do you know about me?", "Who am I?"):
            stranger = await say(talk, BOB, text)
            assert stranger.turn.speaker == v1.Identity(guest_id=stranger.turn.speaker.guest_id)
            assert not {"Ann", "Delft"} & set(stranger.reply.text.replace(".", " ").split())

    await enroll(mesh, "Bob", voice=BOB)
    async with unvouched(mesh) as talk:
        turns = [(BOB, QUESTION), (ANN, QUESTION), (ANN, "Thanks."), (BOB, "Yes.")]
        heard = [(await say(talk, *turn)).turn.speaker.name for turn in turns]
    assert heard == ["Bob", "Ann", "Ann", "Bob"]
    assert set(await perceived(mesh, "hear")) == {"ann", "bob"}


@pytest.mark.parametrize("agrees", [True, False])
async def test_a_stranger_is_enrolled_only_after_a_name_and_a_yes(mesh, agrees):
    async with unvouched(mesh, consent_given=False) as talk:
        assert "Robert" in (await say(talk, BOB, "Hello, my name is Robert.")).reply.text
        assert "remember you" in (await say(talk, BOB, "Yes.")).reply.text
        assert not files_holding(mesh.data, "Robert")
        await say(talk, BOB, "Yes." if agrees else "No.")
        assert (await say(talk, BOB, QUESTION)).turn.speaker.name == "Robert"
        assert not (await say(talk, ANN, QUESTION)).turn.speaker.name
    assert bool(files_holding(mesh.data, "Robert")) == agrees
    async with unvouched(mesh, consent_given=False) as talk:
        assert (await say(talk, BOB, SENTENCES[0])).turn.speaker.name == "Robert" * agrees


async def test_giving_someone_elses_name_unlocks_and_enrols_nothing(mesh):
    await enroll(mesh, "Robert", voice=ANN)
    await tell_home(mesh, "Robert", "Delft")
    async with unvouched(mesh, consent_given=False) as talk:
        await say(talk, BOB, "Hello, my name is Robert.")
        await say(talk, BOB, "Yes.")
        answer = await say(talk, BOB, "Where do I live?")
    who = answer.turn.speaker
    assert (who.person_id, who.name, who.assurance) == ("", "Robert", v1.ASSURANCE_CLAIMED)
    assert "Delft" not in answer.reply.text
    assert len(await templates(mesh, "Robert")) == len(SENTENCES)


async def test_a_filterbank_model_from_a_folder_has_templates_of_its_own(start_mesh, tmp_path):
    graph = Graph()
    spread = graph.ReduceMean(graph.Abs(graph.input("feats")), [1], keepdims=0)
    graph.output("embs", graph.MatMul(spread, np.random.default_rng(0).normal(size=(80, 256))))
    graph.save(tmp_path / "made-up.onnx")
    descriptor = 'name = "made-up"\nembedder = "made-up.onnx"\nthreshold = 0.5\ndoubt = 0.4\n'
    (tmp_path / "voice.toml").write_text(descriptor)
    before = await start_mesh()
    await enroll(before, "Ann", voice=ANN)
    await before.stop()

    mesh = await start_mesh(speaker={"model": str(tmp_path)})
    request = v1.IdentifyRequest(voice=await voice_of(mesh, utterance(ANN, QUESTION)))
    assert request.voice.model.startswith("made-up-")
    assert not (await mesh.service(v1.IdentityService).identify(request)).speaker.name
    await enroll(mesh, "Ann", voice=ANN)
    assert (await mesh.service(v1.IdentityService).identify(request)).speaker.name == "Ann"


def test_the_people_commands(tmp_path):
    files = {"ann": spoken(ANN, SENTENCES[0]), "again": spoken(ANN, SENTENCES[1])}
    files |= {"bob": spoken(BOB, QUESTION), "quiet": silence(2)}
    for name, sound in files.items():
        soundfile.write(tmp_path / f"{name}.flac", sound, 16_000)
    ann, again, bob, quiet = (tmp_path / f"{name}.flac" for name in files)
    data = "--data", tmp_path / "site"

    refused = tertulia("people", "enroll", "Bob", bob, quiet, *data)
    assert refused.returncode
    assert refused.stderr == f"tertulia: {quiet}: it has no speech, so nothing was enrolled\n"
    enrolled = rows("people", "enroll", "Zoë", ann, *data)
    found = rows("people", "identify", again, bob, quiet, *data)
    assert [(row["file"], row["person"]) for row in found] == [
        (str(again), "Zoë"),
        (str(bob), None),
        (str(quiet), None),
    ]
    assert rows("people", "list", *data) == enrolled
