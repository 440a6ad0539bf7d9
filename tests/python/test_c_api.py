"""A C99 program on the C API, against the command and PyTorch."""

import json
import os
import subprocess

import numpy as np
import pytest
import tokenizer_families as families
import torch
from conftest import Weft
from safetensors import safe_open
from safetensors.torch import load_file, save_file
from tiny_llama import save_tiny_llama
from torch import nn

TESTS = Weft().program.parent / "tests"
PROMPT = "The café is open"


def client(*args, stdin=b""):
    result = subprocess.run(
        [TESTS / "c_client", *map(str, args)], input=stdin, capture_output=True, timeout=300
    )
    assert (result.returncode, result.stderr) == (0, b"")
    return result.stdout


@pytest.fixture(scope="module")
def gguf_model(tmp_path_factory):
    """Its embedding is large enough to be used where it lies in memory."""
    folder, tokenizer = tmp_path_factory.mktemp("llama"), families.llama2()
    sizes = {"vocab_size": max(tokenizer.get_vocab_size(), 1024), "initializer_range": 0.25}
    save_tiny_llama(families.write(folder, tokenizer), **sizes, max_position_embeddings=256)
    Weft()("quantize", folder, "--type", "q8_0", "--out", folder / "m.gguf")
    return folder / "m.gguf"


@pytest.mark.parametrize(
    ("how", "device", "model"),
    [
        ("generate", "cpu", "openai-community/gpt2"),
        ("generate", "cpu", None),
        ("borrow", "cpu", None),
        ("borrow", "gpu", None),
    ],
)
def test_greedy_tokens_equal_the_commands(weft, gguf_model, how, device, model):
    model = model or gguf_model
    expected = weft.json("generate", model, "--prompt", PROMPT, "--max-tokens=12", "--device=cpu")
    assert list(map(int, client(how, device, model, PROMPT, 12).split())) == expected["tokens"]


def test_chat_equals_the_commands(weft, gguf_model, tmp_path):
    messages = ["Hello there", "And then?"]
    (tmp_path / "typed").write_text("\n".join(messages))
    with open(tmp_path / "typed") as typed:
        lines = weft("chat", gguf_model, "--json", "--max-tokens=8", "--device=cpu", stdin=typed)
    expected = [json.loads(line)["content"] for line in lines.stdout.split("\n")[:-1]]
    assert all(expected)
    assert client("chat", "cpu", gguf_model, 8, *messages).decode().split("\0") == [*expected, ""]


@pytest.mark.parametrize("device", ["cpu", "gpu"])
def test_a_program_may_exit_with_work_under_way(gguf_model, device):
    client("abandon", device, gguf_model)


def torch_layer(layer, weights, name):
    """What docs/nn.md says that a layer of a saved network is."""
    kind, shape = layer["type"], weights.get(f"{name}.weight", torch.empty(0)).shape
    geometry = {
        key: layer[key] for key in ("stride", "padding", "dilation", "groups") if key in layer
    }
    match kind:
        case "Sequential":
            return torch_network(layer["layers"], weights, f"{name}.")
        case "Linear":
            return nn.Linear(shape[1], shape[0], layer["bias"])
        case "Embedding":
            return nn.Embedding(*shape)
        case "Conv1d" | "Conv2d":
            sizes = (shape[1] * layer["groups"], shape[0], shape[2:])
            return getattr(nn, kind)(*sizes, **geometry, bias=layer["bias"])
        case "LayerNorm" if not layer["weight"]:
            return Unscaled(layer["epsilon"])
        case "LayerNorm" | "RMSNorm":
            return getattr(nn, kind)(shape, layer["epsilon"])
        case "GroupNorm":
            return nn.GroupNorm(layer["groups"], shape[0], layer["epsilon"])
        case "BatchNorm":
            return nn.BatchNorm2d(shape[0], layer["epsilon"], layer["momentum"])
        case "MaxPool1d" | "MaxPool2d" | "AvgPool1d" | "AvgPool2d":
            return getattr(nn, kind)(layer["window"], **geometry)
        case "GELU":
            return nn.GELU("tanh" if layer["tanh"] else "none")
    return getattr(nn, kind)(*(value for key, value in layer.items() if key != "type"))


class Unscaled(nn.Module):
    def __init__(self, epsilon):
        super().__init__()
        self.epsilon = epsilon

    def forward(self, x):
        return nn.functional.layer_norm(x, x.shape[-1:], eps=self.epsilon)


def torch_network(layers, weights, prefix=""):
    return nn.Sequential(*(torch_layer(x, weights, f"{prefix}{i}") for i, x in enumerate(layers)))


@pytest.mark.parametrize("name", ["images", "text"])
def test_pytorch_runs_a_saved_network(tmp_path, name):
    command = [TESTS / "test_nn", "--gtest_filter=SavedNetwork.GivesTheSameOutputs"]
    subprocess.run(command, env=os.environ | {"WEFT_ORACLE_DIR": str(tmp_path)}, check=True)
    with safe_open(tmp_path / name, "pt") as file:
        description = json.loads(file.metadata()["weft.network"])
    weights, values = load_file(tmp_path / name), load_file(tmp_path / f"{name}_values.safetensors")
    network = torch_network(description["layers"], weights).eval()
    network.load_state_dict(weights)
    torch.testing.assert_close(values["y"], network(values["x"]))


@pytest.mark.parametrize("device", ["cpu", "gpu"])
def test_c_runs_a_network_of_pytorchs(tmp_path, device):
    torch.manual_seed(0)
    network = nn.Sequential(
        nn.Conv2d(1, 4, 3), nn.BatchNorm2d(4), nn.ReLU(), nn.Flatten(), nn.Linear(64, 10)
    )
    geometry = {"stride": [1, 1], "padding": [0, 0], "dilation": [1, 1], "groups": 1}
    layers = [
        {"type": "Conv2d", "bias": True, **geometry},
        {"type": "BatchNorm", "bias": True, "epsilon": 1e-5, "momentum": 0.1},
        {"type": "ReLU"},
        {"type": "Flatten", "first": 1, "last": -1},
        {"type": "Linear", "bias": True},
    ]
    x = torch.randn(3, 1, 6, 6)
    network(x)  # moves the running statistics
    metadata = {"weft.network": json.dumps({"version": 1, "layers": layers})}
    save_file(network.state_dict(), tmp_path / "net", metadata)
    output = client("network", device, tmp_path / "net", *x.shape, stdin=x.numpy().tobytes())
    expected = network.eval()(x).detach().flatten()
    np.testing.assert_allclose(np.frombuffer(output, np.float32), expected, atol=1e-5)
