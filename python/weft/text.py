"""Tokenizers and chat templates."""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeAlias

from ._core import Tensor
from ._core import text as _native
from ._core.models import Files
from .files import PathLike

Ids: TypeAlias = Sequence[int] | Tensor
Messages: TypeAlias = Iterable[Mapping[str, Any]]


def id_list(ids: Ids) -> list[int]:
    return ids.tolist() if hasattr(ids, "tolist") else list(ids)


class Tokenizer:
    """Made by load_tokenizer() or train_tokenizer(). It is safe to share among threads."""

    def __init__(self, native: _native.Tokenizer) -> None:
        self._native = native
        self.vocab_size = native.vocab_size()
        self.bos_id = native.bos()
        self.eos_id = native.eos()

    def encode(self, text: str, *, special_tokens: bool = True, add_bos: bool = False) -> list[int]:
        """Without `special_tokens`, a special token's text is read as ordinary text."""
        return self._native.encode(text, special_tokens, add_bos)

    def decode(self, ids: Ids, *, special_tokens: bool = True) -> str:
        """Bytes that are not UTF-8 become U+FFFD."""
        return self._native.decode(id_list(ids), special_tokens).decode(errors="replace")

    def save(self, folder: PathLike) -> None:
        self._native.save(folder)


def load_tokenizer(model: PathLike) -> Tokenizer:
    """From a folder, a GGUF file or a hub name. It downloads no weights but a GGUF file's."""
    return Tokenizer(_native.Tokenizer.load(Files.open(model, False)))


def train_tokenizer(documents: str | Iterable[str], vocab_size: int | None = None) -> Tokenizer:
    """Byte-level BPE of that size or, without a size, one token for each character."""
    trainer = (
        _native.Trainer.characters() if vocab_size is None else _native.Trainer.bpe(vocab_size)
    )
    for document in [documents] if isinstance(documents, str) else documents:
        trainer.add_document(document)
    return Tokenizer(trainer.finish())


def _message_tuples(messages: Messages) -> list[tuple[str, str, str]]:
    tuples = []
    for message in map(dict, messages):
        role, content = message.pop("role"), message.pop("content", "")
        tuples.append((role, content, json.dumps(message) if message else ""))
    return tuples


class ChatTemplate:
    """Lays out messages of "role" and "content". Further keywords are the template's variables."""

    def __init__(self, source: str | _native.ChatTemplate, tokenizer: Tokenizer) -> None:
        self._native = (
            _native.ChatTemplate(source, tokenizer._native) if isinstance(source, str) else source
        )

    def render(
        self, messages: Messages, *, generation_prompt: bool = True, **variables: Any
    ) -> str:
        return self._native.render(
            _message_tuples(messages), generation_prompt, json.dumps(variables)
        )

    def encode(
        self, messages: Messages, *, generation_prompt: bool = True, **variables: Any
    ) -> list[int]:
        """A special token's text inside a message stays ordinary text."""
        return self._native.encode(
            _message_tuples(messages), generation_prompt, json.dumps(variables)
        )
