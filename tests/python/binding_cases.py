"""Every bound op beside its oracle. A new op adds a row to CASES."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
import torch.nn.functional as T
import weft
from weft.nn import functional as F

ANY = [(), (0,), (3, 0, 2), (1,), (67,), (5, 33), (2, 3, 257)]
ONE = [[shape] for shape in ANY]
PAIRS = [[s, s] for s in ANY] + [[(4, 1, 5), (3, 1)], [(), (7,)], [(0, 1), (3,)]]
TRIPLES = [[s, s, s] for s in ANY] + [[(4, 1, 5), (3, 1), ()]]
CUBES = [[(2, 3, 257)], [(1, 1, 1)], [(5, 7, 3)]]
CUBES_OR_EMPTY = [*CUBES, [(0, 3, 2)]]
PRODUCTS = [
    [(5, 33), (33, 7)],
    [(2, 1, 3, 4), (5, 4, 2)],
    [(9,), (9,)],
    [(3, 9), (9,)],
    [(0, 3), (3, 2)],
    [(2, 0), (0, 3)],
]
IMAGES, SIGNALS = [[(2, 3, 9, 7)]], [[(2, 3, 11)]]


@dataclass
class Case:
    name: str  # of the bound function, then perhaps a variant after a space
    ours: Callable
    oracle: Callable
    shapes: list  # each entry holds one shape for each argument
    library: str = "numpy"  # of the oracle. PyTorch's checks the gradients too
    nan: bool = True  # whether arguments may hold NaN and infinities
    gpu: bool = False  # each costs a shader or more


def numpy_case(name, shapes, call=lambda f, *xs: f(*xs), **options):
    """For a function that has NumPy's name and arguments."""
    ours, oracle = (getattr(module, name.split()[0]) for module in (weft, np))
    return Case(name, lambda *xs: call(ours, *xs), lambda *xs: call(oracle, *xs), shapes, **options)


def torch_case(name, shapes, call=lambda f, *xs: f(*xs), oracle=None, nan=False, **options):
    function = name.split()[0]
    ours = getattr(F, function, None) or getattr(weft, function)
    theirs = getattr(T, function, None) or getattr(torch, function, None)
    oracle = oracle or (lambda *xs: call(theirs, *xs))
    return Case(name, lambda *xs: call(ours, *xs), oracle, shapes, "torch", nan, **options)


def expression(name, function, shapes, **options):
    """For operators and methods, which read the same on a tensor and on an array."""
    return Case(name, function, function, shapes, **options)


def labels(x, classes):
    ids = np.arange(np.prod(x.shape[:-1])).reshape(tuple(x.shape[:-1])) * 5 % classes
    return torch.tensor(ids) if isinstance(x, torch.Tensor) else weft.tensor(ids)


def squashed(x):
    return x * x / (1.1 + x * x) + 0.01


def torch_attention(q, k, v):
    q, k, v = (x.transpose(1, 2) for x in (q, k, v))
    return T.scaled_dot_product_attention(q, k, v, is_causal=True, enable_gqa=True).transpose(1, 2)


def torch_rope(x):
    half = x.shape[-1] // 2
    angles = torch.arange(x.shape[1])[:, None, None] * 100.0 ** (-torch.arange(half) / half)
    turned = torch.complex(x[..., :half], x[..., half:]) * torch.exp(1j * angles)
    return torch.cat([turned.real, turned.imag], -1)


def torch_delta(x, h, beta, v):
    k = h / (h.square().sum(-1, keepdim=True) + 1e-10).sqrt()
    return x + beta[:, None, None] * k[..., None] * (v[:, None] - k[:, None] @ x)


def copied(copyto, x, y):
    copyto(destination := x.copy(), y)
    return destination


UNARY = "negative abs absolute square floor sqrt exp log sin cos tanh isfinite copy"
BINARY = "add subtract multiply divide power maximum minimum"
COMPARISONS = "equal not_equal less less_equal greater greater_equal"
REDUCTIONS = "sum mean var max min argmax argmin"
LIKE_TORCH = "sign relu silu sigmoid softplus leaky_relu elu erf"

