"""Memory through real gRPC."""

from tertulia_client import v1

TELL = (
    '(Yield (Tell (Claim (Called (Related (Speaker) "sister") "Mira") "live-in" (Named "Delft"))))'
)
ASK = '(Yield (Ask (Claim (Related (Speaker) "sister") "live-in" (Wh "where"))))'


async def test_a_claim_is_answered_after_a_restart(start_mesh):
    mesh = await start_mesh()
    async with mesh.conversation("Ann") as ann:
        told = await ann.ask(program=TELL)
    claim = told.reply.claims[0]
    assert (claim.subject.label, claim.predicate, claim.object.label) == (
        "mira",
        "live-in",
        "delft",
    )
    await mesh.stop()

    mesh = await start_mesh()
    async with mesh.conversation("Ann") as ann:
        asked = await ann.ask(program=ASK)
    assert asked.reply.text.startswith("Mira lives in Delft. You told me")
    pages = mesh.service(v1.KnowledgeService).find_claims(v1.FindClaimsRequest(object="Delft"))
    (stored,) = [claim async for page in pages for claim in page.claims]
    assert stored.current
    assert stored.assertion.source.name == "Ann"
