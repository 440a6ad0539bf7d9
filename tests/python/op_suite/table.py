"""Writes docs/coverage.md by running each op's first row in every dtype on both devices.

Run `scripts/test table`.
"""

import os
import sys
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from weft.errors import ArgumentError, UnsupportedError

from . import FAMILIES
from .check import check, largest

PAGE = Path(__file__).resolve().parents[3] / "docs" / "coverage.md"
DTYPES = "bool u8 i8 u16 i16 u32 i32 u64 i64 f8_e4m3 f8_e5m2 f16 bf16 f32 f64 c64 c128".split()
BOTH, HOST, CPU, REFUSED, WRONG = "✓", "H", "C", "·", "✗"
INTRODUCTION = f"""# Ops by dtype and device

`scripts/test table` writes this page. It runs each op on arguments of each dtype, and compares
the result with NumPy's, SciPy's or PyTorch's. The result may have another dtype: the square root of
an integer is f32.

| Mark | The op |
|---|---|
| {BOTH} | Runs on the CPU and on a GPU |
| {HOST} | Takes tensors of either device, and computes on the host |
| {CPU} | Runs on the CPU. A GPU refuses it, or the 64-bit arithmetic of its check, with an error |
| {REFUSED} | Refuses the dtype with an error |
"""

# An op's first row stands for it. The complex family mostly adds to the rows of others.
ROWS = {}
for name in sorted(FAMILIES, key=lambda name: name == "complex"):
    for case in FAMILIES[name].CASES:
        if case.op != "operators":
            ROWS.setdefault(case.op, (name, case))


def runs(op, dtype, device):
    case = ROWS[op][1]
    try:
        check(case, largest(case), dtype, device)
    except (ArgumentError, UnsupportedError):
        return False
    return True


def mark(op, dtype):
    try:
        if not runs(op, dtype, "cpu"):
            return REFUSED
        return (HOST if ROWS[op][1].host else BOTH) if runs(op, dtype, "gpu") else CPU
    except Exception as error:
        print(f"{op}, {dtype}: {type(error).__name__}: {' '.join(str(error).split())[:300]}")
        return WRONG


def marks(op):
    return [mark(op, dtype) for dtype in DTYPES]


def page(marks_by_op):
    """Ops of a family that have the same marks share a line."""
    lines = [INTRODUCTION]
    for name, family in FAMILIES.items():
        groups = {}
        for op, row in marks_by_op.items():
            if ROWS[op][0] == name:
                groups.setdefault(" | ".join(row), []).append(f"`{op}`")
        if groups:
            lines += [f"## {family.__doc__.split('.')[0].split(',')[0]}\n"]
            lines += [f"| Ops | {' | '.join(DTYPES)} |", "|---" * (len(DTYPES) + 1) + "|"]
            lines += [f"| {' '.join(ops)} | {row} |" for row, ops in groups.items()] + [""]
    return "\n".join(lines)


def published():
    """Each op's marks, as the page has them."""
    lines = PAGE.read_text("utf-8").splitlines()
    rows = (line.strip("| ").split(" | ") for line in lines if line.startswith("| `"))
    return {op.strip("`"): row[1:] for row in rows for op in row[0].split()}


if __name__ == "__main__":
    with ProcessPoolExecutor(min(os.cpu_count(), 8), get_context("spawn")) as pool:
        found = dict(zip(ROWS, pool.map(marks, ROWS), strict=True))
    PAGE.write_text(page(found), "utf-8")
    sys.exit(any(WRONG in row for row in found.values()))