CASES = [
    *(numpy_case(name, ONE, gpu=name == "exp") for name in UNARY.split()),
    *(numpy_case(name, PAIRS, gpu=name == "add") for name in f"{BINARY} {COMPARISONS}".split()),
    *(numpy_case(f"{name} all", CUBES) for name in REDUCTIONS.split()),
    *(
        numpy_case(f"{name} axis", CUBES_OR_EMPTY, lambda f, x: f(x, 1, keepdims=True))
        for name in REDUCTIONS.split()
    ),
    numpy_case("sum axes", CUBES_OR_EMPTY, lambda f, x: f(x, axis=(0, -1)), gpu=True),
    numpy_case("var ddof", CUBES[::2], lambda f, x: f(x, axis=-1, ddof=1)),
    numpy_case("zeros_like", ONE),
    numpy_case("ones_like", ONE),
    numpy_case("full_like", ONE, lambda f, x: f(x, 2.5)),
    numpy_case("clip", ONE, lambda f, x: f(x, -0.5, 1)),
    numpy_case("clip below", ONE, lambda f, x: f(x, 0, None)),
    numpy_case("clip above", ONE, lambda f, x: f(x, None, 0)),
    numpy_case("where", TRIPLES, lambda f, c, x, y: f(c > 0, x, y)),
    numpy_case("matmul", PRODUCTS, nan=False, gpu=True),
    numpy_case("copyto", [[(3, 5), (5,)], [(0, 2), ()]], copied),
    numpy_case("reshape", CUBES, lambda f, x: f(x, (-1, x.shape[0]))),
    numpy_case("transpose", ONE),
    numpy_case("transpose axes", CUBES_OR_EMPTY, lambda f, x: f(x, (1, 2, 0))),
    numpy_case("swapaxes", CUBES_OR_EMPTY, lambda f, x: f(x, 0, -1)),
    numpy_case("squeeze", ONE),
    numpy_case("expand_dims", ONE, lambda f, x: f(x, -1)),
    numpy_case("broadcast_to", ONE, lambda f, x: f(x, (2, *x.shape))),
    numpy_case("ascontiguousarray", CUBES_OR_EMPTY),
    numpy_case("concatenate", [[(2, 3), (2, 5)], [(2, 0), (2, 1)]], lambda f, *xs: f(xs, 1)),
    numpy_case("stack", PAIRS[:7], lambda f, *xs: f(xs, axis=-1)),
    numpy_case("split parts", [[(6, 2)], [(0, 2)]], lambda f, x: f(x, 3)[1]),
    numpy_case("split indices", CUBES, lambda f, x: f(x, [1, -1], axis=2)[1]),
    numpy_case("pad", CUBES_OR_EMPTY, lambda f, x: f(x, (1, 2), constant_values=7)),
    Case("multiply_add", weft.multiply_add, lambda a, b, c: a * b + c, TRIPLES),
    Case("rsqrt", weft.rsqrt, lambda x: 1 / np.sqrt(x), ONE),
    expression("flatten", lambda x: x.flatten(), ONE),
    expression("astype", lambda x: (x * 9).astype(np.int16), ONE, nan=False),
    expression("operators", lambda x, y: -x + y * abs(x) - (+y) / (x * x + 1), PAIRS),
    expression("reflected", lambda x: 1 - x + 2 * x + 3 / x + 2**x + (np.float32(4) + x), ONE),
    expression("masks", lambda x, y: (x < y) & (x >= 0) | ~(y != y) ^ (x == y), PAIRS),
    expression("@", lambda x, y: x @ y, PRODUCTS, nan=False),
    expression("methods", lambda x: x.T.transpose(1, 0, 2).reshape(-1, 1).mean(axis=0), CUBES),
    *(torch_case(name, ONE, nan=True) for name in LIKE_TORCH.split()),
    torch_case("gelu", ONE),  # PyTorch's gives NaN at infinity
    torch_case("gelu_tanh", ONE, oracle=lambda x: T.gelu(x, approximate="tanh")),
    torch_case("swiglu", [[(3, 10)]], oracle=lambda x: T.silu(x[:, :5]) * x[:, 5:]),
    torch_case("softmax", CUBES_OR_EMPTY, lambda f, x: f(x, 1)),
    torch_case("log_softmax", CUBES_OR_EMPTY, lambda f, x: f(x, -1)),
    torch_case("logsumexp", CUBES_OR_EMPTY, lambda f, x: f(x, (1, 2))),
    torch_case("unfold", CUBES[::2], lambda f, x: f(x, 1, 2, 2), lambda x: x.unfold(1, 2, 2)),
    torch_case("linear", [[(2, 5, 33), (7, 33), (7,)], [(0, 3), (2, 3)]]),
    torch_case("embedding", [[(6, 5)]], lambda f, x: f(labels(x, 4), x)),
    torch_case(
        "layer_norm", [[(5, 33), (33,), (33,)]], oracle=lambda x, *w: T.layer_norm(x, [33], *w)
    ),
    torch_case("rms_norm", [[(5, 33), (33,)]], oracle=lambda x, w: T.rms_norm(x, [33], w, 1e-6)),
    torch_case("dropout", ONE, lambda f, x: f(x, 0.0)),
    torch_case("cross_entropy", [[(9, 67)]], lambda f, x: f(x, labels(x, 67), reduction="sum")),
    torch_case("mse_loss", PAIRS[4:7]),
    torch_case("binary_cross_entropy", PAIRS[4:7], lambda f, x, y: f(squashed(x), squashed(y))),
    torch_case(
        "binary_cross_entropy_with_logits", PAIRS[:7], lambda f, *xs: f(*xs, reduction="none")
    ),
    torch_case("conv1d", [[(2, 4, 11), (6, 2, 3), (6,)]], lambda f, *xs: f(*xs, 2, 1, 2, 2)),
    torch_case(
        "conv2d", [[(2, 3, 9, 7), (4, 3, 3, 2)]], lambda f, *xs: f(*xs, stride=(2, 1), padding=1)
    ),
    *(torch_case(f"{kind}_pool1d", SIGNALS, lambda f, x: f(x, 3, 2, 1)) for kind in ("max", "avg")),
    *(torch_case(f"{kind}_pool2d", IMAGES, lambda f, x: f(x, (3, 2))) for kind in ("max", "avg")),
    torch_case(
        "attention",
        [[(2, 5, 4, 8), (2, 5, 2, 8), (2, 5, 2, 8)]],
        lambda f, *xs: f(*xs, causal=True),
        torch_attention,
    ),
    torch_case("rope", [[(2, 5, 3, 8)]], lambda f, x: f(x, weft.arange(5), base=100), torch_rope),
    torch_case("delta_update", [[(3, 9, 2), (3, 9), (3,), (3, 2)]], oracle=torch_delta),
]

# Families of the extension, and then single functions, that the table does not suit.
NOT_OPS = {
    *("autograd", "dlpack", "files", "generate", "init", "layers", "layout", "models", "optim"),
    *("random", "text", "train"),
    *("empty", "zeros", "ones", "full", "arange", "shares_memory"),
    *(
        "devices",
        "synchronize",
        "memory_in_use",
        "set_max_memory",
        "set_cpu_threads",
        "cpu_threads",
    ),
}
