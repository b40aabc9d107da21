import asyncio
import base64
import json
from datetime import UTC, datetime, timedelta

import pytest

from tertulia.intentions import cues
from tertulia.store.database import Database
from tertulia_client import v1
from tertulia_client.recordings import MICROPHONE
from tertulia_client.rpc import Fault
from tertulia_gateway.privacy.subjects import unique_name
from tests.harness import files_holding, rows, tertulia
from tests.speaking import hear, pcm, spoken

ME = "(Speaker)"


def tell(subject, predicate, thing):
    return f'(Yield (Tell (Claim {subject} "{predicate}" (Thing "{thing}"))))'


def ask(subject, predicate):
    return f'(Yield (Ask (Claim {subject} "{predicate}" (Wh "what"))))'


def named(name):
    return f'(Named "{name}")'


async def talk(mesh, speaker, *programs, **options):
    async with mesh.conversation(speaker, **options) as conversation:
        return [(await conversation.ask(program=program)).reply.text for program in programs]


async def forget(mesh, name):
    return await mesh.service(v1.PrivacyService).forget(v1.ForgetRequest(name=name))


async def claims(mesh):
    pages = mesh.service(v1.KnowledgeService).find_claims(v1.FindClaimsRequest())
    found = [each.assertion.claim async for page in pages for each in page.claims]
    return {(claim.subject.label, claim.predicate, claim.object.label) for claim in found}


async def populate(mesh):
    async with mesh.conversation("Zenobia", microphone=MICROPHONE) as conversation:
        await conversation.ask("I like quokkaberries.")
        await conversation.ask("I like tea.")
        await hear(conversation, pcm(await spoken("Good morning.")))
    async with mesh.conversation("Bob") as conversation:
        await conversation.ask("I like tea.")  # the reply may say that she does too
        await conversation.ask("Zenobia likes tea.")
        await conversation.ask("What does Zenobia like?")
        await conversation.ask("zenobia zenobia, oh well")
        await conversation.ask(program='(Yield (Ask (Claim (Wh "who") "like" (Thing "tea"))))')
        await conversation.ask("I live in Leiden.")
    await asyncio.sleep(1)  # so that the graph and the search index have it all


def traces(mesh):
    return files_holding(mesh.data, "zenobia") + files_holding(mesh.data, "quokkaberr")


async def test_no_byte_of_a_forgotten_person_is_left_and_everything_else_is(start_mesh):
    mesh = await start_mesh()
    await populate(mesh)
    assert traces(mesh)
    erased = await forget(mesh, "zenobia")
    assert not traces(mesh)
    assert (erased.media_files, list(mesh.data.glob("media/*/*"))) == (1, [])
    bobs = {("bob", "like", "tea"), ("bob", "live-in", "leiden")}
    assert await claims(mesh) == bobs
    await mesh.stop()
    await asyncio.to_thread(rows, "memory", "rebuild", "--data", mesh.data)
    mesh = await start_mesh()
    assert await claims(mesh) == bobs
    assert not traces(mesh)
    listing = mesh.service(v1.RecordingService).list_scenarios(v1.ListScenariosRequest())
    assert len([each async for each in listing]) == 1


async def test_an_erasure_that_was_cut_short_is_finished_at_the_next_start(start_mesh, monkeypatch):
    mesh = await start_mesh()
    await populate(mesh)
    with monkeypatch.context() as patch:
        patch.setattr("tertulia_gateway.privacy.erasure.Eraser._scrub", lambda _: 1 / 0)
        with pytest.raises(Fault):
            await forget(mesh, "Zenobia")
    assert not any("zenobia" in claim for claim in await claims(mesh))
    await mesh.stop()
    assert list(mesh.data.glob("media/*/*"))
    mesh = await start_mesh()
    await talk(mesh, "Bob", cues.GREET)
    assert not traces(mesh) + list(mesh.data.glob("media/*/*"))


async def test_forget_me_needs_a_yes_from_the_one_who_asked(mesh):
    await talk(
        mesh, "Zenobia", tell(ME, "like", "quokkaberries"), cues.FORGET_ME, cues.NO, cues.YES
    )
    async with mesh.conversation() as conversation:
        turns = [("Zenobia", cues.FORGET_ME), ("Bob", cues.YES), ("Zenobia", cues.YES)]
        for conversation.speaker, program in turns:
            await conversation.ask(program=program)
        assert await claims(mesh)
        await conversation.ask(program=cues.FORGET_ME)
        assert "Shall I forget" in (await conversation.ask(program=cues.REPEAT)).reply.text
        assert "I have forgotten you" in (await conversation.ask(program=cues.YES)).reply.text
        assert conversation.over
    assert not traces(mesh)


