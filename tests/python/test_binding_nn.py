"""Modules and optimizers in Python, against PyTorch."""

import numpy as np
import pytest
import safetensors.torch
import torch
import weft
from numpy.testing import assert_allclose
from weft import nn, optim
from weft.nn import functional as F


def copy_weights(ours, theirs):
    ours.load_state_dict({name: weft.tensor(x) for name, x in theirs.state_dict().items()})


@pytest.mark.parametrize(
    ("name", "torch_name", "arguments", "shape"),
    [
        ("Linear", "Linear", (5, 3), (2, 5)),
        ("LayerNorm", "LayerNorm", (5,), (2, 5)),
        ("RMSNorm", "RMSNorm", (5, 1e-3), (2, 5)),
        ("GroupNorm", "GroupNorm", (2, 4), (2, 4, 3)),
        ("BatchNorm", "BatchNorm1d", (4,), (6, 4)),
        ("Conv1d", "Conv1d", (2, 3, 3, 2, 1), (2, 2, 9)),
        ("Conv2d", "Conv2d", (2, 3, (3, 2), 1, (1, 0)), (2, 2, 5, 4)),
    ],
)
def test_layers_in_both_modes(name, torch_name, arguments, shape):
    torch.manual_seed(0)
    ours, theirs = getattr(nn, name)(*arguments), getattr(torch.nn, torch_name)(*arguments)
    torch.nn.init.normal_(theirs.weight)
    copy_weights(ours, theirs)
    x = torch.randn(shape)
    for mode in (True, False):
        expected = theirs.train(mode)(x).detach()
        assert_allclose(ours.train(mode)(weft.tensor(x)).numpy(), expected, atol=1e-5)


def test_attention_layer():
    ours, theirs = nn.MultiheadAttention(8, 2), torch.nn.MultiheadAttention(8, 2, batch_first=True)
    copy_weights(ours, theirs)
    x, context = torch.randn(2, 3, 8), torch.randn(2, 5, 8)
    expected = theirs(x, context, context)[0].detach()
    assert_allclose(ours(weft.tensor(x), weft.tensor(context)).numpy(), expected, atol=1e-5)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("SGD", {"momentum": 0.9, "nesterov": True}),
        ("Adam", {"betas": (0.8, 0.9), "eps": 1e-3}),
        ("AdamW", {"weight_decay": 0.3}),
    ],
)
def test_optimizers_follow_pytorch(name, options):
    ours, theirs = nn.Linear(4, 2), torch.nn.Linear(4, 2)
    copy_weights(ours, theirs)
    x = torch.randn(5, 4)
    optimizer = optim.SGD(ours)  # which the next one takes over from
    optimizer = getattr(optim, name)(ours.parameters(), 0.05, decays=lambda *_: True, **options)
    twin = getattr(torch.optim, name)(theirs.parameters(), 0.05, **options)
    for _ in range(4):
        for each, output in ((optimizer, ours(weft.tensor(x))), (twin, theirs(x))):
            each.zero_grad()
            (output * output).mean().backward()
            each.step()
    assert_allclose(ours.bias.numpy(), theirs.bias.detach(), atol=1e-5)
    resumed = getattr(optim, name)(ours, **options)
    assert resumed.steps() == 0
    resumed.load_state_dict({key: x + 3 for key, x in resumed.state_dict().items()})
    assert resumed.steps() == 3


class Speller(nn.Module):
    def __init__(self):
        self.embed = nn.Embedding(7, 16)
        self.blocks = [nn.Sequential(nn.Linear(16, 16), F.gelu, nn.Dropout(0.1))]
        self.head = nn.Linear(16, 7, bias=False)
        self.head.weight = self.embed.weight
        self.gain = nn.Parameter(weft.ones(()))
        self.shift = nn.Buffer(weft.zeros(16))

    def forward(self, ids):
        x = self.embed(ids) + self.shift
        for block in self.blocks:
            x = block(x)
        return self.head(x) * self.gain


@pytest.mark.parametrize("rule", [optim.AdamW, optim.Muon])
def test_a_model_written_in_python_trains_and_saves(rule, tmp_path):
    weft.random.seed(0)
    model, ids = Speller(), weft.tensor([3, 1, 4, 0, 5, 2, 6])
    optimizer = rule(model, optim.cosine(0.03, 60, warmup_steps=5), clip_norm=1)
    for _ in range(60):
        optimizer.minimize(lambda: F.cross_entropy(model(ids[:-1]), ids[1:]))
    assert optimizer.report().loss < 0.2
    model.save_state(tmp_path / "state.safetensors")
    names = {"gain", "shift", "embed.weight", "blocks.0.0.weight", "blocks.0.0.bias"}
    assert safetensors.torch.load_file(tmp_path / "state.safetensors").keys() == names
    (loaded := Speller().eval()).load_state(tmp_path / "state.safetensors")
    assert loaded(ids[:-1]).argmax(-1).tolist() == ids[1:].tolist()


def test_a_model_trains_on_the_gpu():
    weft.random.seed(0)
    model = nn.Sequential(nn.Linear(4, 1, bias=False)).to("gpu")
    x = weft.tensor(np.eye(4, dtype=np.float32), "gpu")
    optimizer = optim.SGD(model, 0.25)
    before = model[0].weight.numpy()
    optimizer.minimize(lambda: model(x).sum())
    assert_allclose(model[0].weight.numpy(), before - 0.25, atol=1e-6)


def test_freezing_and_a_state_that_does_not_fit():
    model = Speller()
    model.extra = weft.tensor([1.0], requires_grad=True)
    count = model.parameter_count()
    assert not any(x.requires_grad for x in model.freeze().parameters())
    assert sum(x.size for x in model.unfreeze().parameters() if x.requires_grad) == count
    with pytest.raises(weft.errors.FormatError, match="is missing"):
        model.load_state_dict({"gain": weft.zeros(())})
    assert model.gain.item() == 1
    nn.init.constant(model.gain, 2)
    assert model.gain.item() == 2


def test_schedules():
    assert [optim.warmup(1, 3)(step) for step in (0, 9)] == [0.25, 1]
    assert optim.Schedule(3, lambda step: step / 2)(7) == 1
