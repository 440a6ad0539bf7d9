"""Solvers, preconditioners and eigensolvers, under scipy.sparse.linalg's names."""

from ._direct import *
from ._eigen import ArpackNoConvergence, arnoldi, eigs, eigsh, lanczos, svds
from ._iterative import SolverInfo, bicgstab, cg, cgs, gmres, jacobi, lgmres, minres, qmr
from ._norm import norm
from ._operator import LinearOperator, aslinearoperator
from ._preconditioners import *
