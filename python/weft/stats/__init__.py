"""Statistics under SciPy's names."""

from ._describe import *
