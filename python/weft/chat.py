"""Conversations."""

from collections.abc import Iterator
from dataclasses import dataclass

from ._core.generate import ChatSession


@dataclass(frozen=True)
class Reply:
    content: str
    reasoning: str  # the <think> block that opened it, if any
    tokens: list[int]
    finish_reason: str


class Chat:
    """Made by Model.chat(). It keeps the KV cache between turns, and drops the oldest for room."""

    def __init__(self, session: ChatSession) -> None:
        self._session = session

    def stream(self, message: str) -> Iterator[str]:
        """The reply's content, piece by piece. Closing the iterator ends the reply where it is."""
        self._session.send(message)
        try:
            while not self._session.done():
                if piece := self._session.step():
                    yield piece
        finally:
            if not self._session.done():
                self._session.stop()

    def ask(self, message: str) -> Reply:
        for _ in self.stream(message):
            pass
        return self.reply

    @property
    def reply(self) -> Reply:
        """The last one, so far."""
        return Reply(**self._session.reply())

    @property
    def messages(self) -> list[dict[str, str]]:
        return [{"role": role, "content": content} for role, content in self._session.messages()]

    def clear(self) -> None:
        """Forgets all but the system prompt."""
        self._session.clear()
