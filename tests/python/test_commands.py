"""What all commands share, and `devices` and `inspect`."""

import json
import os
import re

import numpy as np
import pytest
import safetensors.torch
import torch
from safetensors import safe_open
from safetensors.numpy import save_file


@pytest.fixture
def folder(tmp_path):
    save_file({"w": np.zeros((2, 3), np.float32)}, tmp_path / "model.safetensors")
    return tmp_path


def test_version_and_help(weft):
    assert weft("--version").stdout.startswith("weft 0.")
    assert "inspect" in weft("--help").stdout
    assert "--max-memory" in weft("inspect", "--help").stdout


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ("", "the commands are"),
        ("inspekt x", "'inspekt' is not a command"),
        ("inspect", "MODEL"),
        ("devices --typo", "--typo"),
        ("devices models", "models"),
        ("devices --threads", "--threads"),
        ("devices --threads -1", "from 0 to 1024"),
        ("devices --threads 2x", "whole number"),
        ("devices --threads 99999999999999999999", "from 0 to 1024"),
        ("devices --device cuda", "gpu:N"),
        ("devices --max-memory 4X", "size such as"),
        ("devices --max-memory -1G", "size such as"),
        ("devices --max-memory 99999999T", "size such as"),
        ("tokenize ./x", "exactly one of"),
        ("tokenize ./x --text a --file b", "exactly one of"),
    ],
)
def test_bad_usage(weft, arguments, complaint):
    assert complaint in weft.error(*arguments.split())


def test_devices(weft):
    devices = weft.json("devices", "--device", "cpu", "--threads", 1, "--max-memory", "1.5 GiB")
    assert [device["id"] for device in devices] == ["cpu"] + [
        f"gpu:{n}" for n in range(len(devices) - 1)
    ]
    assert all({"name", "kind", "features", "limits"} <= set(device) for device in devices)
    assert devices[0]["name"] in weft("devices").stdout


def test_a_closed_pipe_ends_quietly(weft, folder):
    reader, writer = os.pipe()
    os.close(reader)
    assert weft("inspect", folder, stdout=writer).stderr == ""
    os.close(writer)


def test_output_that_cannot_be_written_fails(weft, folder):
    with open(folder / "model.safetensors") as read_only:
        assert "standard output" in weft.error("inspect", folder, stdout=read_only, status=1)


@pytest.mark.parametrize(
    ("name", "parameters"),
    [("openai-community/gpt2", 124_439_808), ("distilbert/distilgpt2", 81_912_576)],
)
def test_inspect_real_models(weft, name, parameters):
    report = weft.json("inspect", name)
    assert (report["architecture"], report["parameters"]) == ("gpt2", parameters)
    [cached] = [row for row in weft.json("models") if row["name"] == name]
    assert (cached["parameters"], cached["status"]) == (parameters, "complete")
    with safe_open(f"{cached['path']}/model.safetensors", "numpy") as file:
        names = file.keys()
        expected = {name: file.get_slice(name).get_shape() for name in names}
    assert {tensor["name"]: tensor["shape"] for tensor in report["tensors"]} == expected
    layers = [
        int(n) for tensor in report["tensors"] for n in re.findall(r"h\.(\d+)", tensor["name"])
    ]
    assert layers == sorted(layers)


@pytest.mark.parametrize(
    ("stored", "tied", "parameters"),
    [(["wte"], True, 12), (["lm_head"], True, 12), (["wte", "lm_head"], True, 12)]
    + [(["wte", "lm_head"], False, 18)],
)
def test_inspect_counts_tied_weights_once_and_no_masks(weft, tmp_path, stored, tied, parameters):
    tensors = {f"{name}.weight": np.zeros((3, 2), np.float16) for name in stored} | {
        "h.0.attn.c_attn.bias": np.zeros(6, np.float16),
        "h.0.attn.bias": np.ones((1, 1, 8, 8), bool),
        "h.0.attn.masked_bias": np.zeros((), np.float32),
    }
    save_file(tensors, tmp_path / "model.safetensors")
    config = {"model_type": "gpt2"} | ({} if tied else {"tie_word_embeddings": False})
    (tmp_path / "config.json").write_text(json.dumps(config), encoding="utf-16")
    report = weft.json("inspect", tmp_path)
    assert (report["parameters"], report["dtype"]) == (parameters, "f16")


def test_inspect_reads_every_dtype(weft, tmp_path):
    dtypes = {"bool": "bool", "bf16": "bfloat16", "f8_e4m3": "float8_e4m3fn"}
    dtypes |= {"f8_e5m2": "float8_e5m2"} | {f"f{n}": f"float{n}" for n in (16, 32, 64)}
    dtypes |= {f"{kind[0]}{n}": f"{kind}{n}" for kind in ("int", "uint") for n in (8, 16, 32, 64)}
    tensors = {ours: torch.zeros(3, dtype=getattr(torch, name)) for ours, name in dtypes.items()}
    safetensors.torch.save_file(tensors, tmp_path / "model.safetensors")
    found = {
        tensor["name"]: tensor["dtype"] for tensor in weft.json("inspect", tmp_path)["tensors"]
    }
    assert found == {name: name for name in dtypes}


def test_names_cannot_steer_a_terminal(weft, tmp_path):
    name = "\x1b[2J\x9b\nw"
    save_file({name: np.zeros(1)}, tmp_path / "a.safetensors")
    assert r"\x1b[2J\x9b\x0aw" in weft("inspect", tmp_path / "a.safetensors").stdout
    assert weft.json("inspect", tmp_path / "a.safetensors")["tensors"][0]["name"] == name
    assert "\x1b" not in weft("inspect", name, status=2).stderr


@pytest.mark.parametrize(
    ("file", "contents", "complaint"),
    [
        ("config.json", b'{"model_type": 3}', "'model_type' must be a string, not 3"),
        ("config.json", b'{"model_type": "gpt2",\n}', "line 2"),
        ("model.safetensors", b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        ("model.safetensors", b"", "download it again"),
    ],
)
def test_inspect_names_the_faulty_file(weft, folder, file, contents, complaint):
    (folder / file).write_bytes(contents)
    error = weft.error("inspect", folder)
    assert file in error and complaint in error
