"""Whole training runs, as `weft train` makes them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from ._core import train as _native
from .distributed import Communicator
from .errors import ArgumentError
from .files import PathLike


@dataclass(frozen=True)
class RunSummary:
    status: str
    steps: int
    train_loss: float | None
    val_loss: float | None
    best_val_loss: float | None
    tokens_per_second: float


def _as_text(settings: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in settings.items():
        if isinstance(value, Mapping):
            yield from _as_text(value, f"{key}.")
        elif value is not None:
            for each in value if isinstance(value, list | tuple) else [value]:
                text = str(each).lower() if isinstance(each, bool) else str(each)
                yield prefix + key.rstrip("_"), text


class _Closed:
    """What stays readable of a run."""

    def __init__(self, run: _native.TrainingRun) -> None:
        self.summary = run.summary().copy
        self.history = run.history().copy

    def step(self) -> None:
        raise ArgumentError("[train] the run is closed")


class TrainingRun:
    """A run in the folder `out`, which it holds until it is closed.

    Further keywords are the settings of `weft train`, with `from_` for "from". They override those
    of the `config` file. With `ranks`, every one of them makes the same calls.
    """

    def __init__(
        self,
        *,
        device: str = "auto",
        config: PathLike | None = None,
        resume: bool = False,
        stop_after: int | None = None,
        ranks: Communicator | None = None,
        **settings: Any,
    ) -> None:
        texts = list(_as_text(settings))
        ranks = ranks or Communicator()
        device = ranks.device_name(device)
        self._run: _native.TrainingRun | _Closed
        self._run = _native.TrainingRun(texts, config, device, resume, stop_after, ranks)

    @property
    def done(self) -> bool:
        return self.summary.status != "running"

    @property
    def summary(self) -> RunSummary:
        return RunSummary(**self._run.summary())

    @property
    def history(self) -> list[dict[str, Any]]:
        """A row for each step. Until the run is done, it may be a few steps behind."""
        return self._run.history()

    def step(self) -> None:
        self._run.step()

    def close(self) -> None:
        """Saves a run that is not done, so that it can resume, and lets go of the folder."""
        if not isinstance(self._run, _Closed):
            try:
                self._run.pause()
            finally:
                self._run = _Closed(self._run)

    def __enter__(self) -> "TrainingRun":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def train(**arguments: Any) -> RunSummary:
    """Runs a TrainingRun to its end. Ctrl-C saves it, and then raises KeyboardInterrupt."""
    with TrainingRun(**arguments) as run:
        while not run.done:
            run.step()
        return run.summary
