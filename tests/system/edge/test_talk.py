"""`tertulia talk` through the real PortAudio, on a sound server with virtual devices."""

import json
import os
import shutil
import subprocess
import time

import cv2
import numpy as np
import pytest
import soundfile

from tests.harness import TERTULIA
from tests.speaking import RATE, spoken


@pytest.fixture
def sound_server(tmp_path):
    """The sinks "room", which is also the default microphone, and "out"."""
    if not shutil.which("pulseaudio"):
        pytest.skip("needs pulseaudio and ALSA's plugins")
    socket = tmp_path / "socket"
    (tmp_path / "asound.conf").write_text("pcm.default { type pulse }\nctl.default { type pulse }")
    environment = os.environ | {
        "PULSE_SERVER": f"unix:{socket}",
        "PULSE_SOURCE": "room.monitor",
        "PULSE_SINK": "out",
        "ALSA_CONFIG_PATH": str(tmp_path / "asound.conf"),
    }
    modules = [f"module-null-sink sink_name={name} norewinds=1" for name in ("room", "out")]
    modules.append(f"module-native-protocol-unix auth-anonymous=1 socket={socket}")
    command = ["pulseaudio", "-n", "--exit-idle-time=-1", "--use-pid-file=no"]
    own = os.environ | {"HOME": str(tmp_path), "XDG_RUNTIME_DIR": str(tmp_path)}
    with subprocess.Popen([*command, *(f"--load={each}" for each in modules)], env=own) as server:
        while not socket.exists() and server.poll() is None:
            time.sleep(0.05)
        yield environment
        server.terminate()


async def test_a_spoken_goodbye_is_answered_aloud_while_a_camera_runs(sound_server, tmp_path):
    film = cv2.VideoWriter(str(tmp_path / "film.avi"), cv2.VideoWriter.fourcc(*"MJPG"), 5, (64, 48))
    for _ in range(1000):
        film.write(np.zeros((48, 64, 3), np.uint8))
    film.release()
    soundfile.write(tmp_path / "bye.wav", await spoken("Thank you, goodbye."), RATE)
    command = [
        *TERTULIA,
        "talk",
        "--json",
        "--data",
        tmp_path / "site",
        "--camera",
        tmp_path / "film.avi",
    ]
    listen = ["parec", "--device=out.monitor", "--format=s16le", "--latency-msec=50"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with (
        (tmp_path / "out.pcm").open("wb") as played,
        subprocess.Popen(listen, stdout=played, env=sound_server) as recorder,
        subprocess.Popen(command, env=sound_server, **pipes) as talk,
    ):
        try:
            assert any(line == "Listening.\n" for line in talk.stderr)
            time.sleep(1)
            subprocess.run(
                ["paplay", "--device=room", tmp_path / "bye.wav"], env=sound_server, check=True
            )
            printed, errors = talk.communicate(timeout=60)
        finally:
            talk.kill()
            recorder.kill()
    assert talk.returncode == 0, errors
    assert json.loads(printed.splitlines()[-1])["program"] == "(Goodbye)"
    assert np.abs(np.fromfile(tmp_path / "out.pcm", "<i2")).max() > 3000
