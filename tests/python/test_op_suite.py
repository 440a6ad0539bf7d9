"""The rows of op_suite/cases, on both devices."""

import random

import pytest
import weft
from op_suite import CASES, FAMILIES, NOT_OPS, table
from op_suite.check import SIXTY_FOUR_BITS, check_everything

# Parts of the extension that hold no ops.
OTHER_FAMILIES = """autograd dlpack files generate indexing init layers layout models
    optim programs statistics text train""".split()

RUNS = [
    pytest.param(case, dtype, device, id=f"{name}-{case.name}-{dtype}-{device}")
    for name, family in FAMILIES.items()
    for case in family.CASES
    for dtype in case.dtypes.split()
    for device in ("cpu", "gpu")
    if device == "cpu" or dtype not in SIXTY_FOUR_BITS
]


@pytest.mark.parametrize("case, dtype, device", RUNS)
def test_op(case, dtype, device):
    check_everything(case, dtype, device)


def test_every_bound_op_has_a_row():
    bound = {
        name if family in ("ops", "functional") else f"{family.replace('_', '.')}.{name}"
        for family, module in vars(weft._core).items()
        if isinstance(module, type(weft)) and family not in OTHER_FAMILIES
        for name, value in vars(module).items()
        if not name.startswith("_") and not isinstance(value, type)
    }
    assert bound - {case.op.removeprefix("nn.functional.") for case in CASES} - NOT_OPS == set()


def test_the_table_in_the_docs_is_current():
    """All of its CPU marks. A GPU compiles a shader for nearly every cell, so it takes a sample."""
    published = table.published()
    assert set(published) == set(table.ROWS), "run scripts/test table"
    cells = [
        (op, dtype, row[i]) for op, row in published.items() for i, dtype in enumerate(table.DTYPES)
    ]
    assert not [
        cell for cell in cells if table.runs(*cell[:2], "cpu") == (cell[2] == table.REFUSED)
    ]
    for op, dtype, mark in random.Random(0).sample(cells, 100):
        assert table.mark(op, dtype) == mark, (op, dtype)
