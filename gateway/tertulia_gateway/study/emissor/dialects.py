"""The JSON of an EMISSOR folder, in today's dialect or in that of 2021."""

from datetime import UTC, date, datetime, time
from typing import Annotated, Any

from google.protobuf.json_format import Parse
from google.protobuf.timestamp_pb2 import Timestamp
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    FailFast,
    Field,
    JsonValue,
    TypeAdapter,
)
from pydantic_core import to_json

from tertulia_client import v1
from tertulia_client.rpc import Fault
from tertulia_gateway.settings import check_zone

SCENARIO_ID = r"^[\w-][\w.-]{0,99}$"  # it becomes the name of a folder
MAX_VALUE_DEPTH = 20  # protobuf takes three levels for each, and reads a hundred


def _from_date(value: object) -> object:
    """One recorder wrote a date where milliseconds belong."""
    if isinstance(value, str) and not value.isdigit():
        return datetime.combine(date.fromisoformat(value), time(), UTC).timestamp() * 1000
    return value


Milliseconds = Annotated[float, BeforeValidator(_from_date), Field(ge=0, lt=2**43)]
Pixel = Annotated[float, Field(gt=-(2**31), lt=2**31)]


type Many[T] = Annotated[list[T], FailFast()]  # or each of a million mistakes would be described


def _shallow(value: JsonValue) -> JsonValue:
    level = [value]
    for _ in range(MAX_VALUE_DEPTH):
        nested = (each for each in level if isinstance(each, dict | list))
        level = [x for each in nested for x in (each.values() if isinstance(each, dict) else each)]
    if level:
        raise ValueError(f"a value is at most {MAX_VALUE_DEPTH} deep")
    return value


def _known_zone(zone: str) -> str:
    try:
        return check_zone(zone)
    except Fault as fault:
        raise ValueError(str(fault)) from None


def timestamp(milliseconds: float) -> Timestamp:
    stamp = Timestamp()
    stamp.FromMilliseconds(round(milliseconds))
    return stamp


class Lenient(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, allow_inf_nan=False)


class Ruler(Lenient):
    """Its fields tell its kind, in both dialects."""

    container_id: str | None = None
    start: Milliseconds | None = None
    stop: Milliseconds | None = None
    end: Milliseconds | None = None
    bounds: tuple[Pixel, Pixel, Pixel, Pixel] | None = None

    def temporal(self, container_id: str) -> v1.TemporalRuler:
        end = None if self.end is None else timestamp(self.end)
        return v1.TemporalRuler(
            container_id=container_id, start=timestamp(self.start or 0), end=end
        )

    def message(self, signal_id: str, length: int) -> v1.Ruler:
        within = self.container_id or signal_id
        if self.bounds:
            x0, y0, x1, y1 = map(round, self.bounds)
            return v1.Ruler(
                multi_index=v1.MultiIndex(container_id=within, x0=x0, y0=y0, x1=x1, y1=y1)
            )
        if "end" in self.model_fields_set:
            return v1.Ruler(temporal=self.temporal(within))
        if self.start is None:
            return v1.Ruler(atomic=v1.AtomicRuler(container_id=within))
        stop = length if self.stop is None else round(self.stop)
        return v1.Ruler(index=v1.Index(container_id=within, start=round(self.start), stop=stop))


class Annotation(Lenient):
    type: str
    value: Annotated[JsonValue, AfterValidator(_shallow)] = None
    source: str | None = None
    timestamp: Milliseconds | None = None

    def message(self) -> v1.Annotation:
        foreign = v1.ForeignAnnotation(type=self.type)
        Parse(to_json(self.value, inf_nan_mode="null"), foreign.value)  # Python writes NaN
        annotation = v1.Annotation(source=self.source, time=timestamp(self.timestamp or 0))
        annotation.custom.Pack(foreign)
        return annotation


class Mention(Lenient):
    id: str
    segment: Many[Ruler]
    annotations: Many[Annotation]


class Signal(Lenient):
    id: str = Field(min_length=1)
    time: Ruler
    ruler: Ruler
    text: str | None = None
    seq: Many[str] | None = None
    files: Many[str] | None = None
    mentions: Many[Mention] | None = None

    def annotated(self, kind: str) -> str:
        """The first annotation of this type whose value is a string."""
        found = (a.value for m in self.mentions or () for a in m.annotations if a.type == kind)
        return next((value for value in found if isinstance(value, str)), "")

    def message(self, modality: str, scenario_id: str) -> v1.Signal:
        signal = v1.Signal(id=self.id, time=self.time.temporal(scenario_id))
        _, _, across, down = (max(0, round(each)) for each in self.ruler.bounds or (0, 0, 0, 0))
        if modality == "text":
            signal.text = "".join(self.seq or ()) if self.text is None else self.text
        elif modality == "audio":
            signal.audio.samples = across
        else:
            signal.image.width, signal.image.height = across, down
        for mention in self.mentions or ():
            signal.mentions.add(
                id=mention.id,
                segments=[
                    each.message(self.id, len(signal.text) or across) for each in mention.segment
                ],
                annotations=[each.message() for each in mention.annotations],
            )
        return signal


def _name(value: Any) -> Any:
    return (value.get("name") if isinstance(value, dict) else value) or ""


Name = Annotated[str, BeforeValidator(_name)]


class Context(Lenient):
    agent: Name = ""
    speaker: Name = ""
    persons: Many[Name] | None = None
    zone: Annotated[str, AfterValidator(_known_zone)] = "UTC"
    place: str = ""


class Scenario(Lenient):
    id: str = Field(pattern=SCENARIO_ID)
    ruler: Ruler
    context: Context
    signals: dict[str, str]


SCENARIO = TypeAdapter(Scenario)
SIGNALS: TypeAdapter[list[Signal]] = TypeAdapter(Many[Signal])
