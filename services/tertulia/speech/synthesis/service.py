"""The synthesis service."""

from collections.abc import AsyncIterator, Iterator
from functools import partial

from tertulia.mesh.models import Models
from tertulia.mesh.registry import Registry
from tertulia.mesh.workers import Priority
from tertulia.speech.networks import compute
from tertulia.speech.settings import SpeechSettings
from tertulia.speech.synthesis import phonemes
from tertulia.speech.synthesis.voice import Voice
from tertulia_client import v1
from tertulia_client.rpc import invalid

MAX_CHARACTERS = 2000
RECIPE = [f"{__package__}.convert"]

_GAIN = 1.4  # the voices peak at about half of full scale

# Rate and volume, against the voice's own.
_MANNERS = {
    v1.EMOTION_ANGER: (1.08, 1.25),
    v1.EMOTION_DISGUST: (0.93, 1.0),
    v1.EMOTION_FEAR: (1.15, 0.85),
    v1.EMOTION_JOY: (1.1, 1.15),
    v1.EMOTION_SADNESS: (0.85, 0.75),
    v1.EMOTION_SURPRISE: (1.05, 1.2),
}


class Synthesizer:
    def __init__(self, registry: Registry) -> None:
        settings = registry.config.section("speech", SpeechSettings)
        folder = registry.get(Models).derived(settings.voice, *RECIPE)
        self._voice = Voice(folder, settings.cache_megabytes * 10**6, settings.second_core)
        next(self._responses(v1.SynthesizeRequest(text="Hello.")))

    async def synthesize(
        self, request: v1.SynthesizeRequest
    ) -> AsyncIterator[v1.SynthesizeResponse]:
        if len(request.text) > MAX_CHARACTERS:
            raise invalid(f"text to speak may have at most {MAX_CHARACTERS} characters")
        advance = partial(next, self._responses(request), None)
        response = await compute(Priority.REPLY, advance, awaited=True)
        while response:
            yield response
            response = await compute(Priority.PLAYBACK, advance, awaited=False)

    def _responses(self, request: v1.SynthesizeRequest) -> Iterator[v1.SynthesizeResponse]:
        text, voice = request.text, self._voice
        rate, volume = _MANNERS.get(request.emotion, (1.0, 1.0))
        sentences = phonemes.sentences(text, voice.language)
        total = sum(map(len, sentences))
        word_ends: list[tuple[float, int]] = []
        for number, block in enumerate(voice.speak(sentences, rate)):
            if number == 1:  # the first block does not wait for this
                word_ends = phonemes.word_ends(text, voice.language)
            share = block.phonemes / total
            said = max((end for needed, end in word_ends if needed <= share), default=0)
            pcm = ((block.samples * _GAIN * volume).clip(-1, 1) * 32767).astype("<i2").tobytes()
            yield v1.SynthesizeResponse(
                audio=v1.Audio(pcm=pcm, sample_rate=voice.sample_rate),
                text_end=len(text) if share == 1 else said,
            )