async def test_a_conversation_that_is_open_forgets_too(mesh):
    await talk(mesh, "Zenobia", tell(ME, "like", "quokkaberries"))
    async with mesh.conversation("Bob") as conversation:
        assert (
            "quokkaberries"
            in (await conversation.ask(program=ask(named("Zenobia"), "like"))).reply.text
        )
        await forget(mesh, "Zenobia")
        for program in (ask('(Pronoun "she")', "like"), tell('(Pronoun "she")', "like", "jazz")):
            assert "Zenobia" not in (await conversation.ask(program=program)).reply.text
    assert not traces(mesh)


async def test_someone_who_was_only_talked_about_can_be_forgotten(mesh):
    sister = '(Called (Related (Speaker) "sister") "Zenobia")'
    await talk(mesh, "Ann", tell(sister, "like", "quokkaberries"), tell(ME, "like", "tea"))
    await forget(mesh, "Zenobia")
    assert not traces(mesh)
    assert await claims(mesh) == {("ann", "like", "tea")}


async def test_a_namesake_stays(mesh):
    await talk(mesh, "Carl Adler", tell(ME, "like", "tea"))
    await talk(mesh, "Carl Brandt", tell(ME, "like", "jazz"))
    await forget(mesh, "Carl Adler")
    assert await claims(mesh) == {("carl-brandt", "like", "jazz")}
    assert not files_holding(mesh.data, "Adler")


@pytest.mark.parametrize(
    ("name", "text", "mentions"),
    [
        ("Zoë Baker", "tell ZOË's mum", True),
        ("Zoë Baker", "Ask Dr. Baker", True),
        ("Zoë Baker", "the baker is shut", False),
        ("Will", "Will it rain? It will.", False),
        ("Will", "Lunch with Will", True),
        ("Ann", "the annual meeting", False),
        ("Carl Adler", "Carl likes tea", False),
    ],
)
def test_a_name_counts_only_where_it_can_mean_nobody_and_nothing_else(name, text, mentions):
    assert bool(unique_name(name, ["Carl Brandt"]).search(text)) is mentions


async def test_export_gives_all_but_the_secrets_of_others_and_forget_wants_a_yes(mesh):
    await populate(mesh)
    await talk(mesh, "Bob", tell(named("Zenobia"), "like", "snoring"), cues.KEEP_PRIVATE)
    await mesh.stop()
    exported = rows("people", "export", "Zenobia", "--data", mesh.data)
    assert exported[0]["person"]["name"] == "Zenobia"
    text = json.dumps(exported)
    assert "I like quokkaberries." in text
    assert "Zenobia likes tea." in text
    assert "snoring" not in text
    assert "Leiden" not in text
    assert [base64.b64decode(row["media"])[:4] for row in exported if "media" in row] == [b"RIFF"]
    assert tertulia("people", "forget", "Zenobia", "--data", mesh.data, input="").returncode == 1
    assert traces(mesh)
    rows("people", "forget", "Zenobia", "--yes", "--data", mesh.data)
    assert not traces(mesh)


async def test_retention_erases_old_media_and_then_old_conversations(start_mesh):
    mesh = await start_mesh()
    for days, thing in [(100, "quokkaberries"), (10, "tea"), (0, "jazz")]:
        time = datetime.now(UTC) - timedelta(days)
        async with mesh.conversation(microphone=MICROPHONE, time=time) as conversation:
            await conversation.ask(program=tell(ME, "like", thing))
            await hear(conversation, pcm(await spoken("Good morning.")))
    await mesh.stop()
    mesh = await start_mesh(retention={"media_days": 5, "conversation_days": 50})
    assert await claims(mesh) == {("ann", "like", "tea"), ("ann", "like", "jazz")}
    assert len(list(mesh.data.glob("media/*/*"))) == 1
    assert not traces(mesh)
    assert mesh.registry.get(Database).sql.execute("PRAGMA foreign_key_check").fetchall() == []
