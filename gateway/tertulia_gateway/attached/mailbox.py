"""What goes to one attached component: deliveries that outlive a cut, and questions that do not."""

import asyncio
import time
from collections import deque
from collections.abc import AsyncIterator
from itertools import count
from typing import Any

from tertulia.mesh import telemetry
from tertulia.mesh.events import new_id
from tertulia_client import v1

MAX_WAITING = 1024
MAX_UNACKNOWLEDGED = 256  # so that the rest waits here, where it is counted, and not in gRPC
MAX_ANSWER_PARTS = 256
SHUNNED_SECONDS = 10  # after which an answer that never came is forgiven


class Mailbox:
    def __init__(self, name: str) -> None:
        self.id = ""
        self.dropped = 0
        self.connected = False
        self.changed = asyncio.Event()
        self._labels = {"queue": name}
        self._sequences, self._question_ids = count(1), count(1)
        self._waiting: deque[v1.AttachResponse] = deque()
        self._unacknowledged: deque[v1.AttachResponse] = deque()
        self._deadlines: dict[int, float] = {}  # of the questions with no answer yet, oldest first
        self._answers: dict[int, asyncio.Queue[v1.QuestionAnswer]] = {}

    def deliver(self, **kind: Any) -> None:
        """Never waits."""
        self._post(sequence=next(self._sequences), **kind)

    async def ask(self, patience: float, **fields: Any) -> AsyncIterator[v1.QuestionAnswer]:
        """The answers as they come. None at all from a component that is away or behind."""
        if not self.connected or self._behind():
            return
        question = v1.Question(id=next(self._question_ids), **fields)
        self._deadlines[question.id] = time.monotonic() + patience
        self._answers[question.id] = answers = asyncio.Queue[v1.QuestionAnswer](MAX_ANSWER_PARTS)
        self._post(question=question)
        try:
            while True:
                async with asyncio.timeout(patience):
                    answer = await answers.get()
                yield answer
                if not answer.proposal.unfinished:
                    return
        except TimeoutError:
            return
        finally:
            del self._answers[question.id]

    def answered(self, answer: v1.QuestionAnswer) -> None:
        self._deadlines.pop(answer.question_id, None)
        if answers := self._answers.get(answer.question_id):
            if answers.full():
                telemetry.queue_drops.add(1, self._labels)
            else:
                answers.put_nowait(answer)

    def acknowledge(self, sequence: int) -> None:
        while self._unacknowledged and self._unacknowledged[0].sequence <= sequence:
            self._unacknowledged.popleft()
        self.changed.set()

    def take(self) -> v1.AttachResponse | None:
        if not self._waiting or len(self._unacknowledged) >= MAX_UNACKNOWLEDGED:
            return None
        response = self._waiting.popleft()
        response.dropped = self.dropped
        if response.sequence:
            self._unacknowledged.append(response)
        return response

    def connect(self, declaration: v1.Declaration) -> None:
        """Lines up what was not acknowledged, less the actions that may have been done."""
        self.disconnect()
        same_process = bool(self.id) and declaration.attachment_id == self.id
        self._waiting.extendleft(
            response
            for response in reversed(self._unacknowledged)
            if response.HasField("event")
            or (same_process and response.sequence > declaration.handled_sequence)
        )
        self._unacknowledged.clear()
        self.id = self.id if same_process else new_id()
        self.connected = True

    def disconnect(self) -> None:
        self.connected = False
        self._waiting = deque(response for response in self._waiting if response.sequence)
        for question_id in list(self._answers):  # so that no turn waits any longer
            self.answered(v1.QuestionAnswer(question_id=question_id))
        self._deadlines.clear()
        self.changed.set()
        self.changed = asyncio.Event()

    def _post(self, **fields: Any) -> None:
        if len(self._waiting) >= MAX_WAITING:
            events = (i for i, response in enumerate(self._waiting) if response.HasField("event"))
            del self._waiting[next(events, 0)]
            self.dropped += 1
            telemetry.queue_drops.add(1, self._labels)
        self._waiting.append(v1.AttachResponse(traceparent=telemetry.traceparent(), **fields))
        self.changed.set()

    def _behind(self) -> bool:
        now = time.monotonic()
        for question_id, deadline in list(self._deadlines.items()):
            if now - deadline < SHUNNED_SECONDS:
                return deadline < now
            del self._deadlines[question_id]
        return False
