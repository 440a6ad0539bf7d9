"""Layers and optimizers against PyTorch's, from the runs that tests/nn and tests/optim record."""

import math
import os
import subprocess

import pytest
import torch
from conftest import Weft
from safetensors.torch import load_file
from torch import nn, optim
from transformers import GPT2Config, GPT2LMHeadModel


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("recorded")
    for program, tests in [("test_nn", "*MatchF64/cpu"), ("test_optim", "Oracle.*:*Gpt2*")]:
        command = [Weft().program.parent / "tests" / program, f"--gtest_filter={tests}"]
        subprocess.run(command, env=os.environ | {"WEFT_ORACLE_DIR": str(folder)}, check=True)
    return {path.stem: load_file(path) for path in folder.iterdir()}


def under(prefix, tensors):
    return {name.removeprefix(prefix): x for name, x in tensors.items() if name.startswith(prefix)}


class CausalAttention(nn.MultiheadAttention):
    def forward(self, x):
        return super().forward(x, x, x, attn_mask=torch.ones(5, 5).triu(1).bool())[0]


class CrossAttention(nn.MultiheadAttention):
    def forward(self, x):
        hidden = torch.tensor([[0, 1, 0], [0, 0, 0]]).bool()
        return super().forward(x[:, :2], x[:, 2:], x[:, 2:], key_padding_mask=hidden)[0]


LAYERS = {
    "linear": nn.Linear(8, 3),
    "layer_norm": nn.LayerNorm(8),
    "rms_norm": nn.RMSNorm(8, 1e-6),
    "group_norm": nn.GroupNorm(2, 4),
    "batch_norm_1d": nn.BatchNorm1d(3),
    "batch_norm_2d": nn.BatchNorm2d(4, 1e-2, 0.3),
    "conv1d": nn.Conv1d(4, 6, 3, stride=2, padding=1, dilation=2, groups=2, bias=False),
    "conv2d": nn.Conv2d(4, 6, (3, 2), stride=(2, 1), padding=1, dilation=(1, 2), groups=2),
    "max_pool1d": nn.MaxPool1d(3, 2, 1),
    "max_pool2d": nn.MaxPool2d(2),
    "avg_pool1d": nn.AvgPool1d(2),
    "avg_pool2d": nn.AvgPool2d(3, 2, 1),
    "flatten": nn.Flatten(),
    "attention": CausalAttention(8, 2, batch_first=True),
    "cross_attention": CrossAttention(8, 2, batch_first=True),
    "relu": nn.ReLU(),
    "leaky_relu": nn.LeakyReLU(0.3),
    "elu": nn.ELU(0.7),
    "gelu": nn.GELU(),
    "gelu_tanh": nn.GELU("tanh"),
    "silu": nn.SiLU(),
    "sigmoid": nn.Sigmoid(),
    "tanh": nn.Tanh(),
    "softmax": nn.Softmax(1),
    "softplus": nn.Softplus(),
}


@pytest.mark.parametrize("name", LAYERS)
def test_layer(recorded, name):
    found = recorded[name]
    net = nn.Sequential(LAYERS[name]).double()
    net.load_state_dict(under("state/", found) | dict(net.named_buffers()))
    x = found["x"].clone().requires_grad_()
    y = net(x)
    y.backward(found["d_y"])
    expected = {"x": x, "y": y, "d_y": found["d_y"], "grad/x": x.grad, "eval": net.eval()(x)}
    expected |= {f"state/{key}": value for key, value in net.state_dict().items()}
    expected |= {f"grad/{key}": value.grad for key, value in net.named_parameters()}
    torch.testing.assert_close(found, expected, rtol=1e-10, atol=1e-10, check_dtype=False)


def groups(weights):
    """Only matrices decay."""
    return [
        {"params": [w for w in weights if w.dim() >= 2], "weight_decay": 0.1},
        {"params": [w for w in weights if w.dim() < 2], "weight_decay": 0},
    ]


def plain(rule, **options):
    return lambda weights: [rule(groups(weights.values()), **options)]


def muon(**options):
    hidden = ["tall.weight", "wide.weight"]
    return lambda weights: [
        optim.Muon([weights[name] for name in hidden], weight_decay=0.1, **options),
        optim.AdamW(groups([w for name, w in weights.items() if name not in hidden])),
    ]


RULES = {
    "sgd": plain(optim.SGD),
    "momentum": plain(optim.SGD, momentum=0.8),
    "nesterov": plain(optim.SGD, momentum=0.8, nesterov=True),
    "adam": plain(optim.Adam),
    "adamw": plain(optim.AdamW, betas=(0.8, 0.9), eps=1e-3),
    "muon": muon(adjust_lr_fn="match_rms_adamw"),
    "muon_original": muon(momentum=0.7, nesterov=False, ns_steps=3),
}


def rate_at(step):
    if step < 2:
        return 0.05 * (step + 1) / 3
    return 0.01 + 0.02 * (1 + math.cos(math.pi * min((step - 2) / 4, 1)))


def check_rule(found, name, tolerance):
    weights = {key: w.clone().requires_grad_() for key, w in under("before/", found).items()}
    optimizers = RULES[name](weights)
    reports = []
    for step in range(8):
        x = found["x"]
        for layer in ("tall", "wide"):
            x = (x @ weights[f"{layer}.weight"].T + weights[f"{layer}.bias"]).tanh()
        loss = nn.functional.mse_loss(x @ weights["head.weight"].T, found["y"])
        loss.backward()
        norm = nn.utils.clip_grad_norm_(weights.values(), 1)
        for optimizer in optimizers:
            for group in optimizer.param_groups:
                group["lr"] = rate_at(step)
            optimizer.step()
            optimizer.zero_grad()
        reports.append([loss.item(), norm.item(), rate_at(step)])
    torch.testing.assert_close(
        [found["reports"], under("after/", found)],
        [torch.tensor(reports, dtype=torch.float64), weights],
        rtol=tolerance,
        atol=tolerance,
    )


@pytest.mark.parametrize("name", RULES)
def test_rule_with_clipping_decay_and_a_schedule(recorded, name, monkeypatch):
    # PyTorch's Muon iterates in bf16. Without that rounding, the comparison can be exact.
    monkeypatch.setattr(torch.Tensor, "bfloat16", lambda x: x.clone())
    check_rule(recorded[name], name, 1e-10)


def test_muon_is_within_bf16_rounding_of_pytorchs(recorded):
    check_rule(recorded["muon"], "muon", 1e-2)


def test_every_recorded_run_is_compared(recorded):
    assert {name for name in recorded if not name.startswith("gpt2_")} == {*LAYERS, *RULES}


@pytest.mark.parametrize("device", ["cpu", "baseline", "subgroups", "full"])
def test_ten_adamw_steps_of_gpt2(recorded, device):
    found = recorded[f"gpt2_{device}"]
    config = GPT2Config(vocab_size=67, n_positions=24, n_embd=32, n_layer=2, n_head=2)
    model = GPT2LMHeadModel(config).eval()
    model.transformer.load_state_dict(
        {name: w.t() if ".c_" in name else w for name, w in under("before/", found).items()}
    )
    optimizer = optim.AdamW(groups(list(model.parameters())), lr=1e-3)
    losses = []
    for batch in found["batches"].long():
        loss = nn.functional.cross_entropy(model(batch[:, :-1]).logits.mT, batch[:, 1:])
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        losses.append(loss.item())
    assert found["losses"].tolist() == pytest.approx(losses, abs=1e-5)
