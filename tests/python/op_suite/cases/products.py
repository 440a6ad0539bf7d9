"""Products of matrices and of tensors."""

from ..case import expression, like_numpy

PRODUCTS = [
    [(5, 33), (33, 7)],
    [(2, 1, 3, 4), (5, 4, 2)],
    [(9,), (9,)],
    [(3, 9), (9,)],
    [(0, 3), (3, 2)],
    [(2, 0), (0, 3)],
]

CASES = [
    like_numpy("matmul", PRODUCTS, nan=False, gradient=True),
    expression("matmul operator", lambda x, y: x @ y, PRODUCTS[:1], nan=False),
]
