import json

import numpy as np
import soundfile
from PIL import Image

from tests.harness import tertulia
from tests.speaking import RATE, silence, spoken


async def test_load_streams_speech_frames_and_text_and_writes_its_report(tmp_path):
    clip, page = tmp_path / "<b>.wav", tmp_path / "report.html"
    soundfile.write(clip, np.concatenate([await spoken("I live in Quito."), silence(0.5)]), RATE)
    (tmp_path / "lines.txt").write_text("I like tea.\r\n\r\n", "utf-8-sig")
    Image.new("RGB", (64, 48)).save(tmp_path / "frame.png")
    done = tertulia(
        *("load", clip, "--conversations", 2, "--seconds", 2, "--report", page),
        *("--text", tmp_path / "lines.txt", "--image", tmp_path / "frame.png"),
        *("--data", tmp_path / "site"),
    )
    assert done.returncode == 0, done.stderr
    [figures] = map(json.loads, done.stdout.splitlines())
    assert (figures["turns"], figures["failed"]) == (2, 0), done.stderr
    assert 0 < figures["p50_ms"] <= figures["p90_ms"] <= figures["p99_ms"]
    html = page.read_text()
    assert "RecognitionService/Recognize" in html
    assert "SpeakerService/EmbedVoice" in html
    assert "IdentityService/Identify" in html
    assert "&lt;b&gt;.wav" in html
