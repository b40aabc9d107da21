"""Messages as the JSON that scripts read."""

from typing import Any

from google.protobuf.json_format import MessageToDict
from google.protobuf.message import Message

from tertulia_client import v1


def enum_name(enum: Any, value: int) -> str | None:
    """OUTCOME_DONE is "done", and an unspecified value is None."""
    return str(enum.Name(value)).partition("_")[2].lower() if value else None


def message_row(message: Message) -> dict[str, Any]:
    """In protobuf's own JSON form."""
    return MessageToDict(message, preserving_proto_field_name=True)


def claim_row(claim: v1.Claim) -> dict[str, str]:
    return {
        "subject": claim.subject.label,
        "predicate": claim.predicate,
        "object": claim.object.label,
        "polarity": enum_name(v1.Polarity, claim.polarity) or "positive",
        "certainty": enum_name(v1.Certainty, claim.certainty) or "certain",
    }


def step_row(
    answers: list[v1.Answer], latency_ms: float | None = None, cut_in: bool = False
) -> dict[str, Any]:
    """One step of a script. Audio with a long pause in it may have made several turns."""
    turns = [answer for answer in answers if answer.HasField("turn")]
    last = turns[-1] if turns else v1.Answer()
    speaker = last.turn.speaker
    return {
        "heard": " ".join(answer.turn.signal.text for answer in turns) or None,
        "person": speaker.name if speaker.assurance >= v1.ASSURANCE_RECOGNIZED else None,
        "program": last.turn.program or None,
        "outcome": enum_name(v1.Outcome, last.reply.outcome),
        "reply": " ".join(answer.reply.text for answer in answers).strip() or None,
        "claims": [claim_row(claim) for answer in turns for claim in answer.reply.claims],
        "thoughts": [thought for answer in turns for thought in answer.reply.thoughts],
        "emotion": enum_name(v1.Emotion, last.turn.emotion),
        "latency_ms": None if latency_ms is None else round(latency_ms, 1),
        "cut_in": cut_in,
        "trace_id": last.trace_id or None,
    }


def step_text(row: dict[str, Any]) -> str:
    lines = []
    if row["outcome"]:
        lines.append(f"{row['person'] or 'Someone'}: {row['heard'] or row['program']}")
        lines += [f"    {row['program']}"] if row["heard"] else []
    if row["reply"]:
        latency = "" if row["latency_ms"] is None else f"  [{row['latency_ms']:.0f} ms]"
        lines.append(f"Tertulia: {row['reply']}{latency}")
    return "\n".join(lines)
