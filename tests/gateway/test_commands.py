import json

import pytest

from tertulia_client.rpc import Fault
from tertulia_gateway.script import read_script
from tests.harness import rows, serving, tertulia


def test_the_demo_remembers_across_a_restart(tmp_path):
    done = tertulia("demo", "--data", tmp_path)
    assert done.returncode == 0, done.stderr
    _, second = done.stdout.split("after a restart")
    assert "(Yield (Ask" in second
    assert "Amsterdam" in second
    assert " ms]" in second
    assert list(tmp_path.glob("media/*/*.wav"))


def test_run_prints_one_object_for_each_step(tmp_path):
    steps = [
        {"start": {"time": "2027-03-01T09:00:00+01:00", "zone": "Europe/Amsterdam"}},
        {"speaker": "Ann", "text": "I live in Delft."},
        {"speaker": "Ann", "text": "Yes."},
        {"speaker": "Ann", "program": "(Yield  (NoSuchFunction))"},
        {"speaker": "Ann", "text": "Goodbye."},
        {"speaker": "Ann", "text": "Where do I live?"},
    ]
    script = tmp_path / "script.jsonl"
    script.write_text("\r\n\r\n".join(map(json.dumps, steps)), "utf-8-sig")
    printed = rows("run", script, "--data", tmp_path / "site")
    outcomes = [row["outcome"] for row in printed]
    assert outcomes == [None, "question", "done", "unsupported", "done", "done"]
    assert printed[2]["claims"] == [
        {
            "subject": "ann",
            "predicate": "live-in",
            "object": "delft",
            "polarity": "positive",
            "certainty": "certain",
        }
    ]
    assert printed[3]["program"] == "(Yield (NoSuchFunction))"
    assert (printed[5]["person"], "Delft" in printed[5]["reply"]) == ("Ann", True)


def test_commands_use_the_server_that_runs_on_their_folder_or_a_named_one(tmp_path):
    with serving(tmp_path, "--only", "gateway,store") as server:
        typed = "I live in Delft.\nYes.\n"
        assert len(rows("chat", "--speaker", "Ann", "--data", tmp_path, input=typed)) == 2
        remote = ("--connect", server.address, "--token", server.pairing.token)
        [answer] = rows("chat", "--speaker", "Ann", *remote, input="Where do I live?")
        assert "Delft" in answer["reply"]
        second = tertulia("serve", "--data", tmp_path / "other", "--listen", server.address)
    assert second.returncode == 1
    assert "cannot listen" in second.stderr


def test_devices_are_added_listed_and_revoked(tmp_path):
    [pairing] = rows("devices", "add", "pepper", "--data", tmp_path)
    assert pairing["token"]
    assert "CERTIFICATE" in pairing["certificate"]
    assert rows("devices", "list", "--data", tmp_path) == [{"name": "pepper", "role": "device"}]
    rows("devices", "revoke", "pepper", "--data", tmp_path)
    again = tertulia("devices", "revoke", "pepper", "--data", tmp_path)
    assert (again.returncode, again.stderr) == (1, "tertulia: no device is called pepper\n")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"text": "Hi",}', "not JSON"),
        ('{"speaker": "Ann", "txt": "Hi"}', "txt"),
        ('{"speaker": "Ann"}', "a step has one of"),
        ('{"audio": "missing.wav"}', "there is no file"),
        ('{"start": {"zone": "Europe/Atlantis"}}', "not a time zone"),
        ('{"start": {"time": "soon"}}', "start: time"),
        ('{"text": "\\ud800"}', "text"),
        ('{"start": {"time": "0001-01-01T00:00+05:00"}}', "start: the year"),
        ("{", "each line holds one whole"),
        ('{"a":' * 150_000 + "1}", "nested too deeply"),
        (" " * 2**21, "at most 1 MiB"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_step_is_named_by_its_line(tmp_path, line, cause):
    script = tmp_path / "script.jsonl"
    script.write_text(f'{{"text": "Hi"}}\n\n{line}\n')
    with pytest.raises(Fault, match=f"script.jsonl:3: .*{cause}"):
        read_script(script)
