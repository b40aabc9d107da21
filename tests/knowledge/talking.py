"""Programs for tests, from plain strings: "Mira" is a name, "tea" a thing, "?where" the gap."""

import json

from tertulia.dataflow.rehearsal import Rehearsal
from tertulia.knowledge.memory import Memory
from tertulia.store.database import Database
from tertulia_client import v1

YES = "(Yield (Execute (^(Dynamic) ConfirmAndReturnAction)))"
NO = "(DoNotConfirm)"


def referent(words):
    if words.startswith("("):
        return words
    if words in ("I", "you"):
        return "(Speaker)" if words == "I" else "(Agent)"
    if words in ("she", "he", "they", "it", "there"):
        return f'(Pronoun "{words}")'
    if words.startswith("?"):
        return f'(Wh "{words[1:]}")'
    described, _, name = words.rpartition(", ")
    if described:
        return f"(Called {referent(described)} {json.dumps(name)})"
    owner, _, noun = words.replace("my ", "I's ", words.startswith("my ")).rpartition("'s ")
    if owner:
        return f"(Related {referent(owner)} {json.dumps(noun)})"
    return f"({'Named' if words[0].isupper() else 'Thing'} {json.dumps(words)})"


def claim(subject, predicate, value, *wrappers):
    program = f'(Claim {referent(subject)} "{predicate}" {referent(value)})'
    for wrapper in wrappers:
        program = f"({wrapper} {program})"
    return program


class Speaker:
    """Someone in a conversation. Options are those of `Rehearsal.run`."""

    def __init__(self, conversation, name, **options):
        self.conversation, self.name, self.options = conversation, name, options

    def says(self, program, text=""):
        reply = self.conversation.run(program, self.name, text=text, **self.options)
        assert reply.outcome not in (v1.OUTCOME_ERROR, v1.OUTCOME_UNSUPPORTED), reply.text
        return reply

    def tells(self, *statement, text=""):
        return self.says(f"(Yield (Tell {claim(*statement)}))", text)

    def asks(self, *statement, text=""):
        return self.says(f"(Yield (Ask {claim(*statement)}))", text).text

    def asks_about(self, words):
        return self.says(f"(Yield (Describe {referent(words)}))").text

    def recalls(self, text):
        return self.says(f"(Yield (Recall {json.dumps(text)}))", text).text

    def answers(self, words):
        return self.says(f"(Yield (ShortAnswer {referent(words)}))", words)

    def chats(self, text):
        return self.says("(SmallTalk)", text)


class Site:
    def __init__(self, registry):
        self.registry = registry
        self.memory = registry.get(Memory)
        self.meet()

    def meet(self, day=1):
        """Starts a conversation on a day of March 2027, whose first is a Monday."""
        self.conversation = Rehearsal(self.registry, f"2027-03-{day:02}T09:00", place="Utrecht")
        self.ann, self.bob, self.cy = map(self.speaker, ("Ann", "Bob", "Cy"))

    def speaker(self, name, **options):
        return Speaker(self.conversation, name, **options)

    def erase(self, ids):
        """Deletes by lineage, as erasure does."""
        with self.registry.get(Database).transaction() as sql:
            sql.execute(
                """WITH RECURSIVE gone (position) AS (
                    SELECT position FROM event_people
                    WHERE person_id IN (SELECT value FROM json_each(?))
                    UNION SELECT event_sources.position FROM gone JOIN events USING (position)
                    JOIN event_sources ON source_id = id
                ) DELETE FROM events WHERE position IN gone""",
                [json.dumps(list(ids))],
            )


def triples(reply):
    return [(one.subject.label, one.predicate, one.object.label) for one in reply.claims]
