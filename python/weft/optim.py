"""Optimizers, with the formulas of their namesakes in torch.optim, and learning-rate schedules."""

from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, TypeAlias, TypedDict

from ._core import Tensor
from ._core import optim as _native
from .nn.module import Module, Named

if TYPE_CHECKING:
    from typing_extensions import Unpack

Optimizer: TypeAlias = _native.Optimizer
Schedule: TypeAlias = _native.Schedule
cosine = _native.cosine
warmup = _native.warmup

Parameters: TypeAlias = Module | Mapping[str, Tensor] | Iterable[Tensor | tuple[str, Tensor]]
Filter: TypeAlias = Callable[[str, Tensor], bool]


class Options(TypedDict, total=False):
    """The keywords that every optimizer takes."""

    weight_decay: float
    decays: Filter  # default: parameters with two axes or more
    clip_norm: float
    mixed_precision: bool


def _named(parameters: Parameters) -> Named:
    if isinstance(parameters, Module):
        return parameters.named_parameters()
    if isinstance(parameters, Mapping):
        return list(parameters.items())
    if isinstance(parameters, Tensor):
        raise TypeError("[optimizer] it takes a module or a list of tensors, not one tensor")
    return [(str(i), x) if isinstance(x, Tensor) else x for i, x in enumerate(parameters)]


def _options(lr: float | Schedule, options: Options) -> _native.Options:
    return _native.Options(lr if isinstance(lr, Schedule) else Schedule(lr), **options)


class SGD(_native.SGD):
    def __init__(
        self,
        parameters: Parameters,
        lr: float | Schedule = 1e-3,
        momentum: float = 0,
        nesterov: bool = False,
        **options: "Unpack[Options]",
    ) -> None:
        super().__init__(_named(parameters), _options(lr, options), momentum, nesterov)


class Adam(_native.Adam):
    def __init__(
        self,
        parameters: Parameters,
        lr: float | Schedule = 1e-3,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        **options: "Unpack[Options]",
    ) -> None:
        super().__init__(_named(parameters), _options(lr, options), *betas, eps)


class AdamW(_native.AdamW):
    def __init__(
        self,
        parameters: Parameters,
        lr: float | Schedule = 1e-3,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        **options: "Unpack[Options]",
    ) -> None:
        super().__init__(_named(parameters), _options(lr, options), *betas, eps)


class Muon(_native.Muon):
    """Orthogonalised momentum for the matrices that `is_hidden` picks, and AdamW for the rest."""

    def __init__(
        self,
        parameters: Parameters,
        lr: float | Schedule = 1e-3,
        momentum: float = 0.95,
        is_hidden: Filter | None = None,
        **options: "Unpack[Options]",
    ) -> None:
        super().__init__(_named(parameters), _options(lr, options), momentum, is_hidden)
