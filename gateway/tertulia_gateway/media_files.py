"""Recordings and photos as users have them, made ready to send."""

import io
from collections.abc import Iterator
from pathlib import Path

from tertulia_client import v1
from tertulia_client.recordings import BYTES_A_SECOND, MICROPHONE
from tertulia_client.rpc import invalid

MAX_AUDIO_SECONDS = 600
LONGEST_SIDE = 1920


def audio_blocks(path: Path) -> Iterator[v1.Audio]:
    """WAV, FLAC, MP3 or Ogg at any rate, as one channel at 16 kHz, ten seconds at a time."""
    import numpy as np
    import soundfile
    import soxr

    try:
        with path.open("rb") as file, soundfile.SoundFile(file) as sound:
            if not sound.frames:  # as when the recorder was stopped before it closed the file
                raise invalid(f"{path}: its header says that it holds no audio")
            resampler = soxr.ResampleStream(sound.samplerate, MICROPHONE.sample_rate, 1)
            last, size = False, 10 * min(sound.samplerate, 192_000)
            while not last:
                block = sound.read(size, "float32", always_2d=True)
                block[~np.isfinite(block)] = 0
                block /= np.abs(block).max(initial=1)  # floats may be saved on any scale
                last = len(block) < size
                samples = resampler.resample_chunk(block.mean(axis=1), last)
                pcm = (samples * 32768).clip(-32768, 32767).astype("<i2")
                yield v1.Audio(pcm=pcm.tobytes(), sample_rate=MICROPHONE.sample_rate)
    except soundfile.LibsndfileError as error:
        raise invalid(f"{path}: cannot be read as audio: {error.error_string}") from None


def read_audio(path: Path) -> v1.Audio:
    pcm = bytearray()
    for block in audio_blocks(path):
        pcm += block.pcm
        if len(pcm) > MAX_AUDIO_SECONDS * BYTES_A_SECOND:
            raise invalid(f"{path}: a recording lasts at most {MAX_AUDIO_SECONDS} s")
    return v1.Audio(pcm=bytes(pcm), sample_rate=MICROPHONE.sample_rate)


def read_image(path: Path) -> v1.Image:
    """Any common format, turned upright, and no larger than the models can use."""
    from PIL import Image, ImageOps, UnidentifiedImageError

    with path.open("rb") as file:
        try:
            picture: Image.Image = Image.open(file)
            picture.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
            picture = ImageOps.exif_transpose(picture).convert("RGB")
        except (OSError, SyntaxError, Image.DecompressionBombError) as error:
            reason = "unknown format" if isinstance(error, UnidentifiedImageError) else error
            raise invalid(f"{path}: cannot be read as an image: {reason}") from None
    jpeg = io.BytesIO()
    picture.save(jpeg, "JPEG", quality=95)
    return v1.Image(data=jpeg.getvalue())
