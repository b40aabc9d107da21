"""Recordings and photos as users have them, made ready to send."""

import io
from pathlib import Path

from tertulia_client import v1
from tertulia_client.recordings import MICROPHONE
from tertulia_client.rpc import invalid

MAX_AUDIO_SECONDS = 600
LONGEST_SIDE = 1920


def read_audio(path: Path) -> v1.Audio:
    """WAV, FLAC, MP3 or Ogg at any rate, as one channel at 16 kHz."""
    import soundfile
    import soxr

    try:
        with path.open("rb") as file, soundfile.SoundFile(file) as sound:
            if sound.frames > MAX_AUDIO_SECONDS * sound.samplerate:
                raise invalid(f"{path}: a recording lasts at most {MAX_AUDIO_SECONDS} s")
            samples = sound.read(dtype="float32", always_2d=True).mean(axis=1)
    except soundfile.LibsndfileError as error:
        raise invalid(f"{path}: cannot be read as audio: {error.error_string}") from None
    samples = soxr.resample(samples, sound.samplerate, MICROPHONE.sample_rate)
    pcm = (samples * 32768).clip(-32768, 32767).astype("<i2")
    return v1.Audio(pcm=pcm.tobytes(), sample_rate=MICROPHONE.sample_rate)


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
