"""Automatic differentiation."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import overload

from ._core import Tensor
from ._core import autograd as _native

is_grad_enabled = _native.is_grad_enabled
jacobian = _native.jacobian
hvp = _native.hvp


@contextmanager
def enable_grad(enabled: bool = True) -> Iterator[None]:
    """Switches recording on or off for this thread, in a `with` block or as a decorator."""
    scope = _native.GradScope()
    scope.enter(enabled)
    try:
        yield
    finally:
        scope.leave()


@contextmanager
def no_grad() -> Iterator[None]:
    with enable_grad(False):
        yield


@overload
def grad(
    output: Tensor,
    inputs: Tensor,
    gradient: Tensor | None = None,
    *,
    retain_graph: bool = False,
    create_graph: bool = False,
) -> Tensor: ...
@overload
def grad(
    output: Tensor,
    inputs: Sequence[Tensor],
    gradient: Tensor | None = None,
    *,
    retain_graph: bool = False,
    create_graph: bool = False,
) -> list[Tensor]: ...
def grad(
    output: Tensor,
    inputs: Tensor | Sequence[Tensor],
    gradient: Tensor | None = None,
    *,
    retain_graph: bool = False,
    create_graph: bool = False,
) -> Tensor | list[Tensor]:
    """The gradient of `output` for an input, or for each of several. It leaves `.grad` alone."""
    listed = [inputs] if isinstance(inputs, Tensor) else inputs
    found = _native.gradients(output, listed, gradient, retain_graph, create_graph)
    return found[0] if isinstance(inputs, Tensor) else found


def jvp(
    f: Callable[..., Tensor], inputs: Sequence[Tensor], tangents: Sequence[Tensor]
) -> tuple[Tensor, Tensor]:
    """f(*inputs), and its derivative along the tangents."""
    return _native.jvp(lambda arguments: f(*arguments), inputs, tangents)


def checkpoint(f: Callable[..., Tensor], *inputs: Tensor) -> Tensor:
    """f(*inputs), keeping nothing for the backward pass, which calls f again."""
    return _native.checkpoint(lambda arguments: f(*arguments), inputs)


def custom_gradient(
    forward: Callable[..., Tensor],
    backward: Callable[..., Tensor | Sequence[Tensor | None]],
) -> Callable[..., Tensor]:
    """`forward(*inputs)` with a derivative of your own.

    `backward(gradient, output, *inputs)` returns a gradient, or None, for each input.
    """

    def rule(inputs: Sequence[Tensor], output: Tensor, gradient: Tensor) -> Sequence[Tensor | None]:
        found = backward(gradient, output, *inputs)
        return [found] if isinstance(found, Tensor) else found

    return lambda *inputs: _native.custom(lambda detached: forward(*detached), rule, inputs)
