"""Solvers, preconditioners and eigensolvers, under scipy.sparse.linalg's names."""
