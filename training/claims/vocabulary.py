"""Names, places and jobs for the grammar. Run as a module, it writes the parser's verb table."""

import gzip
import re
import zoneinfo
from collections.abc import Callable
from pathlib import Path

from faker import Faker
from lemminflect import getAllInflections, getAllLemmas
from lemminflect.core.Inflections import Inflections

from tertulia.parser.claims.clauses import VERBS

LOCALES = ("en_US", "en_GB", "en_IE", "en_IN", "en_NG", "nl_NL", "de_DE", "fr_FR", "es_MX", "it_IT")
LOCALES += ("pt_BR", "pl_PL", "sv_SE", "fi_FI", "tr_TR", "id_ID", "sw", "zu_ZA", "cs_CZ", "en_PK")
PLAIN = re.compile(r"[^\W\d]+([ -][^\W\d]+){0,2}")
CONTRACTED = {"be": ["'s", "'m", "'re"], "have": ["'ve"]}


def names() -> dict[str, list[str]]:
    Faker.seed(0)
    fakers = [Faker(locale) for locale in LOCALES]
    english, romanised = fakers[0], [Faker("ja_JP"), Faker("zh_CN")]
    first = _sample(
        150, *(f.first_name for f in fakers), *(f.first_romanized_name for f in romanised)
    )
    last = _sample(60, *(f.last_name for f in fakers), *(f.last_romanized_name for f in romanised))
    zones = sorted(zone for zone in zoneinfo.available_timezones() if "/" in zone)
    cities = [zone.rpartition("/")[2].replace("_", " ") for zone in zones]
    return {
        "first": first,
        "surname": last,
        "world": [*filter(PLAIN.fullmatch, cities), *_sample(400, english.country)],
        "job": [job.lower() for job in _sample(800, english.job)],
        "number": [str(number) for number in range(2, 100)],
        "day": [str(number) for number in range(1, 32)],
        "year": [str(number) for number in range(1945, 2030)],
    }


def write_verbs(file: Path) -> None:
    """A line for each verb: the verb, then its forms."""
    lines = []
    for verb in sorted(Inflections()._getInflDict()):
        forms = {form for each in getAllInflections(verb, "VERB").values() for form in each}
        forms = set(filter(str.isalpha, forms))
        # "Lay" and "saw" belong to one verb each.
        own = sorted(
            f for f in forms - {verb} if getAllLemmas(f, "VERB").get("VERB", " ")[0] == verb
        )
        if own and verb.isalpha() and verb.islower():
            lines.append(" ".join([verb, *own, *CONTRACTED.get(verb, [])]))
    file.write_bytes(gzip.compress("\n".join(lines).encode(), mtime=0))


def _sample(count: int, *makers: Callable[[], str]) -> list[str]:
    return [text for make in makers for _ in range(count) if PLAIN.fullmatch(text := make())]


if __name__ == "__main__":
    write_verbs(VERBS)
