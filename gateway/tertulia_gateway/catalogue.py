"""The services of the mesh: which class implements each, in which part, and for which role."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from tertulia_client import v1
from tertulia_client.rpc import invalid

Protocol = Callable[..., Any]


@dataclass(frozen=True)
class Service:
    part: str  # its name in `--only` and in [services]; a part's services share a process
    implementation: str
    role: v1.Role = v1.ROLE_ADMIN  # the least that may call it


SERVICES: dict[Protocol, Service] = {
    v1.GatewayService: Service("gateway", "tertulia_gateway.edge:Gateway", v1.ROLE_DEVICE),
    v1.ComponentService: Service(
        "gateway", "tertulia_gateway.attached.service:Components", v1.ROLE_COMPONENT
    ),
    v1.DeviceService: Service("gateway", "tertulia_gateway.access.service:Devices"),
    v1.TracingService: Service("gateway", "tertulia_gateway.tracing:Tracing"),
    v1.RecognitionService: Service(
        "recognition", "tertulia.speech.recognition.service:Recognizer", v1.ROLE_COMPONENT
    ),
    v1.SynthesisService: Service(
        "synthesis", "tertulia.speech.synthesis.service:Synthesizer", v1.ROLE_COMPONENT
    ),
    v1.VisionService: Service("vision", "tertulia.vision.service:Vision", v1.ROLE_COMPONENT),
    v1.SpeakerService: Service(
        "speaker", "tertulia.identity.voices.service:Speakers", v1.ROLE_COMPONENT
    ),
    v1.ParsingService: Service("parser", "tertulia.parser.service:Parser", v1.ROLE_COMPONENT),
    v1.ExecutionService: Service("store", "tertulia.dataflow.service:Executor"),
    v1.KnowledgeService: Service("store", "tertulia.knowledge.service:Knowledge"),
    v1.PeopleService: Service("store", "tertulia.store.service:Directory"),
    v1.IdentityService: Service("store", "tertulia.identity.service:Identities"),
    v1.SceneService: Service("store", "tertulia.vision.scenes:Scenes"),
    v1.CalendarService: Service("store", "tertulia.domains.agenda.service:Calendars"),
    v1.ContactsService: Service("store", "tertulia.domains.contacts.service:Contacts"),
    v1.PrivacyService: Service("store", "tertulia_gateway.privacy.service:Privacy"),
    v1.RecordingService: Service("store", "tertulia.recording.service:Recorder"),
}
PARTS = {service.part for service in SERVICES.values()}
IN_THE_STORE = {"executor", "knowledge", "people", "recorder"}


def part_named(name: str) -> str:
    if name not in PARTS | IN_THE_STORE:
        raise invalid(f"there is no service called {name!r}; there are {', '.join(sorted(PARTS))}")
    return "store" if name in IN_THE_STORE else name
