import json

import numpy as np
import PIL.Image
import soundfile
from playwright.async_api import expect

from tertulia_client import v1
from tertulia_gateway.access.tokens import Tokens
from tests.harness import files_holding
from tests.perception.conftest import face_model, photo, seeing  # noqa: F401
from tests.perception.samples import enroll
from tests.speaking import RATE, spoken
from tests.system.console.browsing import button, console, say, speak_as, visit

MARKUP = "<img src=x onerror=alert(1)>"


async def agree(mesh, name):
    people = mesh.service(v1.PeopleService)
    person = (await people.find_speaker(v1.FindSpeakerRequest(name=name))).person
    person.consent = v1.CONSENT_GIVEN
    await people.set_consent(v1.SetConsentRequest(person=person))


async def test_a_typed_turn_is_explained_remembered_recorded_and_forgotten(mesh):
    async with console(mesh) as page:
        addresses = []
        page.on("request", lambda request: addresses.append(request.url))
        await speak_as(page, "Ann")
        await expect(await say(page, "My sister Maria lives in Amsterdam.")).to_contain_text("?")
        await say(page, "Yes.")
        await expect(await say(page, "Where does my sister live?")).to_contain_text("Amsterdam")
        await expect(page.locator(".turn pre")).to_contain_text("Ask")
        await expect(page.locator(".dataflow img")).to_have_js_property("complete", True)
        await expect(page.locator(".waterfall")).to_contain_text("ExecutionService/Plan")
        await say(page, MARKUP)
        await expect(page.locator(".said")).to_have_text(MARKUP)
        await button(page, "End").click()

        await visit(page, "Memory")
        await button(page, "amsterdam").press("Enter")
        await expect(page.get_by_role("heading", name="Around amsterdam")).to_be_visible()
        await page.locator(".item", has_text="live-in").press("Enter")
        await expect(page.locator(".moment")).to_contain_text("Ann ·")
        await button(page, "Run").click()
        await expect(page.locator(".results")).to_contain_text("lives in Amsterdam")
        await page.get_by_label("SPARQL query").fill("DROP ALL")
        await button(page, "Run").click()
        await expect(page.locator(".results .error")).to_be_visible()
        await page.get_by_role("link", name="Open the recording").click()
        recorded = page.locator("main > :not([hidden])")
        await expect(recorded.locator(".turn")).to_contain_text("live-in")
        await expect(recorded.locator(".log")).to_contain_text(MARKUP)
        await visit(page, "Recordings")
        await expect(page.locator("tbody tr")).to_have_count(1)

        await visit(page, "Mesh")
        await expect(page.locator("tr", has_text="KnowledgeService").first).to_contain_text(
            "serving"
        )
        await expect(page.locator("tr", has_text="ExecutionService/Plan")).to_contain_text("ms")

        await visit(page, "People")
        await page.get_by_label("Show").select_option(label="Only talked about")
        await expect(button(page, "Forget Maria")).to_be_visible()
        await page.get_by_label("Show").select_option(label="Speakers and contacts")
        async with page.expect_download() as saved:
            await button(page, "Export Ann").click()
        lines = (await (await saved.value).path()).read_text().splitlines()
        assert json.loads(lines[0])["person"]["name"] == "Ann"
        await button(page, "Forget Ann").click()
        await button(page, "Erase for good").click()
        await expect(page.locator("#notice")).to_contain_text("Erased")
        assert not files_holding(mesh.data, "lives in Amsterdam")
        assert not any(mesh.server.pairing.token in each for each in (*addresses, page.url))


async def test_people_and_calendars_on_a_tablet(mesh):
    for number in range(30):
        await agree(mesh, f"Guest {number:02}")
    event = f"UID:1\nSUMMARY:{MARKUP}\nDTSTART:20200101T090000\nRRULE:FREQ=DAILY"
    text = f"BEGIN:VCALENDAR\nBEGIN:VEVENT\n{event}\nEND:VEVENT\nEND:VCALENDAR\n"
    request = v1.ImportCalendarRequest(person="Guest 01", data=text.encode())
    await mesh.service(v1.CalendarService).import_calendar(iter([request]))
    async with console(mesh, viewport={"width": 768, "height": 1024}, has_touch=True) as page:
        await visit(page, "Calendar")
        await page.get_by_role("combobox").select_option(label="Guest 01")
        await expect(page.locator(".event b")).to_have_text([MARKUP] * 7)
        await visit(page, "People")
        await expect(page.locator("tbody tr")).to_have_count(25)
        assert await page.evaluate("document.documentElement.scrollWidth") == 768
        await button(page, "Next").tap()
        await expect(page.locator("tbody tr")).to_have_count(5)
        await button(page, "Rename Guest 29").tap()
        await page.get_by_label("New name").fill("Ann")
        await page.keyboard.press("Enter")
        await button(page, "Merge Ann").tap()
        await page.get_by_label("Find", exact=True).fill("Guest 01")
        await page.get_by_role("listbox").select_option(index=0)
        await button(page, "Merge").tap()
        await expect(page.locator("dialog")).to_have_count(0)
        async with page.expect_response("**/SetConsent"):
            await page.get_by_label("Research with Ann").select_option(label="Yes")
    (listed,) = [
        p async for p in mesh.service(v1.PeopleService).list_people(v1.ListPeopleRequest())
    ]
    assert len(listed.people) == 29
    assert [p.name for p in listed.people if p.research_consent == v1.CONSENT_GIVEN] == ["Ann"]


async def test_a_device_signs_in_and_may_only_talk(mesh):
    token = mesh.registry.get(Tokens).add("tablet", v1.ROLE_DEVICE)
    async with console(mesh, token="wrong") as page:
        await expect(page.locator("#notice")).to_contain_text("wrong or revoked")
        await page.get_by_label("Token").fill(token)
        await page.keyboard.press("Enter")
        await expect(page.locator("nav a")).to_have_text(["Talk"])
        await expect(await say(page, "Who are you?")).to_contain_text("Tertulia")


async def test_speech_is_captioned_interrupts_and_plays_again_from_its_claim(mesh, tmp_path):
    await agree(mesh, "Ann")
    # The file repeats, so the statement cuts into the long answer to the question.
    said = [await spoken(text) for text in ("My sister lives in Amsterdam.", "What can you do?")]
    pause = np.zeros(3 * RATE, np.float32)
    soundfile.write(tmp_path / "ann.wav", np.concatenate([said[0], pause, said[1], pause]), RATE)
    async with console(mesh, sound=tmp_path / "ann.wav") as page:
        await speak_as(page, "Ann")
        await button(page, "Microphone").click()
        await page.locator(".caption", has_text="sister").wait_for()
        await page.locator(".line.person", has_text="sister lives in Amsterdam").first.wait_for()
        await page.locator(".line.agent", has_text="interrupted").first.wait_for()
        await button(page, "End").click()
        await visit(page, "Memory")
        await page.locator(".item", has_text="amsterdam").first.click()
        await expect(page.locator(".moment audio")).to_have_js_property("ended", True)


async def test_a_known_face_gets_a_box_with_its_name(seeing, photo, tmp_path):  # noqa: F811
    await enroll(seeing, "Ann", photo=photo(0))
    frame = PIL.Image.new("RGB", (640, 480))
    frame.paste(PIL.Image.open(photo(0)))
    frame.save(tmp_path / "ann.mjpeg", "JPEG", quality=95)
    async with console(seeing, video=tmp_path / "ann.mjpeg") as page:
        await button(page, "Camera").click()
        await page.locator(".box.face", has_text="Ann").wait_for()
