"""Products other than matmul, with NumPy's arguments."""

import string
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from ._beside import as_tensors
from ._core import Tensor, layout
from ._dtype import DTypeLike
from ._shape import Sizes, TensorLike
from .errors import ArgumentError

__all__ = [
    "cross",
    "dot",
    "einsum",
    "einsum_path",
    "inner",
    "khatri_rao",
    "kron",
    "multi_dot",
    "outer",
    "semiring_matmul",
    "tensordot",
    "vdot",
    "vecdot",
]

Optimize: TypeAlias = bool | str | Sequence[Any]

# In the order of the library's enums.
_SEMIRINGS = ("min_plus", "max_plus", "max_min", "min_max", "or_and", "plus_max")
_SEARCHES = (True, "optimal", "greedy", False)

_LETTERS = dict(enumerate(string.ascii_uppercase + string.ascii_lowercase))


def dot(a: TensorLike, b: TensorLike) -> Tensor:
    """Sums over a's last axis and b's second to last, or only, axis."""
    return layout.dot(*as_tensors(a, b))


def vdot(a: TensorLike, b: TensorLike) -> Tensor:
    """The sum of conj(a) * b over all elements."""
    return layout.vdot(*as_tensors(a, b))


def inner(a: TensorLike, b: TensorLike) -> Tensor:
    return layout.inner(*as_tensors(a, b))


def outer(a: TensorLike, b: TensorLike) -> Tensor:
    return layout.outer(*as_tensors(a, b))


def kron(a: TensorLike, b: TensorLike) -> Tensor:
    return layout.kron(*as_tensors(a, b))


def khatri_rao(a: TensorLike, b: TensorLike) -> Tensor:
    """The Kronecker product of each column of a with that column of b."""
    return layout.khatri_rao(*as_tensors(a, b))


def vecdot(x1: TensorLike, x2: TensorLike, axis: int = -1) -> Tensor:
    """The sum of conj(x1) * x2 along an axis."""
    left, right = as_tensors(x1, x2)
    return layout.vecdot(left, right, axis)


def cross(
    a: TensorLike,
    b: TensorLike,
    axisa: int = -1,
    axisb: int = -1,
    axisc: int = -1,
    axis: int | None = None,
) -> Tensor:
    """Of vectors of 3. `axis` stands for all three others."""
    if axis is not None:
        axisa = axisb = axisc = axis
    u, v = as_tensors(a, b)
    product = layout.cross(layout.moveaxis(u, axisa, -1), layout.moveaxis(v, axisb, -1), -1)
    return layout.moveaxis(product, -1, axisc)


def tensordot(a: TensorLike, b: TensorLike, axes: int | Sequence[Sizes] = 2) -> Tensor:
    """Sums over a's last and b's first `axes` axes, or over two lists of axes."""
    left, right = as_tensors(a, b)
    if isinstance(axes, int | np.integer):
        return layout.tensordot(left, right, int(axes))
    a_axes, b_axes = axes
    return layout.tensordot_along(left, right, a_axes, b_axes)


def multi_dot(arrays: Sequence[TensorLike]) -> Tensor:
    """A chain of matrices, multiplied in the cheapest order."""
    return layout.multi_dot(as_tensors(*arrays))


def semiring_matmul(a: TensorLike, b: TensorLike, semiring: str = "min_plus") -> Tensor:
    """matmul in min_plus, max_plus, max_min, min_max, or_and or plus_max: addition first."""
    name = semiring.replace("-", "_")
    if name not in _SEMIRINGS:
        raise ArgumentError(f"[semiring_matmul] {semiring!r} is not one of {', '.join(_SEMIRINGS)}")
    left, right = as_tensors(a, b)
    return layout.semiring_matmul(left, right, _SEMIRINGS.index(name))


def _equation(arguments: Sequence[Any]) -> tuple[str, Sequence[Any]]:
    """Also reads the form in which each operand is followed by a list of numbers."""
    if arguments and isinstance(arguments[0], str):
        return arguments[0], arguments[1:]
    paired = len(arguments) // 2 * 2
    try:
        spelled = [
            "".join("..." if label is ... else _LETTERS[label] for label in labels)
            for labels in (*arguments[1:paired:2], *arguments[paired:])
        ]
    except (KeyError, TypeError):
        raise ArgumentError("[einsum] labels must be a string, or lists of 0 to 51") from None
    inputs = ",".join(spelled[: paired // 2])
    return "->".join([inputs, *spelled[paired // 2 :]]), arguments[:paired:2]


def _search(optimize: Optimize) -> tuple[int, list[list[int]]]:
    if isinstance(optimize, list | tuple) and optimize:
        steps = optimize[1:] if isinstance(optimize[0], str) else optimize
        if all(isinstance(step, list | tuple) for step in steps):
            return 0, [list(step) for step in steps]
    if optimize not in _SEARCHES:
        raise ArgumentError(f"[einsum] {optimize!r} is not a bool, 'optimal', 'greedy' or a path")
    return _SEARCHES.index(optimize), []


def einsum(*arguments: Any, optimize: Optimize = True, dtype: DTypeLike | None = None) -> Tensor:
    """einsum("ij,jk->ik", a, b). By default the order is optimal for few operands, else greedy.

    `optimize` may also be "optimal", "greedy", False for left to right, or einsum_path's list.
    """
    equation, operands = _equation(arguments)
    tensors = [x if dtype is None else x.astype(dtype) for x in as_tensors(*operands)]
    return layout.einsum(equation, tensors, *_search(optimize))


def einsum_path(*arguments: Any, optimize: Optimize = True) -> tuple[list[Any], str]:
    """The order that einsum would take, and a report of its cost."""
    equation, operands = _equation(arguments)
    shapes = [x.shape if isinstance(x, Tensor) else np.shape(x) for x in operands]
    plan = layout.einsum_path(equation, shapes, *_search(optimize))
    path = [tuple(step) for step in plan["path"]]
    report = [
        f"Equation: {equation}",
        f"Multiplications: {plan['multiplications']:.4g} ({plan['naive']:.4g} in one loop)",
        f"Largest result: {plan['largest']:.4g} elements",
        *(f"{step}  {text}" for step, text in zip(path, plan["steps"], strict=True)),
    ]
    return ["einsum_path", *path], "\n".join(report)
