"""What a step of a script expects of its result."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

Words = str | list[str]


class Expectations(BaseModel):
    model_config = ConfigDict(extra="forbid")

    person: str | None = None
    program: str | None = None
    outcome: Literal["done", "question", "refused", "unsupported", "error"] | None = None
    emotion: str | None = None
    cut_in: bool = False
    heard: Words = ""  # words that it holds, in any letter case
    reply: Words = ""
    reply_lacks: Words = ""
    claims: list[dict[str, str]] = []  # each matches one, in the fields that it gives; [] for none
    thoughts: list[str] = []
    latency_ms: float = 0  # at most

    def unmet(self, row: dict[str, Any]) -> list[str]:
        given = self.model_dump(exclude_unset=True)
        return [
            f"expected {name} {wanted!r}, and got {found!r}"
            for name, wanted in given.items()
            if not _met(name, wanted, found := row[name.removesuffix("_lacks")])
        ]


def _met(name: str, wanted: Any, found: Any) -> bool:
    match name:
        case "heard" | "reply" | "reply_lacks":
            phrases = [wanted] if isinstance(wanted, str) else wanted
            held = [phrase.casefold() in (found or "").casefold() for phrase in phrases]
            return not any(held) if name == "reply_lacks" else all(held)
        case "claims" if wanted:
            return all(any(each.items() <= claim.items() for claim in found) for each in wanted)
        case "thoughts" if wanted:
            return set(wanted) <= set(found)
        case "latency_ms":
            return found is not None and bool(found <= wanted)
    return bool(wanted == found)
