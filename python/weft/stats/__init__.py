"""Statistics under SciPy's names."""

from ..random import qmc
from ._describe import *
