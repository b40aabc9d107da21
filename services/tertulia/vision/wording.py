"""How DETR's labels are said, and what else people call those things."""

from collections import Counter
from collections.abc import Iterable

from tertulia.dataflow import counted

_SAID_AS = {"tv": "TV", "cell phone": "phone", "sports ball": "ball", "hair drier": "hair dryer"}
_PAIRS = {"skis", "scissors"}
_PLURALS = {"person": "people", "mouse": "mice", "knife": "knives", "sheep": "sheep"}
_OTHER_NAMES = {
    "airplane": ["plane", "aeroplane"],
    "backpack": ["bag", "rucksack"],
    "bicycle": ["bike"],
    "cat": ["kitten"],
    "cell phone": ["mobile", "smartphone", "cellphone", "telephone", "iphone"],
    "couch": ["sofa"],
    "cup": ["mug", "glass", "teacup"],
    "dining table": ["desk"],
    "dog": ["puppy"],
    "handbag": ["bag", "purse"],
    "laptop": ["computer"],
    "motorcycle": ["motorbike", "bike"],
    "person": ["anyone", "anybody", "someone", "somebody"],
    "refrigerator": ["fridge"],
    "remote": ["control"],
    "suitcase": ["bag", "luggage"],
    "teddy bear": ["teddy"],
    "tv": ["television", "monitor", "screen"],
}


def plural(label: str) -> str:
    noun = _SAID_AS.get(label, label)
    if label in _PAIRS:
        return f"pairs of {noun}"
    return _PLURALS.get(label) or noun + ("es" if noun.endswith(("s", "ch", "sh")) else "s")


def some(label: str, count: int = 1) -> str:
    """Such as "an apple" and "3 knives"."""
    noun = f"pair of {label}" if label in _PAIRS else _SAID_AS.get(label, label)
    if count > 1:
        return counted(count, noun, plural(label))
    return f"{'an' if noun[0] in 'aeiou' else 'a'} {noun}"


def tally(labels: Iterable[str]) -> list[str]:
    return [some(label, count) for label, count in Counter(labels).most_common()]


def is_called(label: str, words: str) -> bool:
    """Whether a phrase such as "my blue coffee mugs" may mean a thing with this label."""
    head = "".join(words.casefold().split()[-1:])
    names = [label, _SAID_AS.get(label, label), *_OTHER_NAMES.get(label, ())]
    return any(
        head == form.casefold().split()[-1] for name in names for form in (name, plural(name))
    )
