"""Creation, views and copies."""

import numpy as np
import weft

from ..case import (
    CUBES,
    CUBES_OR_EMPTY,
    ONE,
    PAIRS,
    SAME_PAIRS,
    Case,
    expression,
    indices,
    like_numpy,
)

MATRICES = [[(5, 33)], [(7, 2)], [(1, 1)], [(0, 3)]]
STACKS = [*MATRICES, [(2, 4, 3)]]
VECTORS = [[(5,)], [(1,)], [(0,)]]
WIDTHS = [(0, 1), (7, 2), (2, 19)]  # some exceed their axes
PADDED = [[(2, 3, 5)], [(1, 1, 1)], [(3, 8, 33)]]


def linear(name, shapes, call=lambda f, *xs: f(*xs), **options):
    return like_numpy(name, shapes, call, gradient=True, **options)


def made(name, *arguments, **keywords):
    """For a function that takes no tensor. The row's argument gives the dtype and device."""
    return Case(
        name,
        lambda x: getattr(weft, name.split()[0])(
            *arguments, **keywords, dtype=x.dtype, device=x.device
        ),
        lambda x: getattr(np, name.split()[0])(*arguments, **keywords, dtype=x.dtype),
        [[()]],
        nan=False,
    )


def embedded(x):
    result = np.zeros((x.shape[-1] + 1, *x.shape[:-1], x.shape[-1] + 1), x.dtype)
    for i in range(x.shape[-1]):
        result[i + 1, ..., i] = x[..., i]
    return result


def copied(copyto, x, y):
    copyto(destination := x.copy(), y)
    return destination


