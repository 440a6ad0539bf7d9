"""Tensor decompositions. Factors are free to change sign, so rows compare what they stand for."""

import numpy as np
from weft import decomposition as ours

from ..case import CUBES_OR_EMPTY, Case

SMALL = [[(4, 5, 3)]]
RANKS = (2, 3, 2)


def unfolded(x, mode):
    return np.moveaxis(x, mode, 0).reshape(x.shape[mode], np.delete(x.shape, mode).prod())


def leading(x, mode, rank):
    return np.linalg.svd(unfolded(x, mode))[0][:, :rank]


def projected(x, bases, skipped=None):
    for mode, u in enumerate(bases):
        if mode != skipped:
            x = np.moveaxis(np.tensordot(u @ u.conj().T, x, (1, mode)), 0, mode)
    return x


def tucker(x, sweeps):
    x = x * 1.0
    bases = [leading(x, mode, rank) for mode, rank in enumerate(RANKS)]
    for mode in [0, 1, 2] * sweeps:
        bases[mode] = leading(projected(x, bases, mode), mode, RANKS[mode])
    return projected(x, bases)


def cp_sweep(x):
    x = x * 1.0
    factors = [leading(x, mode, 2) for mode in range(3)]
    for mode in range(3):
        others = np.einsum("ir,jr->ijr", *factors[:mode], *factors[mode + 1 :]).reshape(-1, 2)
        factors[mode] = np.linalg.lstsq(others, unfolded(x, mode).T)[0].T
    return np.einsum("ir,jr,kr->ijk", *factors)


def train(x):
    u = leading(x * 1.0, 0, 2)
    rest = (u.conj().T @ unfolded(x, 0)).reshape(-1, x.shape[2])
    v = leading(rest, 0, 2)
    return (u @ (v @ v.conj().T @ rest).reshape(2, -1)).reshape(x.shape)


def fitted(name, function, oracle):
    # Singular vectors move by the rounding error over the gap between singular values.
    options = {"nan": False, "core": 3, "ulps": 2000, "dtypes": "f32 f64 c64"}
    return Case(f"decomposition.{name}", function, oracle, SMALL, **options)


def product(name, function, equation, shapes):
    def oracle(*xs):
        return np.einsum(equation, *xs)

    return Case(f"decomposition.{name}", function, oracle, [shapes], nan=False, gradient=True)


CASES = [
    Case(
        "decomposition.unfold",
        lambda x: ours.unfold(x, 1),
        lambda x: unfolded(x, 1),
        CUBES_OR_EMPTY,
    ),
    Case(
        "decomposition.fold",
        lambda x: ours.fold(x, -1, (2, 3, 5)),
        lambda x: x.T.reshape(2, 3, 5),
        [[(5, 6)]],
    ),
    product("mode_dot", lambda x, m: ours.mode_dot(x, m, 1), "ijk,mj->imk", [(2, 5, 3), (4, 5)]),
    product(
        "tucker_to_tensor",
        lambda core, *factors: ours.tucker_to_tensor((core, factors)),
        "abc,ia,jb,kc->ijk",
        [(2, 3, 2), (4, 2), (5, 3), (3, 2)],
    ),
    product(
        "cp_to_tensor",
        lambda weights, *factors: ours.cp_to_tensor((weights, factors)),
        "r,ir,jr,kr,lr->ijkl",
        [(3,), (2, 3), (5, 3), (2, 3), (4, 3)],
    ),
    product(
        "tt_to_tensor",
        lambda *cores: ours.tt_to_tensor(cores),
        "aib,bjc,ckd->ijk",
        [(1, 4, 2), (2, 5, 3), (3, 2, 1)],
    ),
    fitted("hosvd", lambda x: ours.hosvd(x, RANKS).to_tensor(), lambda x: tucker(x, 0)),
    fitted("tucker", lambda x: ours.tucker(x, RANKS, 2).to_tensor(), lambda x: tucker(x, 2)),
    fitted("cp", lambda x: ours.cp(x, 2, 1).to_tensor(), cp_sweep),
    fitted("tensor_train", lambda x: ours.tt_to_tensor(ours.tensor_train(x, 2)), train),
]
