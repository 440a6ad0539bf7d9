"""The ops of neural networks, beside PyTorch's."""

import numpy as np
import torch
import torch.nn.functional as T
import weft
from weft.nn import functional as F

from ..case import CUBES_OR_EMPTY, ONE, SAME_PAIRS, Case

IMAGES, SIGNALS = [[(2, 3, 9, 7)]], [[(2, 3, 11)]]
VECTOR = [[(67,)]]
GATES = {
    "glu": torch.sigmoid,
    "reglu": T.relu,
    "geglu": lambda x: T.gelu(x, approximate="tanh"),
    "geglu_erf": T.gelu,
    "geglu_quick": lambda x: x * torch.sigmoid(1.702 * x),
    "swiglu": T.silu,
}
LIKE_TORCH = "relu silu sigmoid softplus leaky_relu elu"


def like_torch(name, shapes, call=lambda f, *xs: f(*xs), oracle=None, nan=False):
    ours, theirs = getattr(F, name), getattr(T, name, None)
    oracle = oracle or (lambda *xs: call(theirs, *xs))
    return Case(
        f"nn.functional.{name}",
        lambda *xs: call(ours, *xs),
        oracle,
        shapes,
        gradient=True,
        torch=True,
        nan=nan,
    )


def gated(name, activation):
    return like_torch(name, [[(3, 5), (5,)]], oracle=lambda gate, value: activation(gate) * value)


def labels(x, classes):
    ids = np.arange(np.prod(x.shape[:-1])).reshape(tuple(x.shape[:-1])) * 5 % classes
    return torch.tensor(ids) if isinstance(x, torch.Tensor) else weft.tensor(ids, dtype="i32")


def squashed(x):
    return 0.98 * x * x / (1.1 + 1.0 * x * x) + 0.01


def torch_attention(q, k, v):
    q, k, v = (x.transpose(1, 2) for x in (q, k, v))
    return T.scaled_dot_product_attention(q, k, v, is_causal=True, enable_gqa=True).transpose(1, 2)


def torch_rope(x):
    half = x.shape[-1] // 2
    turns = 100.0 ** (-torch.arange(half, dtype=x.dtype) / half) / (2 * np.pi)
    # Weft keeps a frequency in 2⁻³² of a turn, so that angles are exact at any position.
    angles = torch.arange(x.shape[1])[:, None, None] * (turns * 2**32).round() * (2 * np.pi / 2**32)
    turned = torch.complex(x[..., :half], x[..., half:]) * torch.exp(1j * angles)
    return torch.cat([turned.real, turned.imag], -1)


def torch_delta(x, h, beta, v):
    k = h / (h.square().sum(-1, keepdim=True) + 1e-10).sqrt()
    return x + beta[:, None, None] * k[..., None] * (v[:, None] - k[:, None] @ x)


CASES = [
    *(like_torch(name, ONE, nan=True) for name in LIKE_TORCH.split()),
    like_torch("gelu", ONE),  # PyTorch's gives NaN at infinity
    like_torch("gelu_tanh", ONE, oracle=lambda x: T.gelu(x, approximate="tanh")),
    like_torch("swiglu", [[(3, 10)]], oracle=lambda x: T.silu(x[:, :5]) * x[:, 5:]),
    like_torch("glu", [[(3, 10)]]),
    like_torch("glu", [[(4, 5)]], lambda f, x: f(x, 0)),
    *(gated(name, activation) for name, activation in GATES.items()),
    like_torch("gelu_quick", VECTOR, oracle=GATES["geglu_quick"]),
    *(like_torch(name, VECTOR, lambda f, x: f(x * 3)) for name in ("hardsigmoid", "hardswish")),
    like_torch("step", VECTOR, oracle=lambda x: T.relu(x).sign()),
    like_torch("softmax", CUBES_OR_EMPTY, lambda f, x: f(x, 1)),
    like_torch("log_softmax", CUBES_OR_EMPTY, lambda f, x: f(x, -1)),
    like_torch("linear", [[(2, 5, 33), (7, 33), (7,)], [(0, 3), (2, 3)]]),
    like_torch("embedding", [[(6, 5)]], lambda f, x: f(labels(x, 4), x)),
    like_torch(
        "layer_norm", [[(5, 33), (33,), (33,)]], oracle=lambda x, *w: T.layer_norm(x, [33], *w)
    ),
    like_torch("rms_norm", [[(5, 33), (33,)]], oracle=lambda x, w: T.rms_norm(x, [33], w, 1e-6)),
    like_torch("dropout", ONE, lambda f, x: f(x, 0.0)),
    like_torch("cross_entropy", [[(9, 67)]], lambda f, x: f(x, labels(x, 67), reduction="sum")),
    like_torch("mse_loss", SAME_PAIRS[4:]),
    like_torch("binary_cross_entropy", SAME_PAIRS[4:], lambda f, x, y: f(squashed(x), squashed(y))),
    like_torch(
        "binary_cross_entropy_with_logits", SAME_PAIRS, lambda f, *xs: f(*xs, reduction="none")
    ),
    like_torch("conv1d", [[(2, 4, 11), (6, 2, 3), (6,)]], lambda f, *xs: f(*xs, 2, 1, 2, 2)),
    like_torch(
        "conv2d", [[(2, 3, 9, 7), (4, 3, 3, 2)]], lambda f, *xs: f(*xs, stride=(2, 1), padding=1)
    ),
    *(like_torch(f"{kind}_pool1d", SIGNALS, lambda f, x: f(x, 3, 2, 1)) for kind in ("max", "avg")),
    *(like_torch(f"{kind}_pool2d", IMAGES, lambda f, x: f(x, (3, 2))) for kind in ("max", "avg")),
    like_torch(
        "attention",
        [[(2, 5, 4, 8), (2, 5, 2, 8), (2, 5, 2, 8)]],
        lambda f, *xs: f(*xs, causal=True),
        torch_attention,
    ),
    like_torch("rope", [[(2, 5, 3, 8)]], lambda f, x: f(x, weft.arange(5), base=100), torch_rope),
    like_torch("delta_update", [[(3, 9, 2), (3, 9), (3,), (3, 2)]], oracle=torch_delta),
]
