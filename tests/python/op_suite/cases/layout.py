"""Creation, views and copies."""

import numpy as np
import weft

from ..case import CUBES, CUBES_OR_EMPTY, ONE, SAME_PAIRS, Case, expression, like_numpy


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
    expression("Tensor.flatten", lambda x: x.flatten(), ONE),
    expression("Tensor.astype", lambda x: (x * 8).astype(np.int16), ONE, nan=False),
    expression("Tensor.reshape", lambda x: x.T.transpose(1, 0, 2).reshape(-1, 1), CUBES),
]
NOT_OPS = {
    *("empty", "zeros", "ones", "full", "arange", "shares_memory"),
    *("devices", "synchronize", "memory_in_use", "set_max_memory"),
    *("set_cpu_threads", "cpu_threads"),
    *("random.normal", "random.uniform", "random.seed"),
}