CASES = [
    like_numpy("zeros_like", ONE),
    like_numpy("ones_like", ONE),
    like_numpy("full_like", ONE, lambda f, x: f(x, 2.5)),
    like_numpy("copyto", [[(3, 5), (5,)], [(0, 2), ()]], copied),
    like_numpy("reshape", CUBES, lambda f, x: f(x, (-1, x.shape[0]))),
    like_numpy("transpose", ONE),
    like_numpy("transpose axes", CUBES_OR_EMPTY, lambda f, x: f(x, (1, 2, 0))),
    like_numpy("swapaxes", CUBES_OR_EMPTY, lambda f, x: f(x, 0, -1)),
    like_numpy("squeeze", ONE),
    like_numpy("expand_dims", ONE, lambda f, x: f(x, -1)),
    like_numpy("broadcast_to", ONE, lambda f, x: f(x, (2, *x.shape))),
    like_numpy("ascontiguousarray", CUBES_OR_EMPTY),
    like_numpy("concatenate", [[(2, 3), (2, 5)], [(2, 0), (2, 1)]], lambda f, *xs: f(xs, 1)),
    like_numpy("stack", SAME_PAIRS, lambda f, *xs: f(xs, axis=-1)),
    like_numpy("split", [[(6, 2)], [(0, 2)]], lambda f, x: f(x, 3)),
    like_numpy("split indices", CUBES, lambda f, x: f(x, [1, -1], axis=2)),
    like_numpy("pad", CUBES_OR_EMPTY, lambda f, x: f(x, (1, 2), constant_values=7)),
    Case(
        "unfold",
        lambda x: weft.unfold(x, 1, 2, 2),
        lambda x: np.lib.stride_tricks.sliding_window_view(x, 2, 1)[:, ::2],
        CUBES[::2],
        gradient=True,
    ),
    made("eye", 5, 33, 2),
    made("eye below", 4, 2, -3),
    made("identity", 3),
    made("tri", 7, 5, -1),
    made("linspace", 0, 20, 7),
    made("linspace open", 3, -1, 1025, endpoint=False),
    made("logspace", 0, 1.9, 9),
    made("full", (2, 3), 5),
    linear("linspace arrays", PAIRS, lambda f, x, y: f(x, y, 4, axis=-1), nan=False),
    linear("logspace arrays", PAIRS[-3:], lambda f, x, y: f(x, y, 3, base=2), nan=False),
    Case(
        "one_hot",
        lambda x, ids: weft.one_hot(ids, 5, x.dtype),
        lambda x, ids: np.eye(5, dtype=x.dtype)[ids],
        [[(), shape] for [shape] in ONE],
        (lambda normal, rng: normal, indices(5)),
    ),
    linear("array", SAME_PAIRS[-3:], lambda f, x, y: f([[x, y]], ndmin=4)),
    linear("meshgrid", [[(3,), (5,), (2,)], [(0,), (2,), ()]]),
    linear("meshgrid ij", [[(3,), (5,)]], lambda f, *xs: f(*xs, indexing="ij", sparse=True)),
    like_numpy("squeeze axes", [[(1, 3, 1, 1)]], lambda f, x: f(x, (-1, 0))),
    like_numpy("expand_dims axes", ONE, lambda f, x: f(x, (-1, 0))),
    linear("ravel", ONE),
    linear("moveaxis", CUBES_OR_EMPTY, lambda f, x: f(x, (0, -1), (-1, 1))),
    *(like_numpy(f"atleast_{rank}d", ONE) for rank in (1, 2, 3)),
    Case("atleast_nd", lambda x: weft.atleast_nd(x, 4), lambda x: np.array(x, ndmin=4), ONE),
    linear("broadcast_arrays", PAIRS),
    linear("concat", PAIRS, lambda f, *xs: f(xs, axis=None)),
    Case("cat", lambda *xs: weft.cat(xs), lambda *xs: np.concatenate(xs), SAME_PAIRS[1:]),
    *(
        linear(name, SAME_PAIRS, lambda f, *xs: f(xs))
        for name in ("hstack", "vstack", "dstack", "column_stack")
    ),
    linear("array_split", CUBES_OR_EMPTY, lambda f, x: f(x, 4, axis=-1)),
    like_numpy("hsplit", [[(2, 6)], [(6,)]], lambda f, x: f(x, 3)),
    like_numpy("vsplit", [[(6, 2)]], lambda f, x: f(x, [1, 9])),
    Case("chunk", lambda x: x.chunk(4, 1), lambda x: np.split(x, [2, 4], 1), [[(2, 5)]]),
    linear("unstack", CUBES_OR_EMPTY, lambda f, x: f(x, axis=1)),
    linear("flip", ONE, dtypes="f32 u8 i64"),
    linear("flip middle", CUBES_OR_EMPTY, lambda f, x: f(x, 1)),
    like_numpy("flipud", [*MATRICES, [(40, 24)]]),
    like_numpy("fliplr", [*MATRICES, [(40, 24)]]),
    linear("roll", ONE, lambda f, x: f(x, -70)),
    linear("roll axes", CUBES_OR_EMPTY, lambda f, x: f(x, (1, -2, 4), (0, 2, -1))),
    *(
        linear(f"rot90 {turns}", STACKS, lambda f, x, k=turns: f(x, k, (-1, 0)))
        for turns in (1, 2, -1, 4)
    ),
    linear("repeat", ONE, lambda f, x: f(x, 3)),
    linear("repeat axis", CUBES_OR_EMPTY, lambda f, x: f(x, 2, axis=1)),
    like_numpy("repeat never", CUBES, lambda f, x: f(x, 0, axis=-1)),
    linear("repeat counts", [[(2, 5, 3)], [(0, 5)]], lambda f, x: f(x, [0, 3, 1, 0, 2], axis=1)),
    expression("Tensor.repeat", lambda x: x.repeat([2]), ONE),
    *(
        Case(
            f"{name} {k}",
            lambda x, name=name, k=k: getattr(weft, name)(len(x), k, x.shape[1], device=x.device),
            lambda x, name=name, k=k: getattr(np, name)(len(x), k, x.shape[1]),
            MATRICES,
        )
        for name in ("triu_indices", "tril_indices")
        for k in (1, -3)
    ),
    linear("tile", ONE, lambda f, x: f(x, (2, 3))),
    linear("tile many", [[(2, 1, 3, 2, 2)]], lambda f, x: f(x, (2, 1, 2, 3, 2, 2))),
    *(
        linear(f"pad {mode}", PADDED, lambda f, x, mode=mode: f(x, WIDTHS, mode))
        for mode in ("edge", "reflect", "symmetric", "wrap")
    ),
    linear("pad values", MATRICES, lambda f, x: f(x, 2, constant_values=((1, 2), (3, 4)))),
    linear("diff", CUBES_OR_EMPTY, lambda f, x: f(x, 2)),
    linear("diff joined", CUBES, lambda f, x: f(x, axis=1, prepend=0, append=x)),
    linear("diag", [*MATRICES, *VECTORS], lambda f, x: f(x, -1)),
    linear("diagflat", [[(2, 3)], [()]], lambda f, x: f(x, 2)),
    linear("diagonal", STACKS, lambda f, x: f(x, 2, -1, 0)),
    Case("diag_embed", lambda x: weft.diag_embed(x, -1, 0, -1), embedded, STACKS, gradient=True),
    linear("trace", STACKS, lambda f, x: f(x, 1)),
    like_numpy("linalg.diagonal", STACKS, lambda f, x: f(x, offset=1)),
    like_numpy("linalg.trace", STACKS),
    linear("triu", [*STACKS, *VECTORS], lambda f, x: f(x, 1)),
    linear("tril", [*STACKS, *VECTORS], lambda f, x: f(x, -2)),
    expression("Tensor.flatten", lambda x: x.flatten(), ONE),
    expression("Tensor.astype", lambda x: (x * 8).astype(np.int16), ONE, nan=False),
    expression("Tensor.reshape", lambda x: x.T.transpose(1, 0, 2).reshape(-1, 1), CUBES),
]
NOT_OPS = {
    *("astype", "flatten"),  # their rows call the methods
    *("empty", "zeros", "ones", "arange", "shares_memory"),
    *("devices", "synchronize", "memory_in_use", "set_max_memory"),
    *("set_cpu_threads", "cpu_threads"),
}
