"""No program of memory's fails, and whatever it stores can be projected."""

import json

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tertulia_client import v1

NOUNS = ["sister", "dog", "parents", "name", "job", "favorite color", "boss", "home", "age", "wife"]
PHRASES = ["Mira", "mira", "Delft", "the waiter", "a dog", "my sister", "her", "1990", "the", "<>"]
PREDICATES = ["be", "name", "live-in", "like", "hate", "have", "be-sister-of", "born", "same-as"]
WRAPPERS = ["Denied", "Possibly", "Formerly", "Privately", "Sadly", "AccordingTo (Speaker)"]


def strings(usual):
    return (st.sampled_from(usual) | st.sampled_from(usual) | st.text(max_size=6)).map(json.dumps)


def call(name, *arguments):
    return st.tuples(st.sampled_from(name.split("|")), *arguments).map(lambda p: f"({' '.join(p)})")


referents = st.recursive(
    call("Speaker|Agent")
    | call("Named|Thing", strings(PHRASES))
    | call("Pronoun", strings(["she", "it", "they", "there", "here"]))
    | call("Wh", strings(["who", "what", "where", "when"])),
    lambda inner: call("Related", inner, strings(NOUNS)) | call("Called", inner, strings(PHRASES)),
    max_leaves=2,
)
statements = st.recursive(
    call("Claim", referents, strings(PREDICATES), referents)
    | call("Intransitive", referents, strings(PREDICATES)),
    lambda inner: call("|".join(WRAPPERS), inner) | call("Both", inner, inner),
    max_leaves=2,
)
programs = call(
    "Yield",
    call("Tell|Tell|Ask", statements)
    | call("Describe|ShortAnswer", referents)
    | call("Recall", strings(PHRASES)),
)


@settings(max_examples=25, suppress_health_check=list(HealthCheck))
@given(st.lists(st.tuples(st.sampled_from(["Ann", "Bob", ""]), programs), min_size=4, max_size=6))
def test_any_program_gets_a_reply(site, turns):
    for speaker, program in turns:
        reply = site.conversation.run(program, speaker, text=program)
        assert reply.text
        assert reply.outcome != v1.OUTCOME_ERROR, program
    site.memory.graph.advance()
