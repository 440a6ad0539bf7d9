"""The base of layers and models."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, TypeVar

from .. import _core
from .._core import Tensor
from ..autograd import no_grad
from ..files import PathLike, load_safetensors, save_safetensors

Self = TypeVar("Self", bound="Module")
Named = list[tuple[str, Tensor]]


class Parameter(Tensor):
    """A tensor that its module trains."""

    def __init__(self, data: Tensor) -> None:
        super().__init__(data if data.is_leaf else data.detach())
        self.requires_grad = True


class Buffer(Tensor):
    """A tensor that its module saves and moves, but does not train."""

    def __init__(self, data: Tensor) -> None:
        super().__init__(data.detach())


def _is_trainable(value: object) -> bool:
    return isinstance(value, Tensor) and value.requires_grad and value.is_leaf


def _flattened(members: Iterable[tuple[Any, Any]], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in members:
        if isinstance(value, dict):
            yield from _flattened(value.items(), f"{prefix}{name}.")
        elif isinstance(value, list | tuple):
            yield from _flattened(enumerate(value), f"{prefix}{name}.")
        elif isinstance(value, Tensor | Module):
            yield f"{prefix}{name}", value


class Module:
    """Subclass it, keep layers and tensors as attributes, and write forward().

    Lists, tuples and dicts of them count too. A shared tensor is listed once, under its first name.
    """

    training = True

    def __setattr__(self, name: str, value: Any) -> None:
        if type(value) is Tensor and _is_trainable(value):
            value = Parameter(value)  # so that it is still known for one while it is frozen
        super().__setattr__(name, value)

    def forward(self, *args: Any, **kwargs: Any) -> Any:
        raise NotImplementedError(f"{type(self).__name__} has no forward()")

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.forward(*args, **kwargs)

    def _members(self) -> Iterator[tuple[str, Any]]:
        return _flattened(vars(self).items())

    def _own_parameters(self) -> Named:
        members = self._members()
        return [(name, x) for name, x in members if isinstance(x, Parameter) or _is_trainable(x)]

    def _own_buffers(self) -> Named:
        return [(name, x) for name, x in self._members() if isinstance(x, Buffer)]

    def _set_mode(self, training: bool) -> None:
        self.training = training

    def _tree(self, prefix: str, seen: set[int]) -> Iterator[tuple[str, "Module"]]:
        seen.add(id(self))
        yield prefix, self
        for name, member in self._members():
            if isinstance(member, Module) and id(member) not in seen:
                yield from member._tree(f"{prefix}{name}.", seen)

    def _collect(self, own: str) -> Named:
        found: dict[int, tuple[str, Tensor]] = {}
        for prefix, module in self._tree("", set()):
            for name, x in getattr(module, own)():
                found.setdefault(x._identity, (prefix + name, x))
        return list(found.values())

    def modules(self) -> list["Module"]:
        """This module and all below it."""
        return [module for _, module in self._tree("", set())]

    def named_parameters(self) -> Named:
        return self._collect("_own_parameters")

    def named_buffers(self) -> Named:
        return self._collect("_own_buffers")

    def parameters(self) -> list[Tensor]:
        return [x for _, x in self.named_parameters()]

    def parameter_count(self) -> int:
        return sum(x.size for x in self.parameters())

    def train(self: Self, training: bool = True) -> Self:
        for module in self.modules():
            module._set_mode(training)
        return self

    def eval(self: Self) -> Self:
        return self.train(False)

    def freeze(self: Self) -> Self:
        for x in self.parameters():
            x.requires_grad = False
        return self

    def unfreeze(self: Self) -> Self:
        """Quantized parameters stay frozen."""
        for x in self.parameters():
            x.requires_grad = x.dtype.startswith(("f", "bf"))
        return self

    def to(self: Self, device: str) -> Self:
        """Moves all parameters and buffers. Do so before making an optimizer."""
        # Copies come first, so that running out of memory leaves the module where it was.
        with no_grad():
            moves = [(x, x.to(device)) for x in self.state_dict().values()]
        for x, moved in moves:
            if moved.device != x.device:
                _core.autograd.set_data(x, moved)
        return self

    def state_dict(self) -> dict[str, Tensor]:
        """The parameters and buffers themselves, not copies."""
        return dict(self.named_parameters() + self.named_buffers())

    def load_state_dict(self, state: Mapping[str, Tensor]) -> None:
        """Copies the values in. A missing, extra or misshapen tensor raises, changing nothing."""
        _core.layers.restore(list(self.state_dict().items()), list(state.items()))

    def save_state(self, path: PathLike) -> None:
        save_safetensors(path, self.state_dict(), {"format": "pt"})

    def load_state(self, path: PathLike) -> None:
        self.load_state_dict(load_safetensors(path))


class NativeModule(Module):
    """A module whose tensors belong to one of the library's."""

    def __init__(self, native: _core.Module) -> None:
        self._module = native
        self.training = native.is_training()

    def _own_parameters(self) -> Named:
        return self._module.parameters() + super()._own_parameters()

    def _own_buffers(self) -> Named:
        return self._module.buffers() + super()._own_buffers()

    def _set_mode(self, training: bool) -> None:
        super()._set_mode(training)
        self._module.train(training)
