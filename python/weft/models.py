"""Language models: loading, generation, scoring and adapters."""

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from . import _core
from ._convert import asarray
from ._core import Tensor
from ._core.generate import ChatSession, TextGenerator
from ._dtype import DTypeLike
from .chat import Chat
from .errors import ArgumentError
from .files import PathLike
from .generation import Generation, Settings, Token, config_json
from .nn.module import NativeModule
from .text import ChatTemplate, Ids, Tokenizer, id_list

if TYPE_CHECKING:
    from typing_extensions import Unpack

_UNTIL_THE_CONTEXT_IS_FULL = 2**62


@dataclass(frozen=True)
class Evaluation:
    loss: float
    perplexity: float
    tokens: int


def _tokens_of(generator: TextGenerator) -> Iterator[Token]:
    while not generator.done():
        yield Token(**generator.step())


class Model(NativeModule):
    """Made by load_model() or create_model(). Calling it on ids (B, T) gives logits (B, T, V)."""

    def __init__(
        self, native: _core.models.Transformer, files: _core.models.Files | None = None
    ) -> None:
        super().__init__(native)
        self._model = native
        self._files = files
        self._tokenizer: Tokenizer | None = None
        self.architecture = native.architecture()
        self.context_length = native.context_length()
        self.vocab_size = native.vocab_size()

    @property
    def device(self) -> str:
        return self._model.device()

    def _find_tokenizer(self) -> Tokenizer | None:
        if not self._tokenizer and self._files and _core.text.Tokenizer.present_in(self._files):
            self._tokenizer = Tokenizer(_core.text.Tokenizer.load(self._files))
        return self._tokenizer

    @property
    def tokenizer(self) -> Tokenizer:
        """The model's own, unless you assign another."""
        if tokenizer := self._find_tokenizer():
            return tokenizer
        raise ArgumentError("[model] it has no tokenizer: give token ids, or set model.tokenizer")

    @tokenizer.setter
    def tokenizer(self, tokenizer: Tokenizer) -> None:
        self._tokenizer = tokenizer

    def chat_template(self) -> ChatTemplate:
        if self._files is None:
            raise ArgumentError("[chat] a new model has no chat template, so pass one")
        native = _core.text.ChatTemplate.load(self._files, self.tokenizer._native)
        return ChatTemplate(native, self.tokenizer)

    def forward(self, ids: Any, mask: Tensor | None = None) -> Tensor:
        return self._model.logits(asarray(ids), mask)

    def loss(self, ids: Any, targets: Any) -> Tensor:
        """The mean cross-entropy over targets (B, T) that are not negative."""
        return self._model.loss(asarray(ids), asarray(targets))

    def _start(self, prompt: str | Ids, settings: Settings) -> TextGenerator:
        ids = self.tokenizer.encode(prompt, add_bos=True) if isinstance(prompt, str) else prompt
        tokenizer = self._find_tokenizer()
        native = tokenizer._native if tokenizer else None
        return TextGenerator(self._model, id_list(ids), config_json(settings), native)

    def stream(self, prompt: str | Ids, **settings: "Unpack[Settings]") -> Iterator[Token]:
        """The new tokens, each as soon as it is picked."""
        return _tokens_of(self._start(prompt, settings))

    def generate(self, prompt: str | Ids, **settings: "Unpack[Settings]") -> Generation:
        generator = self._start(prompt, settings)
        steps = list(_tokens_of(generator))
        return Generation(**generator.result(), steps=steps)

    def chat(
        self,
        system: str | None = None,
        *,
        template: ChatTemplate | None = None,
        variables: Mapping[str, Any] | None = None,
        **settings: "Unpack[Settings]",
    ) -> Chat:
        """A new conversation. `variables` go to the template."""
        settings.setdefault("max_tokens", _UNTIL_THE_CONTEXT_IS_FULL)
        layout = (template or self.chat_template())._native
        config, extras = config_json(settings), json.dumps(dict(variables or {}))
        return Chat(ChatSession(self._model, layout, system, config, extras))

    def evaluate(
        self, text: str | Ids, *, context: int | None = None, max_windows: int | None = None
    ) -> Evaluation:
        """The loss over consecutive windows, as `weft eval` gives it."""
        ids = self.tokenizer.encode(text) if isinstance(text, str) else id_list(text)
        return Evaluation(**self._model.evaluate(ids, context, max_windows))

    def save(self, folder: PathLike) -> None:
        """Writes the model and its tokenizer as a folder that transformers also loads."""
        self._model.save(folder)
        if tokenizer := self._find_tokenizer():
            tokenizer.save(folder)

    def add_adapter(
        self,
        rank: int = 8,
        *,
        alpha: float | None = None,
        dropout: float = 0,
        targets: Sequence[str] = (),
        seed: int = 0,
    ) -> None:
        """Freezes the model, and gives it a new LoRA adapter to train."""
        self._model.add_adapter(rank, alpha, dropout, targets, seed)

    def load_adapter(self, folder: PathLike, *, trainable: bool = False) -> None:
        self._model.load_adapter(folder, trainable)

    def save_adapter(self, folder: PathLike, base: PathLike) -> None:
        """Writes a PEFT folder. `base` is the name that loads the model without the adapter."""
        self._model.save_adapter(folder, os.fspath(base))

    def merge_adapter(self) -> None:
        self._model.merge_adapter()


def load_model(model: PathLike, device: str = "cpu", dtype: DTypeLike | None = None) -> Model:
    """From a folder, a GGUF file or a hub name, frozen and in eval mode. Training needs f32."""
    files = _core.models.Files.open(model, True)
    return Model(_core.models.load(files, device, dtype), files)


def create_model(
    architecture: str,
    *,
    vocab_size: int,
    context: int,
    width: int,
    layers: int,
    heads: int,
    device: str = "cpu",
    seed: int = 0,
    **settings: str | float,
) -> Model:
    """A new model in f32, ready to train. Further keywords are the architecture's own settings."""
    texts = {key: v if isinstance(v, str) else json.dumps(v) for key, v in settings.items()}
    sizes = _core.models.Sizes(vocab_size, context, width, layers, heads, texts)
    return Model(_core.models.create(architecture, sizes, device, seed))
