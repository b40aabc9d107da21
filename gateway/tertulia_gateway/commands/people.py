"""tertulia people"""

import sys
from pathlib import Path
from typing import Annotated

import PIL.Image
import typer

from tertulia_client import v1
from tertulia_client.rpc import invalid
from tertulia_gateway.commands.contacts import import_contacts
from tertulia_gateway.commands.privacy import export, forget
from tertulia_gateway.commands.site import Site, new_app, printable, with_site
from tertulia_gateway.media_files import read_audio, read_image

app = new_app("The people whom the site knows. An id serves wherever a name is ambiguous.")
app.command("import")(import_contacts)
app.command()(export)
app.command()(forget)

Files = Annotated[list[Path], typer.Argument(help="Photos or recordings.")]
RECORDING_BYTES = 90 * 32_000  # the first minute and a half is plenty


@app.command("list")
@with_site
async def list_people(
    site: Site,
    mentioned: Annotated[bool, typer.Option(help="Also those who were only talked about.")] = False,
) -> None:
    """List everyone, contacts too."""
    people = await site.service(v1.PeopleService)
    async for page in people.list_people(v1.ListPeopleRequest()):
        for person in page.people:
            _print_person(site, person, f"{person.id}\t{person.name}")
    if mentioned:
        knowledge = await site.service(v1.KnowledgeService)
        async for more in knowledge.list_acquaintances(v1.ListAcquaintancesRequest()):
            for person in more.people:
                _print_person(site, person, f"{person.id}\t{person.name}\t(talked about)")


@app.command()
@with_site
async def enroll(site: Site, name: str, files: Files) -> None:
    """Learn someone's face or voice, and record that they agreed to be remembered."""
    samples = []
    for file in files:
        found = await _describe(site, file, enrolling=True)
        if problem := _problem(file, found) or (len(found) > 1 and f"it has {len(found)} faces"):
            raise invalid(f"{file}: {problem}, so nothing was enrolled")
        samples += found
    identities = await site.service(v1.IdentityService)
    done = await identities.enroll(v1.EnrollRequest(name=name, samples=samples, consent_given=True))
    for other in done.resembles:
        _warn(f"this also matches {other.name}; if they are one person, see `people merge`")
    count = f"{len(samples)} sample{'s' * (len(samples) > 1)}"
    _print_person(site, done.person, f"Enrolled {done.person.name} with {count}.")


@app.command()
@with_site
async def identify(site: Site, files: Files) -> None:
    """Say whose voice each recording has, and whose the largest face in each photo is."""
    identities = await site.service(v1.IdentityService)
    for file in files:
        found, who = await _describe(site, file), v1.Identity()
        if not (problem := _problem(file, found)):
            given = {"faces": found[:1]} if _is_photo(file) else {"voice": found[0]}
            who = (await identities.identify(v1.IdentifyRequest(**given))).speaker
        site.print(
            {"file": str(file), "person": who.name or None, "id": who.person_id or None}
            | {"problem": problem or None},
            f"{file}\t{who.name or problem or 'a stranger'}",
        )


@app.command()
@with_site
async def rename(site: Site, name: str, new_name: str) -> None:
    """Change someone's name. What was said earlier stays as it was said."""
    identities = await site.service(v1.IdentityService)
    done = await identities.rename_person(v1.RenamePersonRequest(name=name, new_name=new_name))
    _print_person(site, done.person, f"{name} is now {done.person.name}.")


@app.command()
@with_site
async def merge(
    site: Site,
    name: Annotated[str, typer.Argument(help="The one who stays.")],
    duplicate: str,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask.")] = False,
) -> None:
    """Make one person of two, with the turns, claims, calendars and templates of both."""
    if not yes:
        question = f"Give all that is held on {duplicate} to {name}? This cannot be undone."
        typer.confirm(question, abort=True, err=True)
    identities = await site.service(v1.IdentityService)
    done = await identities.merge_people(v1.MergePeopleRequest(name=name, duplicate=duplicate))
    _print_person(site, done.person, f"Merged {duplicate} into {done.person.name}.")


@app.command()
@with_site
async def calibrate(
    site: Site,
    strangers: Annotated[
        list[Path] | None,
        typer.Argument(help="Photos or recordings of people who are not enrolled."),
    ] = None,
    rate: Annotated[float, typer.Option(help="The share of strangers that may get in.")] = 0.01,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only report.")] = False,
    reset: Annotated[bool, typer.Option("--reset", help="Use the models' own thresholds.")] = False,
) -> None:
    """Set the thresholds from the enrolled samples, and from those of strangers if given."""
    request = v1.CalibrateRequest(stranger_rate=rate, dry_run=dry_run, reset=reset)
    for file in strangers or ():
        request.strangers.extend((await _describe(site, file))[:1])
    results = (await (await site.service(v1.IdentityService)).calibrate(request)).calibrations
    if reset:
        site.print({"reset": True}, "The models' own thresholds apply again.")
    elif not any(result.threshold for result in results):
        raise invalid("too few samples: it takes 10, of several people or of strangers")
    for result in results:
        row = {field.name: getattr(result, field.name) for field in result.DESCRIPTOR.fields}
        outcome = (
            f"threshold {result.threshold:.3f}, which accepts {result.strangers_accepted} of"
            f" {result.stranger_trials} strangers and {result.known_right} of"
            f" {result.known_trials} known samples"
        )
        site.print(
            row | {"threshold": result.threshold or None},
            f"{result.model}: {outcome if result.threshold else 'too few samples'}",
        )


async def _describe(site: Site, file: Path, enrolling: bool = False) -> list[v1.Embedding]:
    """The faces in a photo, largest first, or the voice in a recording."""
    if _is_photo(file):
        vision = await site.service(v1.VisionService)
        found = await vision.find_faces(v1.FindFacesRequest(image=read_image(file)))
        return [face.embedding for face in found.faces]
    audio = read_audio(file)
    audio.pcm = audio.pcm[:RECORDING_BYTES]
    speakers = await site.service(v1.SpeakerService)
    request = v1.EmbedVoiceRequest(audio=audio, recording=True, enrolling=enrolling)
    heard = await speakers.embed_voice(request)
    return [heard.embedding] if heard.HasField("embedding") else []


def _is_photo(file: Path) -> bool:
    suffix = file.suffix.lower()
    return suffix in (".heic", ".heif") or suffix in PIL.Image.registered_extensions()


def _problem(file: Path, found: list[v1.Embedding]) -> str:
    if found and not found[0].poor:
        return ""
    if _is_photo(file):
        return "the face is too small, blurred, turned or cut off" if found else "it has no face"
    return "the speech is too short, noisy or distorted" if found else "it has no speech"


def _print_person(site: Site, person: v1.Person, text: str) -> None:
    site.print({"id": person.id, "name": person.name}, text)


def _warn(text: str) -> None:
    print(printable(f"tertulia: {text}"), file=sys.stderr)
