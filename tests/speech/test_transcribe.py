import json

import numpy as np
import soundfile
import soxr

from tests.harness import tertulia

TEXT = "Where does my sister live?"
FORMS = {
    "plain.wav": (16_000, 1, "PCM_16"),
    "telephone.wav": (8000, 1, "ULAW"),
    "studio.wav": (96_000, 2, "FLOAT"),
    "four microphones.flac": (48_000, 4, "PCM_24"),
    "Zoë.MP3": (44_100, 2, "MPEG_LAYER_III"),
    "vorbis.ogg": (22_050, 1, "VORBIS"),
    "opus.ogg": (48_000, 1, "OPUS"),
}


async def test_each_form_gives_the_same_words_and_each_bad_file_one_line(say, tmp_path):
    speech = await say(TEXT)
    for name, (rate, channels, encoding) in FORMS.items():
        samples = np.tile(soxr.resample(speech, 22_050, rate)[:, None], channels)
        soundfile.write(tmp_path / name, samples, rate, encoding)
    soundfile.write(tmp_path / "unscaled.wav", speech * 32768, 22_050, "FLOAT")
    soundfile.write(tmp_path / "silence.wav", speech * 0, 22_050)
    soundfile.write(tmp_path / "header.wav", [], 16_000)
    (tmp_path / "empty.wav").touch()
    (tmp_path / "text.mp3").write_text(TEXT)
    (tmp_path / "cut.flac").write_bytes((tmp_path / "four microphones.flac").read_bytes()[:50_000])
    bad = [tmp_path / name for name in ("empty.wav", "text.mp3", "cut.flac", "missing.wav", "")]
    bad.append(tmp_path / "header.wav")
    good = [tmp_path / name for name in (*FORMS, "unscaled.wav", "silence.wav")]

    done = tertulia("transcribe", "--json", "--data", tmp_path / "site", *bad, *good)

    rows = [json.loads(line) for line in done.stdout.splitlines()]
    assert [row["file"] for row in rows] == list(map(str, good))
    assert [row["text"] for row in rows] == [TEXT] * (len(good) - 1) + [""]
    assert done.returncode == 1
    assert [line.split(": ")[1] for line in done.stderr.splitlines()] == list(map(str, bad))
