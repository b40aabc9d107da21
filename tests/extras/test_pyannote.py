"""The real library on random weights: it proves the plumbing, and says nothing of accuracy."""

import os

import lightning
import pytest
import torch
from pyannote.audio.core.task import Problem, Resolution, Specifications
from pyannote.audio.models.embedding import WeSpeakerResNet34
from torchaudio.compliance import kaldi

from tertulia.identity.voices.features import filterbank
from tertulia_client import v1
from tertulia_client.rpc import Fault
from tests.perception.samples import SENTENCES, enroll, utterance, voice_of
from tests.voices import spoken


async def test_voices_are_described_enrolled_and_matched(start_mesh, tmp_path):
    torch.manual_seed(0)
    model = WeSpeakerResNet34()
    model.specifications = Specifications(Problem.REPRESENTATION, Resolution.CHUNK, duration=5.0)
    checkpoint = {
        "state_dict": model.state_dict(),
        "hyper_parameters": dict(model.hparams),
        "pytorch-lightning_version": lightning.__version__,
    }
    model.on_save_checkpoint(checkpoint)
    torch.save(checkpoint, tmp_path / "random.ckpt")
    mesh = await start_mesh(speaker={"model": f"pyannote:{tmp_path / 'random.ckpt'}"})

    voice = await voice_of(mesh, utterance("john", SENTENCES[0]))
    assert (voice.model[:9], len(voice.values), voice.poor) == ("pyannote-", 256, False)
    assert (await voice_of(mesh, utterance("john", "Yes."))).poor
    await enroll(mesh, "Bob", voice="john")
    found = await mesh.service(v1.IdentityService).identify(v1.IdentifyRequest(voice=voice))
    assert found.speaker.name == "Bob"
    assert os.environ["PYANNOTE_METRICS_ENABLED"] == "0"


async def test_a_damaged_checkpoint_is_named(start_mesh, tmp_path):
    (tmp_path / "damaged.ckpt").write_text("not a checkpoint")
    mesh = await start_mesh(speaker={"model": f"pyannote:{tmp_path / 'damaged.ckpt'}"})
    with pytest.raises(Fault, match=r"damaged\.ckpt cannot be had"):
        await voice_of(mesh, utterance("john", "Yes."))


@pytest.mark.parametrize("window", ["povey", "hamming"])
def test_our_filterbank_is_kaldis(window):
    speech = spoken("john", SENTENCES[0])
    theirs = kaldi.fbank(torch.tensor(speech)[None] * 32768, num_mel_bins=80, window_type=window)
    assert filterbank(speech, window) == pytest.approx((theirs - theirs.mean(0)).numpy(), abs=0.02)
