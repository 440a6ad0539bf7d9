"""Sparse matrices on either device, under scipy.sparse's names."""

from . import csgraph, linalg
from ._array import issparse, isspmatrix, sparray
from ._construct import diags, diags_array, eye, eye_array, identity, tril, triu
from ._formats import coo_array, coo_matrix, csc_array, csc_matrix, csr_array, csr_matrix, spmatrix
from ._two_four import TwoFourMatrix, compress_2_4, prune_2_4
