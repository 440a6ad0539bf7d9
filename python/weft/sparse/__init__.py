"""Sparse matrices on either device, under scipy.sparse's names."""

from . import linalg
