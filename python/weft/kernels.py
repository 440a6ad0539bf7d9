"""Fused elementwise ops, and kernels of your own in WGSL."""

import functools
import operator
from collections.abc import Callable, Mapping, Sequence
from typing import ParamSpec, TypeVar

import numpy as np

from ._core import Tensor
from ._core import programs as _native
from ._dtype import DTypeLike
from .errors import ArgumentError

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")


def compile(function: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
    """Fuses the function's elementwise ops and casts into one kernel, and their gradients too.

    The function still runs on every call, so it may capture tensors, branch and use any op.
    """

    @functools.wraps(function)
    def fused(*args: _Arguments.args, **keywords: _Arguments.kwargs) -> _Result:
        results: list[_Result] = []
        _native.fuse(lambda: results.append(function(*args, **keywords)))
        return results.pop()

    return fused


def _as_list(results: Tensor | Sequence[_Result]) -> Sequence[Tensor | _Result]:
    return [results] if isinstance(results, Tensor) else results


class CustomKernel:
    """WGSL with an entry point `main`, which knows its tensors by the names given here.

    `cpu(*inputs, **parameters, **defines)` gives the outputs for tensors on the CPU.
    `gradient(*output_gradients, *outputs, *inputs, **parameters, **defines)` gives a gradient, or
    None, for each input. `files` holds further text to #include, by name.
    """

    def __init__(
        self,
        name: str,
        source: str,
        inputs: Sequence[str],
        outputs: Sequence[str],
        *,
        files: Mapping[str, str] | None = None,
        vectorized: bool = False,
        cpu: Callable[..., Tensor | Sequence[Tensor]] | None = None,
        gradient: Callable[..., Tensor | Sequence[Tensor | None]] | None = None,
    ) -> None:
        def on_cpu(tensors: Sequence[Tensor | None], call: _native.Call) -> Sequence[Tensor]:
            assert cpu is not None
            return _as_list(cpu(*tensors, **call.parameters, **call.defines))

        def backward(
            tensors: Sequence[Tensor | None],
            results: Sequence[Tensor],
            gradients: Sequence[Tensor],
            call: _native.Call,
        ) -> Sequence[Tensor | None]:
            assert gradient is not None
            settings = {**call.parameters, **call.defines}
            return _as_list(gradient(*gradients, *results, *tensors, **settings))

        self.name = name
        self._output_count = len(outputs)
        forms = on_cpu if cpu else None, backward if gradient else None
        self._kernel = _native.Kernel(
            name, source, inputs, outputs, files or {}, vectorized, *forms
        )

    def __call__(
        self,
        *inputs: Tensor | None,
        grid: int | Sequence[int],
        outputs: Sequence[tuple[Sequence[int], DTypeLike]] | None = None,
        parameters: Mapping[str, float] | None = None,
        defines: Mapping[str, int | str] | None = None,
        fill: float | None = None,
        device: str | None = None,
    ) -> tuple[Tensor, ...]:
        """Runs a grid of workgroups, and returns the outputs.

        Each has a shape and a dtype: by default the first input's. It starts out as `fill`.
        """
        call = _native.Call()
        sizes = [*grid] if isinstance(grid, Sequence) else [grid]
        if not 1 <= len(sizes) <= 3:
            raise ArgumentError(f"[{self.name}] a grid has one to three sizes, not {len(sizes)}")
        call.grid = [*sizes, 1, 1][:3]
        call.parameters = {name: _number(value) for name, value in (parameters or {}).items()}
        call.defines = {
            name: value if isinstance(value, str) else int(operator.index(value))
            for name, value in (defines or {}).items()
        }
        if outputs is None:
            if not inputs or inputs[0] is None:
                raise ArgumentError(f"[{self.name}] a call without a first input needs `outputs`")
            outputs = [(inputs[0].shape, inputs[0].dtype)] * self._output_count
        for shape, dtype in outputs:
            call.add_output(shape, dtype, fill)
        if device is not None:
            call.run_on(device)
        return tuple(self._kernel.run(inputs, call))


def _number(value: float) -> float:
    return int(value) if isinstance(value, int | np.integer) else float(value)
