"""The generate and bench commands on small random models that transformers writes."""

import json
import runpy
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
import torch
from transformers import GPT2Config, GPT2LMHeadModel

IDS = [5, 1, 60, 33, 2, 17]
SIZES = {"vocab_size": 67, "n_positions": 16, "n_embd": 24, "n_layer": 3, "n_head": 3}


def save_model(folder, dtype=torch.float32, shard="1GB", **fields):
    torch.manual_seed(0)
    config = GPT2Config(**SIZES, initializer_range=0.3, **fields)
    model = GPT2LMHeadModel(config).eval().requires_grad_(False)
    for weight in model.parameters():
        weight += 0.1 * torch.randn_like(weight)
    model.to(dtype).save_pretrained(folder, max_shard_size=shard)
    return model.float()


def generate(folder, *flags):
    ids = ",".join(map(str, IDS))
    return ("generate", folder, "--ids", ids, "--device", "cpu", "--dtype", "f32", *flags)


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tiny")
    return folder, save_model(folder)


@pytest.mark.parametrize(
    "variant",
    [
        {"dtype": torch.float16},
        {"dtype": torch.bfloat16},
        {"shard": "20KB"},
        {"activation_function": "gelu"},
        {"activation_function": "relu", "n_inner": 37},
        {"activation_function": "silu", "layer_norm_epsilon": 0.1},
        {"scale_attn_weights": False},
        {"scale_attn_by_inverse_layer_idx": True},
        {"tie_word_embeddings": False, "reorder_and_upcast_attn": True},
    ],
    ids=str,
)
def test_config_fields_and_file_forms(weft, tmp_path, variant):
    model = save_model(tmp_path, **variant)
    model.set_attn_implementation("eager")
    weft(*generate(tmp_path, "--max-tokens", 0, "--logits-out", tmp_path / "logits.npy"))
    expected = model(torch.tensor([IDS])).logits[0, -1]
    np.testing.assert_allclose(np.load(tmp_path / "logits.npy"), expected, atol=1e-4)


def test_sliding_equals_fresh_passes(weft, tiny):
    folder, model = tiny
    result = weft.json(*generate(folder, "--max-tokens", 20))
    assert len(result["steps"]) == 20
    for step in result["steps"]:
        logits = model(torch.tensor([result["tokens"][: step["position"]][-16:]])).logits[0, -1]
        assert step["token_id"] == logits.argmax()
        assert step["logit"] == pytest.approx(logits.max().item(), abs=1e-4)


def test_repetition_penalty_and_ids_without_a_tokenizer(weft, tiny):
    folder, model = tiny
    expected = model.generate(torch.tensor([IDS]), max_new_tokens=10, repetition_penalty=1.5)
    flags = ("--max-tokens", 10, "--repetition-penalty", 1.5, "--temperature", 0, "--top-k", 9)
    printed = weft(*generate(folder, *flags)).stdout
    assert json.loads(f"[{printed}]") == expected[0].tolist()


def test_stops_at_the_end_ids_of_either_config(weft, tiny, tmp_path):
    first = weft.json(*generate(tiny[0], "--max-tokens", 1))["tokens"][-1]
    for in_config, in_generation in [(first, [0]), (0, [0, first])]:
        save_model(tmp_path, eos_token_id=in_config)
        (tmp_path / "generation_config.json").write_text(
            json.dumps({"eos_token_id": in_generation})
        )
        result = weft.json(*generate(tmp_path))
        assert (result["tokens"], result["finish_reason"]) == ([*IDS, first], "eos")


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        (("--context", 0), "context"),
        (("--context", 17), "over the model's 16"),
        (("--temperature=-1",), "temperature"),
        (("--top-k", 0), "top-k"),
        (("--top-p", 1.5, "--temperature", 0), "top-p"),
        (("--eos-id", 67), "end id 67"),
        (("--stop", "x"), "tokenizer"),
        (("--prompt", "x"), "--prompt"),
    ],
)
def test_bad_settings(weft, tiny, flags, complaint):
    assert complaint in weft.error(*generate(tiny[0], *flags))


