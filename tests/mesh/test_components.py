import asyncio
import shutil
from pathlib import Path

import pytest
from google.protobuf.wrappers_pb2 import Int32Value

from tertulia.mesh.components import Component, say
from tertulia_client import v1
from tertulia_client.rpc import Fault

GREET = "(Greet)"


class Broken(Component):
    topics = ("turn",)

    async def handle(self, event):
        raise ValueError(event.turn.signal.text)

    async def reply(self, turn):
        raise ValueError(turn.signal.text)


class Stuck(Component):
    async def reply(self, turn):
        await asyncio.Event().wait()


class Password(Component):
    patience = 10

    async def reply(self, turn):
        return say("Enter.", achieved=["guard"]) if "sesame" in turn.signal.text else say("Halt.")


class Host(Component):
    patience = 10

    async def replies(self, turn):
        yield say("Welcome.", unfinished=True)
        await asyncio.sleep(0.01)
        yield say("Sit down.")


class Counter(Component):
    topics = ("turn",)

    async def handle(self, event):
        annotation = v1.Annotation(source=self.name)
        annotation.custom.Pack(Int32Value(value=len(event.turn.signal.text.split())))
        whole = v1.Ruler(atomic=v1.AtomicRuler(container_id=event.id))
        await self.annotate(event, v1.Mention(segments=[whole], annotations=[annotation]))


def named(*kinds):
    return {kind.__name__.lower(): f"{__name__}:{kind.__name__}" for kind in kinds}


async def test_a_component_beside_the_configuration_is_named_in_it(start_mesh, tmp_path):
    shutil.copy(Path(__file__).parents[2] / "examples/dice.py", tmp_path)
    (tmp_path / "tertulia.toml").write_text(
        '[components]\ndice = {use = "dice:Dice", patience = 9}'
    )
    async with (await start_mesh(tmp_path)).conversation() as conversation:
        assert (await conversation.ask("Roll for me.")).reply.source == "dice"
        assert (await conversation.ask("I like tea.")).reply.source == "executor"


async def test_a_component_that_raises_or_hangs_harms_nobody(start_mesh, caplog):
    mesh = await start_mesh(components=named(Broken, Stuck))
    async with mesh.conversation() as first, mesh.conversation("Bob") as second:
        await first.ask("I live in Quito.")
        assert (await second.ask(program=GREET)).reply.outcome == v1.OUTCOME_DONE
        assert "Quito" in (await first.ask("Where do I live?")).reply.text
    assert "component broken raised ValueError" in caplog.text
    assert "Quito" not in caplog.text


async def test_intentions_switch_components_on_and_off(start_mesh):
    mesh = await start_mesh(
        components=named(Password, Host),
        intentions={
            "guard": {"components": ["password"], "then": ["welcome"]},
            "welcome": {"components": ["host"], "active": False},
        },
    )
    async with mesh.conversation() as conversation:
        replies = [(await conversation.ask(text)).reply.text for text in ("Hi", "sesame", "sesame")]
    assert replies == ["Halt.", "Enter.", "Welcome. Sit down."]


async def test_a_component_annotates_and_a_device_can_watch(start_mesh):
    mesh = await start_mesh(components=named(Counter))
    async with mesh.conversation(topics=["mentions"]) as conversation:
        await conversation.send(text="I like green tea.")
        async for response in conversation:
            if response.HasField("event"):
                await conversation.finish()
                seen = response.event
    assert seen in await mesh.events(conversation.id)
    count = Int32Value()
    seen.mentions.mentions[0].annotations[0].custom.Unpack(count)
    assert count.value == 4


@pytest.mark.parametrize(
    ("tables", "cause"),
    [
        ({"components": {"a": "nowhere:A"}}, "components.a: No module named"),
        ({"components": {"a": "json:JSONDecoder"}}, "is not a Component"),
        ({"intentions": {"a": {"then": ["b"]}}}, "intentions.a: b is not declared"),
    ],
)
async def test_a_mistake_in_the_configuration_is_named(start_mesh, tables, cause):
    with pytest.raises(Fault, match=cause):
        await (await start_mesh(**tables)).conversation().__aenter__()
