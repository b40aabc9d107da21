"""Recordings and photos as users have them, made ready to send."""

import io
import re
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

from tertulia_client import v1
from tertulia_client.recordings import BYTES_A_SECOND, MICROPHONE
from tertulia_client.rpc import invalid

MAX_AUDIO_SECONDS = 600
RATES = range(1_000, 768_001)
MAX_BLOCK_SAMPLES = 4_000_000
UNKNOWN_LENGTH = 0x7F00_0000  # a recorder that writes WAV to a pipe declares at least this
UNRECOGNISED = 1  # libsndfile's code

PICTURES = ("JPEG", "PNG", "WEBP", "AVIF", "TIFF", "BMP", "GIF", "PPM")
MAX_PIXELS = 64_000_000  # to decode. A JPEG is decoded at down to an eighth of its width.
MAX_PHOTO_PIXELS = 250_000_000
LONGEST_SIDE = 1920


def audio_blocks(path: Path) -> Iterator[v1.Audio]:
    """WAV, FLAC, MP3 or Ogg, as one channel at 16 kHz, up to ten seconds at a time."""
    import numpy as np
    import soundfile
    import soxr

    from tertulia.speech.channels import Mixer

    mix = Mixer()
    try:
        # By descriptor, so that the content counts and not the name.
        with (
            path.open("rb", buffering=0) as file,
            soundfile.SoundFile(file.fileno(), closefd=False) as sound,
        ):
            _check_header(path, sound)
            resampler = soxr.ResampleStream(sound.samplerate, MICROPHONE.sample_rate, 1)
            size = min(10 * sound.samplerate, MAX_BLOCK_SAMPLES // sound.channels)
            last, frames = False, 0
            while not last:
                block = sound.read(size, "float32", always_2d=True)
                block[~np.isfinite(block)] = 0
                block /= np.abs(block).max(initial=1)  # floats may be saved on any scale
                last, frames = len(block) < size, frames + len(block)
                if last and sound.format == "MP3" and sound.seekable():
                    _check_mp3_end(path, file, frames / sound.frames)
                samples = resampler.resample_chunk(mix(block), last)
                pcm = (samples * 32768).clip(-32768, 32767).astype("<i2")
                yield v1.Audio(pcm=pcm.tobytes(), sample_rate=MICROPHONE.sample_rate)
    except soundfile.LibsndfileError as error:
        unknown = error.code == UNRECOGNISED
        reason = "convert it to WAV, FLAC, MP3 or Ogg" if unknown else error.error_string
        raise invalid(f"{path}: cannot be read as audio: {reason}") from None


def _check_header(path: Path, sound: Any) -> None:
    """libsndfile reads what is left of a file that was cut, and says so only in its log."""
    short = re.search(r"(?m)^data : (\d+) \(should be (\d+)\)", sound.extra_info)
    missing_samples = short and int(short[2]) + 1 < int(short[1]) < UNKNOWN_LENGTH
    if missing_samples or re.search("(?s)lacks an end-of-stream.*Junk after", sound.extra_info):
        raise invalid(f"{path}: the recording is cut short")
    if not sound.frames:  # as when the recorder was stopped before it closed the file
        raise invalid(f"{path}: its header says that it holds no audio")
    if sound.samplerate not in RATES:
        limits = f"{RATES[0]:,} to {RATES[-1]:,} Hz"
        raise invalid(f"{path}: the sample rate must be {limits}, not {sound.samplerate:,}")


def _check_mp3_end(path: Path, file: BinaryIO, share_of_frames: float) -> None:
    """Without a Xing or Info tag, libsndfile guesses the length, and reads no further than that."""
    share_of_bytes = file.tell() / path.stat().st_size
    file.seek(0)
    if re.search(rb"(Xing|Info)\0\0\0", file.read(2**20)):
        if share_of_frames < 0.98:
            raise invalid(f"{path}: the recording is cut short")
    elif share_of_bytes < 0.95:
        raise invalid(f"{path}: this MP3 file does not state its length; convert it to WAV or FLAC")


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

    Image.MAX_IMAGE_PIXELS = MAX_PHOTO_PIXELS // 2  # it refuses twice this; phones pass its default
    jpeg = io.BytesIO()
    with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
        try:
            picture: Image.Image = Image.open(file, formats=PICTURES)
            picture.draft(None, (LONGEST_SIDE, LONGEST_SIDE))
            if picture.width * picture.height > MAX_PIXELS:
                raise Image.DecompressionBombError
            if picture.mode.startswith("I;16"):  # which `convert` would clip, and not scale
                picture = picture.point(lambda level: level / 256)
            if picture.mode not in ("RGB", "L"):
                picture = picture.convert("RGB")
            picture.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
            ImageOps.exif_transpose(picture).convert("RGB").save(jpeg, "JPEG", quality=95)
        except Image.DecompressionBombError:
            limit = f"{MAX_PIXELS:,} pixels, or {MAX_PHOTO_PIXELS:,} as JPEG"
            raise invalid(f"{path}: an image has at most {limit}") from None
        except Exception as error:  # each of Pillow's formats fails in its own way
            unknown = isinstance(error, UnidentifiedImageError)
            reason = "convert it to JPEG or PNG" if unknown else error
            raise invalid(f"{path}: cannot be read as an image: {reason}") from None
    return v1.Image(data=jpeg.getvalue())
