from tertulia.intentions import cues
from tertulia_client import v1
from tests.harness import files_holding

TELL = '(Yield (Tell (Claim (Speaker) "live-in" (Named "Quito"))))'
ASK = '(Yield (Ask (Claim (Speaker) "live-in" (Wh "where"))))'


async def replies(conversation, *programs):
    return [(await conversation.ask(program=program)).reply for program in programs]


async def research_consent(mesh):
    listing = mesh.service(v1.PeopleService).list_people(v1.ListPeopleRequest())
    return {p.name: p.research_consent async for page in listing for p in page.people}


async def test_a_stranger_is_asked_for_a_name_then_for_consent_and_then_heard(mesh):
    async with mesh.conversation("", consent_given=False) as conversation:
        wrong, right = '(Introduce "Zenon")', '(Yield (ShortAnswer (Named "Zenobia")))'
        said = await replies(conversation, TELL, wrong, cues.NO, right, cues.YES)
        assert "your name?" in said[0].text
        assert "Zenobia, is that right?" in said[3].text
        assert "May I remember you?" in said[4].text
        assert not files_holding(mesh.data, "Zenobia")
        [told] = await replies(conversation, cues.YES)
    assert [(claim.subject.label, claim.object.label) for claim in told.claims] == [
        ("zenobia", "quito")
    ]
    async with mesh.conversation("Zenobia") as conversation:
        assert "Quito" in (await conversation.ask(program=ASK)).reply.text


async def test_a_known_name_earns_a_greeting_and_no_more(mesh):
    async with mesh.conversation("Ann") as conversation:
        await conversation.ask(program=TELL)
    async with mesh.conversation("", consent_given=False) as conversation:
        said = await replies(
            conversation, '(Introduce "Ann")', cues.YES, ASK, cues.YES, cues.FORGET_ME
        )
    assert said[1].text.startswith("Hello, Ann.")
    assert not any("Quito" in reply.text for reply in said)
    assert said[-1].outcome == v1.OUTCOME_REFUSED


async def test_a_stranger_who_gives_no_name_is_served_as_a_guest(mesh):
    async with mesh.conversation("", consent_given=False) as conversation:
        said = await replies(conversation, TELL, cues.NO, ASK)
    assert "Quito" in said[-1].text
    assert not files_holding(mesh.data, "Quito")


async def test_a_study_skips_the_greeting(mesh):
    async with mesh.conversation("") as conversation:
        assert (await conversation.ask(program=cues.GREET)).reply.source == "executor"


async def test_research_is_a_separate_question_and_no_answer_is_not_a_yes(start_mesh):
    mesh = await start_mesh(consent={"research": True})
    for name, answer in {"Ann": cues.YES, "Bob": cues.NO, "Cy": ASK}.items():
        async with mesh.conversation(name, consent_given=False) as conversation:
            _, question, told = await replies(conversation, TELL, cues.YES, answer)
        assert "research" in question.text
        assert told.claims[0].object.label == "quito"
    refused = v1.CONSENT_REFUSED
    assert await research_consent(mesh) == {"Ann": v1.CONSENT_GIVEN, "Bob": refused, "Cy": refused}


async def test_a_yes_after_the_agent_has_spoken_to_someone_else_is_not_consent(mesh):
    async with mesh.conversation("Ann") as conversation:
        await conversation.ask(program=cues.GREET)
    async with mesh.conversation(consent_given=False) as conversation:
        for conversation.speaker, program in [
            ("Zenobia", TELL),
            ("Ann", ASK),
            ("Zenobia", cues.YES),
        ]:
            answer = await conversation.ask(program=program)
    assert answer.reply.text.endswith("May I remember you?")
    assert not files_holding(mesh.data, "Zenobia")


async def test_a_function_is_refused_while_its_intention_is_not_active(start_mesh):
    mesh = await start_mesh(intentions={"knowledge": {"functions": ["Tell"], "active": False}})
    async with mesh.conversation() as conversation:
        assert (await conversation.ask(program=TELL)).reply.outcome == v1.OUTCOME_REFUSED
    assert not any(event.assertion.claim.predicate for event in await mesh.events(conversation.id))


async def test_a_farewell_closes_the_scenario(mesh):
    async with mesh.conversation() as conversation:
        await conversation.ask(program=cues.GOODBYE)
        assert conversation.over
    assert (await mesh.events(conversation.id))[-1].scenario.ruler.HasField("end")


async def test_a_question_about_consent_is_answered_and_a_no_can_be_taken_back(mesh):
    async with mesh.conversation("Zenobia", consent_given=False) as conversation:
        programs = TELL, cues.REPEAT, cues.ABOUT_PRIVACY, cues.NO, cues.REPEAT, cues.REMEMBER_ME
        _, again, why, refused, repeated, asked = await replies(conversation, *programs)
        assert all(each.text.endswith("May I remember you?") for each in (again, why, asked))
        assert "forget you" in why.text
        assert refused.text.count("Quito") == 1
        assert repeated.text == refused.text
        await replies(conversation, cues.YES)
        assert (await conversation.ask(program=ASK)).turn.consent == v1.CONSENT_GIVEN
    assert not files_holding(mesh.data, "Quito")


async def test_a_guest_is_told_so_once(mesh):
    async with mesh.conversation("", consent_given=False) as conversation:
        said = await replies(conversation, TELL, cues.REPEAT, cues.NO, ASK)
    assert said[1].text.endswith("What's your name?")
    assert said[3].text.startswith("You live in Quito.")


async def test_a_doubtful_answer_to_being_forgotten_is_told_that_nothing_was_erased(mesh):
    async with mesh.conversation() as conversation:
        said = await replies(conversation, TELL, cues.FORGET_ME, "(SmallTalk)", cues.YES, ASK)
    assert "won't forget you" in said[2].text
    assert "Quito" in said[4].text
