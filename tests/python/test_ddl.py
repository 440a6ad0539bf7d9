"""Deep Delta Learning: every variant against PyTorch, and through the commands."""

import json
import os
import subprocess

import pytest
import torch
import torch.nn.functional as F
from conftest import Weft
from ddl_reference import Reference
from safetensors.torch import load_file

ARCHITECTURES = ["baseline", "ddl", "ddl-tokenconv", "ddl-ec", "ddl-cc", "ddl-cc-ec"]
CASES = 14  # in tests/ddl/model_test.cpp
SIZES = ["--layers", 1, "--heads", 2, "--width", 32, "--context", 16, "--batch", 4]


@pytest.fixture(scope="module")
def shown(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ddl")
    command = [Weft().program.parent / "tests" / "test_ddl", "--gtest_filter=*ShownToTheOracle"]
    subprocess.run(command, env=os.environ | {"WEFT_ORACLE_DIR": str(folder)}, check=True)
    assert len(list(folder.iterdir())) == CASES
    return folder


def under(prefix, tensors):
    return {name.removeprefix(prefix): x for name, x in tensors.items() if name.startswith(prefix)}


@pytest.mark.parametrize("case", range(CASES))
def test_logits_gradients_and_diagnostics(shown, case):
    found = load_file(shown / f"{case}.safetensors")
    weights = {name: x.double().requires_grad_() for name, x in under("weight/", found).items()}
    reference = Reference(json.loads(bytes(found["config"].tolist())), weights)
    ids = found["ids"].long()
    logits = reference.logits(ids[:, :-1])
    F.cross_entropy(logits.flatten(0, 1), ids[:, 1:].flatten()).backward()

    close = {"rtol": 0, "atol": 1e-4, "check_dtype": False}
    torch.testing.assert_close(found["logits"], logits, **close)
    torch.testing.assert_close(under("metric/", found), reference.metrics, **close)
    for name, weight in weights.items():
        # Small gradients are held to as little as 1e-6, where f32's cancellation shows.
        scale = weight.grad.abs().max().clamp(0.01, 1)
        torch.testing.assert_close(found[f"grad/{name}"] / scale, weight.grad / scale, **close)


@pytest.fixture
def train(weft, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    weft.env["WEFT_CACHE_DIR"] = str(tmp_path / "cache")
    (tmp_path / "text.txt").write_text("the weft goes over the warp, and then under it.\n" * 40)
    common = ["--data", "text.txt", "--preset", "shakespeare-cpu", "--device", "cpu", *SIZES]
    schedule = ["--steps", 60, "--warmup", 4, "--lr", 0.01, "--eval-every", 30]
    return lambda out, *flags: ["train", "--out", out, *common, *schedule, *flags]


@pytest.mark.parametrize("arch", ARCHITECTURES)
def test_train_then_eval_generate_and_inspect(weft, train, tmp_path, arch):
    summary = weft.json(*train("run", "--arch", arch))
    rows = [json.loads(row) for row in (tmp_path / "run/metrics.jsonl").read_text().splitlines()]
    assert summary["val_loss"] < 0.5 * rows[0]["loss"]
    measured = [row["step"] for row in rows if "beta_mean/layer0/mlp" in row]
    assert measured == ([] if arch == "baseline" else [30, 60])

    model = ["run/last", "--device", "cpu"]
    assert weft.json("inspect", *model)["architecture"] == arch
    assert weft.json("eval", *model, "--file", "text.txt")["loss"] < 0.5 * rows[0]["loss"]
    assert len(weft.json("generate", *model, "--prompt", "the", "--max-tokens", 20)["steps"]) == 20


def test_settings_reach_the_model_and_survive_a_resume(weft, train, tmp_path):
    (tmp_path / "more.json").write_text('{"model.d_v": 7, "model.gate": "two-layer"}')
    flags = ["--arch", "ddl-ec", "--dropout", 0.1, "--config", "more.json", "--set", "model.d_v=2"]
    weft(*train("whole", *flags))
    weft(*train("parts", *flags, "--stop-after", 7))
    assert "model.d_v" in weft.error(*train("parts", "--resume", "--set", "model.d_v=3"))
    weft(*train("parts", "--resume"))
    for name in ["metrics.jsonl", "last/model.safetensors", "last/config.json"]:
        assert (tmp_path / "whole" / name).read_bytes() == (tmp_path / "parts" / name).read_bytes()
    settings = json.loads((tmp_path / "whole/last/config.json").read_text())["settings"]
    assert (settings["d_v"], settings["gate"]) == (2, "two-layer")
    # The preset keeps biases at zero, but the gate's is part of the architecture.
    weights = load_file(tmp_path / "whole/last/model.safetensors")
    assert weights["model.layers.0.mlp_delta.gate_bias"] != 0


def test_bad_settings_are_refused_before_a_run_begins(weft, train, tmp_path):
    assert "'d_v'" in weft.error(*train("run", "--arch", "baseline", "--set", "model.d_v=2"))
    assert "k-map" in weft.error(*train("run", "--arch", "ddl", "--set", "model.mapping=k"))
    assert not (tmp_path / "run").exists()


def test_bench_compares_architectures(weft):
    sizes = ["--preset", "shakespeare-cpu", "--set", "layers=1", "--batch", 1, "--repeats", 1]
    bench = ["bench", "--train", "--device", "cpu", "--arch", "baseline,ddl-cc", *sizes]
    first, second = weft.json(*bench, "--set", "model.d_v=2")["architectures"]
    assert second["share"] == pytest.approx(
        second["tokens_per_second"] / first["tokens_per_second"]
    )
    # Two gates and two value heads of d_v = 2, and two compressors.
    assert second["parameters"] - first["parameters"] == 2 * 3 * 129 + 2 * 2 * 129
    assert "'taps'" in weft.error(*bench, "--set", "model.taps=2")
