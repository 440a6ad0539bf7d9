"""What the places of a sparse matrix's entries say, under scipy.sparse.csgraph's names."""

from typing import Any

from .._core import Tensor
from .._core import direct as core
from ..errors import ArgumentError
from ._operands import build


def structural_rank(graph: Any) -> int:
    """The highest rank that any values at the stored places give."""
    return core.structural_rank(build(graph))


def maximum_bipartite_matching(graph: Any, perm_type: str = "row") -> Tensor:
    """Each column's row ("row") or each row's column ("column"), or -1 where it has none."""
    if perm_type not in ("row", "column"):
        raise ArgumentError(f"[matching] perm_type is 'row' or 'column', not {perm_type!r}")
    matrix = build(graph)
    return core.maximum_matching(matrix.transpose() if perm_type == "row" else matrix)


def reverse_cuthill_mckee(graph: Any, symmetric_mode: bool = False) -> Tensor:
    """An order of the rows and columns that narrows the band of graph + graphᵀ."""
    return core.ordering(build(graph), core.Ordering.rcm)
