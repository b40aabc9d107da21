"""IdentityService, on made-up vectors whose likeness is known exactly."""

import numpy as np
import pytest

from tertulia.identity.gallery import MAX_TEMPLATES
from tertulia_client import v1
from tertulia_client.rpc import Fault
from tests.perception.samples import enroll, templates

AXES = {"Ann": 0, "Bob": 1, "stranger": 2}
SURE, DOUBTFUL, UNLIKE = 0.9, 0.4, 0.1
RECOGNIZED, BOTH = v1.ASSURANCE_RECOGNIZED, v1.ASSURANCE_FACE_AND_VOICE


def sample(model, values, poor=False):
    values = np.array(values) / np.linalg.norm(values)
    return v1.Embedding(model=model, values=values, threshold=0.5, doubt=0.3, poor=poor, brief=poor)


def like(model, who, score=SURE, poor=False):
    values = np.zeros(4)
    values[AXES[who]], values[3] = score, np.sqrt(1 - score**2)
    return sample(model, values, poor)


def voice(*arguments, **options):
    return like("voice", *arguments, **options)


def face(*arguments, **options):
    return like("face", *arguments, **options)


async def identify(mesh, **request):
    found = await mesh.service(v1.IdentityService).identify(v1.IdentifyRequest(**request))
    return found.speaker.name, found.speaker.assurance


async def test_face_voice_and_the_last_turn_decide_who_speaks(mesh):
    ann = await enroll(mesh, "Ann", voice("Ann", 1), face("Ann", 1))
    bob = await enroll(mesh, "Bob", voice("Bob", 1), face("Bob", 1))
    nobody = "", v1.ASSURANCE_UNSPECIFIED
    word = voice("Ann", DOUBTFUL, poor=True)

    def after(*people, assurance=RECOGNIZED):
        return [v1.Identity(person_id=person.id, assurance=assurance) for person in people]

    cases = {
        "a voice": ({"voice": voice("Ann")}, ("Ann", RECOGNIZED)),
        "a face": ({"faces": [face("Ann")]}, ("Ann", RECOGNIZED)),
        "both": ({"voice": voice("Ann"), "faces": [face("Bob"), face("Ann")]}, ("Ann", BOTH)),
        "a voice out of view": (
            {"voice": voice("Ann"), "faces": [face("Bob")]},
            ("Ann", RECOGNIZED),
        ),
        "a stranger": ({"voice": voice("stranger"), "faces": [face("stranger")]}, nobody),
        "a doubtful voice": ({"voice": voice("Ann", DOUBTFUL), "recent": after(ann)}, nobody),
        "a doubtful face": ({"faces": [face("Ann", DOUBTFUL)]}, nobody),
        "a face bears out a doubtful voice": (
            {"voice": voice("Ann", DOUBTFUL), "faces": [face("Ann"), face("Bob")]},
            ("Ann", RECOGNIZED),
        ),
        "a stranger who sounds like her": (
            {"voice": voice("Ann"), "faces": [face("stranger")]},
            nobody,
        ),
        "a stranger behind her": ({"voice": voice("stranger"), "faces": [face("Ann")]}, nobody),
        "two faces and no voice": ({"faces": [face("Ann"), face("Bob")]}, nobody),
        "a poor voice": ({"voice": voice("Ann", poor=True)}, nobody),
        "a poor face": ({"faces": [face("Ann", poor=True)]}, nobody),
        "her next word": ({"voice": word, "recent": after(bob, ann)}, ("Ann", RECOGNIZED)),
        "another's word": (
            {"voice": voice("Ann", UNLIKE, poor=True), "recent": after(ann)},
            nobody,
        ),
        "a word once she has left": (
            {"voice": word, "recent": after(ann), "faces": [face("Bob")]},
            nobody,
        ),
        "her yes": (
            {"voice": word, "recent": after(ann, assurance=BOTH), "faces": [face("Ann")]},
            ("Ann", BOTH),
        ),
        "typing after her": ({"recent": after(ann)}, nobody),
        "as like one as the other": ({"voice": sample("voice", [1, 1, 0, 0])}, nobody),
        "another model": ({"voice": like("newer", "Ann")}, nobody),
    }
    found = {name: await identify(mesh, **request) for name, (request, _) in cases.items()}
    assert found == {name: expected for name, (_, expected) in cases.items()}


