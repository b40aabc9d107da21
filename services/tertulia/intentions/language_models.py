"""The language models that open chat can use. Each streams its answer to a list of messages."""

import asyncio
import json
import threading
from collections.abc import AsyncIterator
from typing import Any, Protocol

from grpc import StatusCode
from pydantic import PositiveInt, SecretStr

from tertulia.mesh.config import Section
from tertulia.mesh.registry import Registry
from tertulia_client.rpc import Fault, invalid

Message = dict[str, str]  # a role and its content
TIMEOUT_SECONDS = 20


class ChatSettings(Section):
    url: str = ""  # of an OpenAI-compatible API, such as http://localhost:11434/v1
    api_key: SecretStr = SecretStr("")
    model: str = ""  # the endpoint's name for it; without a url, a hub model or a folder
    max_tokens: PositiveInt = 80


class LanguageModel(Protocol):
    def stream(self, messages: list[Message]) -> AsyncIterator[str]: ...


def language_model(registry: Registry) -> LanguageModel:
    settings = registry.config.section("chat", ChatSettings)
    if not settings.model:
        raise invalid(f"{registry.config.origin}: open chat needs chat.model")
    return Endpoint(settings) if settings.url else HubModel(settings)


class Endpoint:
    def __init__(self, settings: ChatSettings) -> None:
        import httpx

        self._settings = settings
        self._trusted = httpx.create_ssl_context()  # too slow to make for every turn

    async def stream(self, messages: list[Message]) -> AsyncIterator[str]:
        import httpx

        settings = self._settings
        key = settings.api_key.get_secret_value()
        body = {"model": settings.model, "messages": messages, "max_tokens": settings.max_tokens}
        async with (
            httpx.AsyncClient(timeout=TIMEOUT_SECONDS, verify=self._trusted) as client,
            client.stream(
                "POST",
                f"{settings.url.rstrip('/')}/chat/completions",
                json=body | {"stream": True},
                headers={"Authorization": f"Bearer {key}"} if key else {},
            ) as response,
        ):
            response.raise_for_status()
            async for line in response.aiter_lines():
                field, _, data = line.partition(":")
                if field == "data" and data.strip() != "[DONE]":
                    for choice in json.loads(data).get("choices", ()):
                        yield choice["delta"].get("content") or ""


class HubModel:
    """An instruction-tuned model, or an encoder-decoder such as Blenderbot, in this process."""

    def __init__(self, settings: ChatSettings) -> None:
        try:
            import transformers
        except ImportError:
            message = "open chat without chat.url needs the transformers extra"
            raise Fault(StatusCode.FAILED_PRECONDITION, message) from None
        self._transformers: Any = transformers
        self._max_tokens = settings.max_tokens
        self._answers_only = transformers.AutoConfig.from_pretrained(
            settings.model
        ).is_encoder_decoder
        kind = "AutoModelForSeq2SeqLM" if self._answers_only else "AutoModelForCausalLM"
        self._model = getattr(transformers, kind).from_pretrained(settings.model, dtype="float32")
        self._tokenizer = transformers.AutoTokenizer.from_pretrained(
            settings.model, truncation_side="left"
        )

    async def stream(self, messages: list[Message]) -> AsyncIterator[str]:
        pieces = self._transformers.AsyncTextIteratorStreamer(
            self._tokenizer, skip_prompt=True, skip_special_tokens=True
        )
        abandoned = threading.Event()
        # Someone is waiting, so not on the idle thread; and too long a job for those of speech.
        generating = asyncio.ensure_future(
            asyncio.to_thread(self._generate, messages, pieces, abandoned)
        )
        try:
            async for piece in pieces:
                yield piece
            await generating
        finally:
            abandoned.set()
            generating.cancel()

    def _generate(self, messages: list[Message], pieces: Any, abandoned: threading.Event) -> None:
        try:
            self._model.generate(
                **self._prompt(messages),
                max_new_tokens=self._max_tokens,
                num_beams=1,
                streamer=pieces,
                stopping_criteria=[lambda *_, **__: abandoned.is_set()],
            )
        except Exception:
            pieces.end()
            raise

    def _prompt(self, messages: list[Message]) -> Any:
        if self._answers_only:  # such a model has no place for instructions or facts
            said = "  ".join(each["content"] for each in messages if each["role"] != "system")
            return self._tokenizer(said, truncation=True, return_tensors="pt")
        return self._tokenizer.apply_chat_template(
            messages, add_generation_prompt=True, return_dict=True, return_tensors="pt"
        )
