"""The settings and the results of generation."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypedDict


class Settings(TypedDict, total=False):
    """The keywords of generation, as `weft generate` has them."""

    max_tokens: int
    temperature: float | None
    top_k: int | None
    top_p: float | None
    min_p: float | None
    typical_p: float | None
    repetition_penalty: float
    seed: int | None
    stop: str | Sequence[str]
    end_ids: Sequence[int] | None
    context: int | None


_SAMPLING = ("temperature", "top_k", "top_p", "min_p", "typical_p")


def _plain(value: Any) -> Any:
    """NumPy's numbers and arrays, and any other sequence, as JSON knows them."""
    return value.tolist() if hasattr(value, "tolist") else list(value)


def config_json(settings: Settings) -> str:
    """Greedy, unless a sampling setting is given and the temperature is not 0."""
    if unknown := settings.keys() - Settings.__annotations__.keys():
        raise TypeError(f"[generate] '{min(unknown)}' is not a setting")
    config: dict[str, Any] = {key: value for key, value in settings.items() if value is not None}
    sampling = {key: config.pop(key) for key in _SAMPLING if key in config}
    if sampling and sampling.get("temperature") != 0:
        config["sampling"] = sampling
    if isinstance(config.get("stop"), str):
        config["stop"] = [config["stop"]]
    return json.dumps(config, allow_nan=False, default=_plain)


@dataclass(frozen=True)
class Token:
    text: str  # what is now certain, which may be nothing
    position: int
    token_id: int
    probability: float
    logit: float


@dataclass(frozen=True)
class Generation:
    text: str  # the prompt and the continuation; empty without a tokenizer
    prompt_len: int
    tokens: list[int]  # the prompt and the continuation
    finish_reason: str  # "length", "eos" or "stop"
    steps: list[Token]

    @property
    def continuation(self) -> str:
        return "".join(step.text for step in self.steps)
