"""Every op beside its oracle. cases/ holds the rows, a file to a family, and check.py runs one."""

import importlib
import os
import pkgutil

from . import cases

# WEFT_OP_FAMILIES=fft,special loads those files alone.
NAMES = os.environ.get("WEFT_OP_FAMILIES", "").replace(",", " ").split() or [
    family.name for family in pkgutil.iter_modules(cases.__path__)
]
FAMILIES = {name: importlib.import_module(f"{cases.__name__}.{name}") for name in NAMES}
CASES = [case for family in FAMILIES.values() for case in family.CASES]
# Bound functions that a row does not suit. A family names those that it tests in another way.
NOT_OPS = {name for family in FAMILIES.values() for name in getattr(family, "NOT_OPS", ())}
