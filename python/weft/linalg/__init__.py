"""Dense linear algebra, under NumPy's names, and SciPy's for what NumPy lacks."""

from ..errors import LinAlgError as LinAlgError
from ._factors import *
from ._host import *
from ._norms import *
from ._products import *
from ._solvers import *
