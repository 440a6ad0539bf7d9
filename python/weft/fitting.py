"""A training loop for a module that is written in Python, over data that fits in memory."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ._convert import asarray
from ._core import Tensor
from ._core import train as _native
from .nn.module import Module
from .optim import Optimizer

_Score = tuple[float, float | None]


@dataclass(frozen=True)
class Epoch:
    number: int  # from 1
    loss: float
    accuracy: float | None  # where the outputs are scores of the targets' classes
    val_loss: float | None
    val_accuracy: float | None
    learning_rate: float
    seconds: float


def _examples(inputs: Any, targets: Any) -> tuple[Tensor, Tensor]:
    return asarray(inputs), asarray(targets)


def fit(
    model: Module,
    optimizer: Optimizer,
    loss: Callable[[Tensor, Tensor], Tensor],
    inputs: Any,
    targets: Any,
    *,
    epochs: int = 1,
    batch_size: int = 32,
    shuffle: bool = True,
    seed: int = 0,
    drop_last: bool = False,
    validation: tuple[Any, Any] | None = None,
    validation_split: float = 0,
    on_epoch: Callable[[Epoch], bool | None] | None = None,
) -> list[Epoch]:
    """Takes one step for each batch. It ends early if `on_epoch` returns False, or at a loss that
    is not finite.

    A GPU captures the step and replays it without Python, so the model must repeat its ops.
    """
    history: list[Epoch] = []
    modes = [(module, module.training) for module in model.modules()]

    def forward(batch: Tensor, training: bool) -> Tensor:
        outputs: Tensor = model.train(training)(batch)
        return outputs

    def proceeds(training: _Score, held_out: _Score | None, rate: float, seconds: float) -> bool:
        val_loss, val_accuracy = held_out or (None, None)
        history.append(Epoch(len(history) + 1, *training, val_loss, val_accuracy, rate, seconds))
        return on_epoch is None or on_epoch(history[-1]) is not False

    network = _native.Network(next((x.device for x in model.parameters()), "cpu"), forward)
    held_out = None if validation is None else _examples(*validation)
    settings = (validation_split, epochs, batch_size, shuffle, seed, drop_last)
    try:
        network.fit(optimizer, loss, _examples(inputs, targets), held_out, *settings, proceeds)
    finally:
        for module, training in modes:
            module._set_mode(training)
    return history
