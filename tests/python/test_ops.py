"""The values and gradients of the op table in tests/ops/cases.cpp, against PyTorch in f64."""

import math
import os
import subprocess

import pytest
import torch
import torch.nn.functional as F
from conftest import Weft
from safetensors.torch import load_file

TARGETS = torch.tensor([[1, 4, -1], [0, 1, 3]])
KEY_MASK = torch.tensor([[1, 1, 0, 1], [0, 0, 1, 1]]).bool()


def positive(x):
    return x.square() + 0.5


def layer_norm(x, gain=None, bias=None):
    return F.layer_norm(x, x.shape[-1:], gain, bias)


def gelu_tanh(x):
    return F.gelu(x, approximate="tanh")


def fused_linear(activation, norm=layer_norm):
    return lambda x, w, b, gain, shift, r: activation(F.linear(norm(x, gain, shift), w, b)) + r


def block(x, up, down, gain):
    return x + F.linear(F.gelu(F.linear(layer_norm(x, gain), up)), down)


def delta_update(state, h, beta, value):
    k = (h / (h.square().sum(-1, True) + 1e-10).sqrt())[..., None]
    beta = beta[:, None, None]
    return (torch.eye(5) - beta * k @ k.mT) @ state + beta * k @ value[:, None]


def delta_controls(x, gain, gate, gate_bias, value, value_bias):
    beta = 2 * F.linear(F.rms_norm(x, (5,), gain, 1e-5), gate, gate_bias).sigmoid()
    return torch.cat([beta, 4 * F.linear(x, value, value_bias).sigmoid()], -1)


def short_conv(x, weight):
    y = F.conv1d(F.pad(x.flatten(2).mT, (2, 0)), weight.flatten(0, 1), groups=3)
    return y.mT.unflatten(2, (3, 2))


def gate(x, activation=F.silu):
    first, second = x.chunk(2, -1)
    return activation(first) * second


def rope(first, second):
    """Turns the pairs of these columns, in two of the heads, as complex numbers."""
    turns = torch.tensor([[0, 1, 2], [5, 3, 99]]).double()[..., None, None] / torch.tensor([8, 16])

    def turn(x):
        pairs = torch.complex(x[..., :2, first], x[..., :2, second])
        pairs = 1.5 * pairs * torch.exp(2j * math.pi * turns)
        y = x.clone()
        y[..., :2, first], y[..., :2, second] = pairs.real, pairs.imag
        return y

    return turn


def causal(q, k):
    return torch.ones(q.shape[1], k.shape[1]).tril(k.shape[1] - q.shape[1]).bool()


def attention(q, k, v, mask=None, scale=None):
    q, k, v = (x.transpose(1, 2) for x in (q, k, v))
    y = F.scaled_dot_product_attention(q, k, v, mask, scale=scale, enable_gqa=True)
    return y.transpose(1, 2)


def attention_weights(q, k):
    scores = torch.einsum("bthd,bshd->bhts", q, k.repeat_interleave(2, 2)) / 2
    return scores.masked_fill(~causal(q, k), -math.inf).softmax(-1)


def cross_entropy(reduction):
    return lambda x: F.cross_entropy(x.mT, TARGETS, ignore_index=-1, reduction=reduction)


def head(reduction):
    loss = cross_entropy(reduction)
    return lambda x, w, b, gain, shift: loss(F.linear(layer_norm(x, gain, shift), w, b))


SAME_NAME = [
    *("negative", "abs", "sign", "square", "floor", "exp", "sin", "cos", "tanh", "erf"),
    *("sigmoid", "relu", "add", "subtract", "multiply", "maximum", "minimum"),
    *("sum", "mean", "max", "matmul", "conv2d"),
]

