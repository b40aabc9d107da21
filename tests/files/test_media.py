import io

import numpy as np
import pytest
import soundfile
from PIL import Image, ImageOps

from tertulia.vision import pictures
from tertulia_client import v1
from tertulia_client.rpc import Fault
from tertulia_gateway.media_files import read_audio, read_image

NOISE = np.random.default_rng(0).normal(0, 0.1, 96_000)


@pytest.mark.parametrize("format", ["WAV", "FLAC", "MP3", "OGG"])
def test_a_recording_is_read_whatever_its_name_unless_it_is_cut_short(tmp_path, format):
    soundfile.write(path := tmp_path / "sound.raw", NOISE, 48_000, format=format)
    assert len(read_audio(path).pcm) == 64_000
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 7 // 10])
    with pytest.raises(Fault, match=r"cut short|lost sync"):
        read_audio(path)


def test_an_mp3_file_without_its_tag_is_read_whole_or_not_at_all(tmp_path):
    path = tmp_path / "sound.mp3"
    soundfile.write(path, NOISE, 48_000, compression_level=0.5, bitrate_mode="CONSTANT")
    path.write_bytes(path.read_bytes().replace(b"Info", bytes(4)))
    assert len(read_audio(path).pcm) >= 64_000
    soundfile.write(path, np.sin(np.arange(96_000) / 9) / 3, 48_000)
    path.write_bytes(path.read_bytes().replace(b"Xing", bytes(4)))
    with pytest.raises(Fault, match="does not state its length"):
        read_audio(path)


def test_channels_in_opposite_phase_do_not_cancel(tmp_path):
    soundfile.write(path := tmp_path / "sound.wav", np.stack([NOISE, -NOISE], 1), 16_000)
    assert np.frombuffer(read_audio(path).pcm, "<i2").std() > 3000


def test_a_wav_file_that_was_written_to_a_pipe_states_no_length(tmp_path):
    soundfile.write(path := tmp_path / "sound.wav", NOISE, 48_000)
    data, unknown = path.read_bytes(), b"\xff" * 4
    path.write_bytes(data[:4] + unknown + data[8:40] + unknown + data[44:])
    assert len(read_audio(path).pcm) == 64_000


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_photo_is_turned_upright_from_a_file_and_over_grpc(tmp_path, orientation):
    photo, tags = Image.new("RGB", (64, 32)), Image.Exif()
    photo.paste("white", (0, 0, 16, 16))
    tags[274] = orientation
    photo.save(path := tmp_path / "IMG_0001.JPG", exif=tags)
    upright, sent = ImageOps.exif_transpose(Image.open(path)), v1.Image(data=path.read_bytes())
    assert pictures.upright_size(sent) == upright.size
    for image in (sent, read_image(path)):
        assert np.array_equal(pictures.decode(image) > 128, np.asarray(upright) > 128)


def test_sixteen_bits_of_grey_are_scaled_and_too_many_pixels_refused(tmp_path):
    Image.new("I;16", (8, 8), 100 * 256).save(path := tmp_path / "scan.png")
    assert Image.open(io.BytesIO(read_image(path).data)).getpixel((0, 0)) == (100, 100, 100)
    path.write_bytes(b"P4 9000 9000 ")
    with pytest.raises(Fault, match="at most 64,000,000 pixels"):
        read_image(path)