async def test_enrolling_needs_consent_and_good_samples(mesh):
    identities, people = mesh.service(v1.IdentityService), mesh.service(v1.PeopleService)
    with pytest.raises(Fault, match="nobody here"):
        await identities.enroll(v1.EnrollRequest(name="Ann", samples=[voice("Ann")]))
    with pytest.raises(Fault, match="poor"):
        await enroll(mesh, "Ann", face("Ann"), voice("Ann", poor=True))
    with pytest.raises(Fault, match="length 1"):
        await enroll(mesh, "Ann", v1.Embedding(model="voice", values=[float("nan")]))
    assert not [page async for page in people.list_people(v1.ListPeopleRequest())]

    ann = await enroll(mesh, "Ann", voice("Ann"))
    assert ann.consent == v1.CONSENT_GIVEN
    ann.consent = v1.CONSENT_REFUSED
    await people.set_consent(v1.SetConsentRequest(person=ann))
    assert await identify(mesh, voice=voice("Ann")) == ("", 0)
    with pytest.raises(Fault, match="not agreed"):
        await identities.enroll(v1.EnrollRequest(name="Ann", samples=[voice("Ann")]))


async def test_a_person_keeps_their_newest_templates_once_each(mesh):
    many = [voice("Ann", score) for score in np.linspace(0.7, 1, MAX_TEMPLATES + 3)]
    await enroll(mesh, "Ann", *many, many[-1])
    assert [t.values for t in await templates(mesh, "Ann")] == [each.values for each in many[3:]]


async def test_rename_and_merge_keep_templates_turns_and_claims(mesh):
    await enroll(mesh, "Anne", voice("Ann"))
    ann = await enroll(mesh, "Annie", face("Ann"))
    async with mesh.conversation("Anne", conversation_id="first") as talk:
        await talk.ask(program='(Yield (Tell (Claim (Speaker) "live-in" (Named "Delft"))))')
    identities = mesh.service(v1.IdentityService)
    await identities.merge_people(v1.MergePeopleRequest(name="Annie", duplicate="Anne"))
    await identities.rename_person(v1.RenamePersonRequest(name="annie", new_name="Ann"))

    assert await identify(mesh, voice=voice("Ann"), faces=[face("Ann")]) == ("Ann", BOTH)
    assert {person for event in await mesh.events("first") for person in event.person_ids} >= {
        ann.id
    }
    async with mesh.conversation("Ann") as talk:
        answer = await talk.ask(program='(Yield (Ask (Claim (Speaker) "live-in" (Wh "where"))))')
    assert "Delft" in answer.reply.text
    with pytest.raises(Fault, match="nobody here"):
        await templates(mesh, "Anne")
    with pytest.raises(Fault, match="the same"):
        await identities.merge_people(v1.MergePeopleRequest(name="Ann", duplicate=ann.id))


async def test_calibrating_raises_the_threshold_where_everyone_sounds_alike(mesh):
    random = np.random.default_rng(0)
    room, *people, stranger = random.normal(size=(7, 64))

    def heard(person):
        return sample("voice", 1.5 * room + person + 0.3 * random.normal(size=64))

    await enroll(mesh, "first", heard(people[0]))
    identities = mesh.service(v1.IdentityService)
    request = v1.CalibrateRequest(stranger_rate=0.01)
    assert not (await identities.calibrate(request)).calibrations[0].HasField("threshold")
    assert (await identify(mesh, voice=heard(stranger)))[0] == "first"

    for number, person in enumerate(people[1:]):
        await enroll(mesh, f"person {number}", *(heard(person) for _ in range(3)))
    (result,) = (await identities.calibrate(request)).calibrations
    assert (result.strangers_accepted, result.known_right, result.known_trials) == (0, 12, 12)
    assert (await identify(mesh, voice=heard(people[0])))[0] == "first"
    own = np.array((await templates(mesh, "first"))[0].values)
    aside = stranger - (stranger @ own) * own
    alike = sample("voice", 0.6 * own + 0.8 * aside / np.linalg.norm(aside))
    assert (await identify(mesh, voice=alike))[0] == ""

    await identities.calibrate(v1.CalibrateRequest(reset=True))
    request = v1.CalibrateRequest(stranger_rate=0.01, dry_run=True)
    assert (await identities.calibrate(request)).calibrations[0] == result
    assert (await identify(mesh, voice=alike))[0]