CASES = {name: getattr(torch, name) for name in SAME_NAME} | {
    "softplus": F.softplus,
    "gelu": F.gelu,
    "gelu_tanh": gelu_tanh,
    "silu": F.silu,
    "sqrt": lambda x: positive(x).sqrt(),
    "rsqrt": lambda x: positive(x).rsqrt(),
    "log": lambda x: positive(x).log(),
    "leaky_relu": lambda x: F.leaky_relu(x, 0.2),
    "elu": lambda x: F.elu(x, 1.5),
    "divide": lambda a, b: a / positive(b),
    "pow": lambda a, b: positive(a) ** b,
    "pow_numbers": lambda x: x**3 + 2**x + x**0,
    "numbers": lambda x: 2 - 3 / positive(x) * 0.5,
    "clamp": lambda x: x.clamp(-0.5, 0.7),
    "where": lambda a, b: torch.where(a > b, a, b * 2),
    "comparisons": lambda a, b: a * (a <= b) + b * (a >= 0) + (a != b),
    "multiply_add": lambda a, b, c: a * b + c,
    "same_operand": lambda x: x * x + x,
    "reshape": lambda x: x.mT.reshape(-1, 6),
    "flatten": lambda x: x.flatten(1),
    "permute": lambda x: x.permute(-1, 0, 1),
    "slice": lambda x: x[..., -3:100:2],
    "select": lambda x: x[:, -1],
    "squeeze": lambda a, b: a.squeeze(1).unsqueeze(-1) * b.squeeze(),
    "broadcast_to": lambda x: x.broadcast_to(2, 3, 4),
    "unfold": lambda x: x.unfold(1, 3, 2),
    "unfold_apart": lambda x: x.unfold(0, 3, 4)[:, ::2],
    "split": lambda x: torch.mul(*x.split(3, -1)),
    "clone": lambda x: x.transpose(0, 2),
    "concat": lambda a, b: torch.cat([a, b, a], 1),
    "stack": lambda a, b: torch.stack([a, b], -1),
    "pad": lambda x: F.pad(x, (2, 1, 1, 0), value=0.5),
    "softmax": lambda x: x.softmax(-1),
    "log_softmax": lambda x: x.log_softmax(-1),
    "sum_apart": lambda x: x.sum((0, 2), True),
    "mean_middle": lambda x: x.mean(1),
    "var": lambda x: x.var((-1, 0)),
    "min_first": lambda x: x.amin(0),
    "max_ties": lambda x: torch.cat([x, x], 1).amax(1, True),
    "arg_extremes": lambda x: x.sum(1) * x.argmax(1) + x.argmin(),
    "logsumexp": lambda x: x.logsumexp((0, 1)),
    "softmax_first": lambda x: x.softmax(0),
    "matmul_batches": torch.matmul,
    "matmul_vectors": lambda a, b, c: a @ b @ c + a @ a,
    "layer_norm": layer_norm,
    "layer_norm_bare": lambda x: layer_norm(x.transpose(0, 1)),
    "rms_norm": lambda x, gain: F.rms_norm(x, (4,), gain, 1e-6) + x,
    "linear": F.linear,
    "linear_relu": fused_linear(F.relu),
    "linear_gelu_tanh": fused_linear(gelu_tanh),
    "linear_silu_rms": fused_linear(F.silu, lambda x, g, b: F.rms_norm(x, (4,), g, 1e-5) + b),
    "linear_one_tensor": lambda x: F.linear(layer_norm(x), x) + x,
    "block": block,
    "block_checkpointed": block,
    "embedding": lambda table, r: table[torch.tensor([[1, 1, 3], [1, 0, 4]])] + r,
    "gate": gate,
    "linear_gated": lambda x, w, gain: gate(F.linear(layer_norm(x, gain), w)),
    "linear_gated_gelu": lambda x, w, b, r: gate(F.linear(x, w, b), F.gelu) + r,
    "rope_halves": rope([0, 1], [2, 3]),
    "rope_interleaved": rope([0, 2], [1, 3]),
    "attention": lambda q, k, v: attention(q, k, v, scale=0.3),
    "attention_masked": lambda q, k, v: attention(q, k, v, causal(q, k) & KEY_MASK[:, None, None]),
    "attention_one_tensor": lambda x: attention(x, x, x),
    "packed_attention": lambda x: attention(*x.split([2, 1, 1], 2), causal(x, x)),
    "attention_weights": attention_weights,
    "cross_entropy": cross_entropy("mean"),
    "cross_entropy_sum": cross_entropy("sum"),
    "cross_entropy_none": cross_entropy("none"),
    "head_mean": head("mean"),
    "head_sum": head("sum"),
    "head_none": head("none"),
    "head_tied": lambda w: F.cross_entropy(w[[1, 1, 3, 1]] @ w.T, torch.tensor([1, 3, 1, 2])),
    "mse_loss": F.mse_loss,
    "bce": lambda a, b: F.binary_cross_entropy(a.sigmoid(), b.sigmoid(), reduction="sum"),
    "bce_with_logits": lambda a, b: F.binary_cross_entropy_with_logits(
        a, b.sigmoid(), reduction="none"
    ),
    "conv1d": lambda x, w, b: F.conv1d(x, w, b, 2, 1, 2, 2),
    "conv2d_options": lambda x, w, b: F.conv2d(x, w, b, (1, 2), (2, 1), (2, 1), 2),
    "max_pool1d": lambda x: F.max_pool1d(x, 2),
    "max_pool2d": lambda x: F.max_pool2d(x, (3, 2), 2, 1),
    "avg_pool1d": lambda x: F.avg_pool1d(x, 3, 1, 1),
    "avg_pool2d": lambda x: F.avg_pool2d(x, 2),
    "delta_update": delta_update,
    "delta_controls": delta_controls,
    "short_conv": lambda x, w: short_conv(x, w) + x,
}


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("ops") / "cases.safetensors"
    program = Weft().program.parent / "tests" / "test_ops"
    command = [program, "--gtest_filter=Cases.AreSavedWithTheirGradients"]
    subprocess.run(command, env=os.environ | {"WEFT_OP_CASES": str(path)}, check=True)
    return load_file(path)


def test_both_tables_have_the_same_cases(saved):
    assert {key.split("/")[0] for key in saved if not key.startswith("random_")} == set(CASES)


@pytest.mark.parametrize("name", CASES)
def test_value_and_gradients(saved, name):
    count = sum(key.startswith(f"{name}/x") for key in saved)
    inputs = [saved[f"{name}/x{i}"].requires_grad_() for i in range(count)]
    y = CASES[name](*inputs)
    found = [saved[f"{name}/y"], *(saved[f"{name}/grad{i}"] for i in range(count))]
    expected = [y, *torch.autograd.grad(y, inputs, saved[f"{name}/seed"])]
    torch.testing.assert_close(found, expected, rtol=1e-10, atol=1e-10)
