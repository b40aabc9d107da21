from tertulia_client import v1
from tests.harness import files_holding


def unasked(mesh, speaker="Zenobia"):
    return mesh.conversation(speaker, consent_given=False)


async def test_the_first_turn_is_held_until_a_yes_and_remembered_after_a_restart(start_mesh):
    mesh = await start_mesh()
    async with unasked(mesh) as conversation:
        question = (await conversation.ask("My sister Mira lives in Delft.")).reply
        assert (question.outcome, list(question.claims)) == (v1.OUTCOME_QUESTION, [])
        assert "shared with other people" in question.text
        assert not files_holding(mesh.data, "Zenobia") + files_holding(mesh.data, "Delft")
        reply = (await conversation.ask("Yes.")).reply
    assert ("mira", "live-in", "delft") in [
        (claim.subject.label, claim.predicate, claim.object.label) for claim in reply.claims
    ]
    await mesh.stop()
    async with unasked(await start_mesh()) as conversation:
        assert "Delft" in (await conversation.ask("Where does my sister live?")).reply.text


async def test_someone_who_says_no_is_served_from_memory_that_ends_with_the_conversation(mesh):
    async with unasked(mesh) as conversation:
        await conversation.ask("I live in Quito.")
        await conversation.ask("No.")
        assert "Quito" in (await conversation.ask("Where do I live?")).reply.text
    async with unasked(mesh) as conversation:
        await conversation.ask("Where do I live?")
        assert "Quito" not in (await conversation.ask("No.")).reply.text
    assert not files_holding(mesh.data, "Zenobia") + files_holding(mesh.data, "Quito")


async def test_no_answer_is_never_a_yes(mesh):
    async with unasked(mesh) as conversation:
        for text in ("I live in Quito.", "I like tea.", "I like jazz.", "Yes."):
            answer = await conversation.ask(text)
    assert answer.turn.consent == v1.CONSENT_REFUSED
    assert not files_holding(mesh.data, "Zenobia")


async def test_nobody_consents_for_someone_else(mesh):
    async with unasked(mesh) as conversation:
        await conversation.ask("I live in Quito.")
        conversation.speaker = "Bob"
        assert "Bob" in (await conversation.ask("Yes.")).reply.text
        await conversation.ask("Yes.")
    assert files_holding(mesh.data, "Bob")
    assert not files_holding(mesh.data, "Zenobia") + files_holding(mesh.data, "Quito")


async def test_the_speaker_is_decided_for_each_turn(mesh):
    async with mesh.conversation() as conversation:
        for conversation.speaker, text in [
            ("Ann", "I live in Delft."),
            ("Bob", "I live in Leiden."),
            ("Ann", "Where do I live?"),
        ]:
            reply = (await conversation.ask(text)).reply.text
    assert "Delft" in reply
    assert "Leiden" not in reply
