import csv
import io
import json

from tertulia_gateway.commands import scenario
from tests.harness import tertulia


async def test_a_replay_shows_what_another_configuration_changes(mesh, recorded, command, tmp_path):
    before = await mesh.events(recorded)
    same = await command(scenario.replay, mesh.data, recorded)
    assert [set(row["changed"]) - {"reply"} for row in same] == [set()] * 4
    assert "Leiden" in same[1]["after"]["reply"]  # from the conversation before
    assert same[2]["changed"] == []  # tomorrow, on the original clock
    (tmp_path / "other.toml").write_text("[intentions]\neliza.active = true")
    other = await command(scenario.replay, mesh.data, recorded, config=tmp_path / "other.toml")
    assert other[0]["changed"] == ["claims", "reply"]
    assert await mesh.events(recorded) == before
    assert len(await command(scenario.list_scenarios, mesh.data)) == 2


async def test_a_replay_finds_the_files_that_the_configuration_names(start_mesh, command, tmp_path):
    (site := tmp_path / "site").mkdir()
    (site / "extra.ttl").write_text("<urn:a> <urn:b> <urn:c> .")
    (site / "tertulia.toml").write_text('[knowledge]\nontology = ["extra.ttl"]')
    mesh = await start_mesh()
    mesh.server.announce()
    async with mesh.conversation() as conversation:
        await conversation.ask("I live in Quito.")
    [row] = await command(scenario.replay, site, conversation.id)
    assert row["after"]["claims"] == row["before"]["claims"] != []


async def test_turns_as_csv_are_safe_to_open_in_a_spreadsheet(mesh, recorded, command):
    printed = await command(scenario.turns, mesh.data, [recorded], as_json=False)
    rows = list(csv.DictReader(io.StringIO(printed.removeprefix("\ufeff"))))
    assert (rows[0]["speaker"], rows[0]["outcome"]) == ("Ann", "done")
    assert rows[1]["start"].startswith("2027-03-01T09:0")
    assert float(rows[1]["latency_ms"]) > 0
    assert rows[3]["text"] == '\'=HYPERLINK("x")'


def test_a_script_can_carry_expectations(tmp_path):
    steps = [
        {
            "text": "I live in Delft.",
            "expect": {"outcome": "done", "claims": [{"object": "delft"}]},
        },
        {"text": "Where do I live?", "expect": {"reply": "DELFT", "claims": [], "person": "Ann"}},
        {"text": "Where do I live?", "expect": {"reply_lacks": ["Leiden", "Delft"]}},
    ]
    script = tmp_path / "test.jsonl"
    script.write_text("\n".join(json.dumps({"speaker": "Ann", **step}) for step in steps))
    done = tertulia("run", script, "--consent", "given", "--json", "--data", tmp_path / "site")
    assert [len(json.loads(line)["unmet"]) for line in done.stdout.splitlines()] == [0, 0, 1]
    assert done.returncode == 1
    assert done.stderr.startswith(f"{script}:3: expected reply_lacks")
