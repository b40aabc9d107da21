"""Eliza, and open chat on a mock of an OpenAI-compatible endpoint."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tertulia.intentions import cues
from tertulia.intentions.eliza import respond
from tertulia_client import v1


@pytest.mark.parametrize(
    ("text", "reply"),
    [
        ("Well, I’m afraid of losing my job.", "What troubles you most about losing your job?"),
        ("I can't sleep", "What gets in the way when you try to sleep?"),
        ("I think you hate me", "What gives you the idea that I hate you?"),
        ("It rained.", "Say a little more about that."),
    ],
)
def test_eliza_turns_the_words_around(text, reply):
    assert respond(text, 0) == reply


@given(st.text(), st.integers(0, 9))
def test_eliza_always_has_a_reply(text, variation):
    assert respond(text, variation).endswith((".", "?"))


async def test_eliza_is_marked_and_stores_no_claims(start_mesh):
    mesh = await start_mesh(intentions={"eliza": {"components": ["eliza"], "active": True}})
    async with mesh.conversation() as conversation:
        reply = (await conversation.ask("I live in Quito.")).reply
    assert (reply.source, reply.ungrounded) == ("eliza", True)
    assert not any(event.assertion.claim.predicate for event in await mesh.events(conversation.id))


class Completions(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.prompts.append(self.rfile.read(int(self.headers["Content-Length"])).decode())
        self.send_response(self.server.status)
        self.end_headers()
        pieces = [None, "What a **fine", " day**", " it is. Shall", " we go out? We cou"]
        chunks = [{"choices": [{"delta": {"content": piece}}]} for piece in pieces]
        lines = [*map(json.dumps, [*chunks, {"choices": []}]), "[DONE]"]
        self.wfile.write("".join(f": alive\n\ndata: {line}\n\n" for line in lines).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def endpoint():
    with ThreadingHTTPServer(("127.0.0.1", 0), Completions) as server:
        server.prompts, server.status = [], 200
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


@pytest.fixture
async def chatty(start_mesh, endpoint):
    return await start_mesh(
        chat={"url": f"http://127.0.0.1:{endpoint.server_port}/v1", "model": "any"},
        intentions={"chat": {"components": ["chat"], "active": True}},
    )


async def test_open_chat_is_streamed_into_speech_in_whole_sentences(chatty):
    async with chatty.conversation(output=v1.OUTPUT_UNPLAYED_SPEECH) as conversation:
        await conversation.send(text="Tell me a joke.")
        responses = [response async for response in conversation.settling()]
    [reply] = [response.answer.reply for response in responses if response.HasField("answer")]
    assert (reply.text, reply.ungrounded) == ("What a fine day it is. Shall we go out?", True)
    assert sum(len(response.speech.pcm) for response in responses) > 80_000


async def test_open_chat_gets_only_facts_that_its_listener_may_hear(chatty, endpoint):
    async with chatty.conversation("Ann") as conversation:
        await conversation.ask("I live in Quito.")
        await conversation.ask("I work at Zorgon.")
        await conversation.ask(program=cues.KEEP_PRIVATE)
        for conversation.speaker in ("Ann", "Bob", ""):
            await conversation.ask("Tell me a joke for Ann.")
    heard = [("Quito" in prompt, "Zorgon" in prompt) for prompt in endpoint.prompts]
    assert heard == [(True, True), (True, False), (False, False)]


async def test_the_executor_answers_when_the_endpoint_fails(chatty, endpoint):
    endpoint.status = 500
    async with chatty.conversation() as conversation:
        assert (await conversation.ask("Tell me a joke.")).reply.source == "executor"