@pytest.mark.parametrize(
    ("ids", "complaint"), [("", "empty"), ("1,,2", "--ids"), ("1,", "--ids"), ("67", "id 67")]
)
def test_bad_ids(weft, tiny, ids, complaint):
    assert complaint in weft.error("generate", tiny[0], "--ids", ids, "--device", "cpu")


def test_broken_model_files(weft, tmp_path):
    save_model(tmp_path)
    weights = tmp_path / "model.safetensors"
    weights.write_bytes(weights.read_bytes()[:-100])
    assert "download" in weft.error(*generate(tmp_path))
    weights.write_text("version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 1\n")
    assert "LFS" in weft.error(*generate(tmp_path))
    weights.unlink()
    assert "model.safetensors" in weft.error(*generate(tmp_path))
    (tmp_path / "config.json").unlink()
    assert "config.json" in weft.error(*generate(tmp_path))


@pytest.mark.parametrize("device", ["cpu", "gpu"])
def test_too_little_memory(weft, tiny, device):
    command = ("generate", tiny[0], "--ids", 1, "--device", device, "--max-memory", "16K")
    assert "memory" in weft.error(*command, status=1)


@pytest.mark.parametrize("device", ["cpu", "gpu"])
def test_bench_of_a_model(weft, tiny, device):
    command = ("bench", tiny[0], "--device", device, "--repeats", 2, "--long-run", 40)
    report = weft.json(*command)
    assert report["parameters"] == tiny[1].num_parameters()
    for test in (report["prefill"], report["decode"]):
        assert test["tokens"] == 16
        assert 0 < test["slowest"] <= test["tokens_per_second"] <= test["fastest"]
    assert report["memory"]["peak_bytes"] > report["memory"]["weight_bytes"]
    assert report["long_run"][-1]["bytes_reserved"] <= report["long_run"][5]["bytes_reserved"]
    assert "decode" in weft(*command).stdout


def test_bench_at_a_depth(weft, tiny):
    command = ("bench", tiny[0], "--device", "cpu", "--repeats", 1, "--prefill", 0, "--decode", 4)
    report = weft.json(*command, "--depth", 12)
    assert (report["depth"], report["decode"]["tokens"]) == (12, 4)
    assert report["memory"]["cache_bytes"] > 0
    assert "over the context of 16" in weft(*command, "--depth", 13, status=2).stderr


def test_bench_of_requests(weft, tiny):
    command = ("bench", tiny[0], "--device", "cpu", "--repeats", 1, "--prefill", 0, "--requests", 3)
    requests = weft.json(*command)["requests"]
    one, many = requests["one"], requests["all"]
    assert (requests["count"], one["tokens"], many["tokens"]) == (3, 15, 45)
    assert requests["ratio"] == pytest.approx(many["tokens_per_second"] / one["tokens_per_second"])


@pytest.mark.parametrize(
    ("device", "only", "forms"),
    [("cpu", "", ["cpu"]), ("gpu", "attention", ["baseline", "subgroups", "full"])],
)
def test_bench_of_kernels(weft, tmp_path, device, only, forms):
    plot = tmp_path / "plot.svg"
    flags = ("--device", device, "--filter", only, "--repeats", 1, "--plot", plot)
    kernels = weft.json("bench", "--kernels", *flags)["kernels"]
    assert {kernel["form"] for kernel in kernels} == set(forms)
    assert all(kernel["rate"] > 0 for kernel in kernels)
    labels = {element.text for element in ElementTree.parse(plot).iter()}
    assert {kernel["name"] for kernel in kernels} <= labels


def test_comparison_script(weft, tmp_path, monkeypatch):
    script = Path(__file__).parents[2] / "bench" / "compare_inference.py"
    monkeypatch.syspath_prepend(script.parent)
    flags = ["--shape", "tiny", "--device", "cpu", "--repeats", "1", "--no-llama"]
    saved = tmp_path / "results.json"
    command = [script, "--weft", weft.program, "--json", saved, *flags]
    monkeypatch.setattr("sys.argv", list(map(str, command)))
    runpy.run_path(str(script), run_name="__main__")
    results = json.loads(saved.read_text())
    assert set(results["logit_errors"]) == {"f32", "f16"}
    assert [speed["runtime"] for speed in results["speeds"]] == ["Weft f16", "transformers f32"]
