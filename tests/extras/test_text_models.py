"""sentence-transformers and transformers, on real weights from the hub."""

import pytest

from tertulia.intentions.chat import Chat
from tertulia.mesh.embedder import Embedder, MiniLM
from tertulia_client import v1


async def test_sentence_transformers_finds_a_turn_by_its_meaning(start_mesh):
    mesh = await start_mesh(embedder={"model": "sentence-transformers/all-MiniLM-L6-v2"})
    texts = ["I adopted a puppy last week.", "I work at a bakery.", "I like opera."]
    theirs, ours = (mesh.registry.get(model).embed(texts) for model in (Embedder, MiniLM))
    assert (theirs * ours).sum(axis=1).min() > 0.97
    async with mesh.conversation() as conversation:
        for text in texts:
            await conversation.ask(text)
    found = await mesh.service(v1.KnowledgeService).recall(v1.RecallRequest(text="pet dogs"))
    assert found.turns[0].text == texts[0]


@pytest.mark.parametrize("model", ["HuggingFaceTB/SmolLM2-135M-Instruct", "google/flan-t5-small"])
async def test_open_chat_speaks_with_a_hub_model(start_mesh, monkeypatch, model):
    monkeypatch.setattr(Chat, "patience", 200)  # the first turn may have to download it
    mesh = await start_mesh(
        chat={"model": model, "max_tokens": 24},
        intentions={"chat": {"components": ["chat"], "active": True}},
    )
    async with mesh.conversation(output=v1.OUTPUT_UNPLAYED_SPEECH) as conversation:
        await conversation.send(text="Tell me a joke.")
        responses = [response async for response in conversation.settling()]
    [reply] = [response.answer.reply for response in responses if response.HasField("answer")]
    assert (reply.source, reply.ungrounded) == ("chat", True)
    assert any(map(str.isalpha, reply.text))
    assert any(response.speech.pcm for response in responses)
