"""What `weft train` saves, as transformers sees it."""

import json

import numpy as np
import pytest
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

TEXT = "".join(f"Loom {i % 7} weaves the weft, and the warp holds it.\n" for i in range(40))
PROMPT = "Loom 3 weaves"


@pytest.fixture
def train(weft, tmp_path):
    (tmp_path / "text.txt").write_text(TEXT)
    flags = ["--data", "text.txt", "--out", "run", "--cache-dir", "cache", "--device", "cpu"]
    return lambda *more: weft.json("train", *flags, *more, cwd=tmp_path)


def load_and_compare(weft, folder):
    """Returns transformers' model and tokenizer, which agree with Weft's."""
    model, problems = AutoModelForCausalLM.from_pretrained(folder, output_loading_info=True)
    assert not any(problems.values()), problems
    tokenizer = AutoTokenizer.from_pretrained(folder)
    ids = tokenizer(PROMPT)["input_ids"]
    saved = folder.parent / "logits.npy"
    flags = ["--dtype", "f32", "--max-tokens", 1, "--logits-out", saved, "--device", "cpu"]
    assert weft.json("generate", folder, "--prompt", PROMPT, *flags)["tokens"][:-1] == ids
    with torch.no_grad():
        np.testing.assert_allclose(
            np.load(saved), model(torch.tensor([ids])).logits[0, -1], atol=1e-3
        )
    return model, tokenizer


@pytest.mark.parametrize("kind", ["char", "bpe:280"])
def test_a_new_model_loads_and_has_the_reported_loss(weft, train, tmp_path, kind):
    flags = ["--preset", "shakespeare-cpu", "--layers", 2, "--context", 16, "--steps", 10]
    summary = train(*flags, "--tokenizer", kind, "--warmup", 0)
    load_and_compare(weft, tmp_path / "run/best")
    model, tokenizer = load_and_compare(weft, tmp_path / "run/last")
    assert not any(w.any() for name, w in model.named_parameters() if name.endswith("bias"))

    ids = tokenizer(TEXT)["input_ids"]
    held_out = torch.tensor(ids[len(ids) * 9 // 10 :])
    with torch.no_grad():
        logits = torch.cat([model(window[None]).logits[0] for window in held_out[:-1].split(16)])
    expected = torch.nn.functional.cross_entropy(logits, held_out[1:]).item()
    assert summary["val_loss"] == pytest.approx(expected, abs=1e-4)


def test_fine_tuning_distilgpt2_lowers_the_held_out_loss(weft, train, tmp_path):
    flags = ["--from", "distilbert/distilgpt2", "--steps", 4, "--batch", 2, "--context", 16]
    summary = train(*flags, "--freeze", "wpe,h.0", "--sample-tokens", 4)
    assert summary["val_loss"] < summary["initial_val_loss"] - 0.2
    tuned, _ = load_and_compare(weft, tmp_path / "run/last")

    cached = {model["name"]: model["path"] for model in weft.json("models")}
    base = AutoModelForCausalLM.from_pretrained(cached["distilbert/distilgpt2"]).state_dict()
    for name, weight in tuned.named_parameters():
        assert torch.equal(weight, base[name]) == (".wpe." in name or ".h.0." in name), name
    assert json.loads((tmp_path / "run/run.json").read_text())["config"]["lr"] == 5e-5
