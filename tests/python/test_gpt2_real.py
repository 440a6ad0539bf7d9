"""The published GPT-2 weights, against transformers."""

import functools

import numpy as np
import pytest
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

GPT2 = "openai-community/gpt2"
PROMPT = "Hello, my dog is cute"
TEXT = (
    "A loom holds the warp under tension, so that the weaver can pass the weft over and under it."
    " In a plain weave each thread crosses the next one in turn, which makes a firm cloth that"
    " looks the same on both sides. Other patterns skip threads, and give softer fabrics."
)
DISTIL = "distilbert/distilgpt2"
# A software GPU is slow. The two models have the same shapes, so they share out its work.
PROFILES = {GPT2: "full", DISTIL: "baseline"}
ONCE_ON_A_GPU = [(GPT2, "cpu"), (DISTIL, "cpu"), (DISTIL, "gpu")]


@functools.lru_cache(maxsize=1)
def oracle(name):
    model = AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)
    return model.eval().requires_grad_(False), AutoTokenizer.from_pretrained(name)


@pytest.fixture(scope="module", params=[GPT2, DISTIL])
def name(request):
    return request.param


def test_logits_and_greedy_tokens(weft, name, tmp_path):
    model, tokenizer = oracle(name)
    prompt = tokenizer(PROMPT, return_tensors="pt")
    tokens = model.generate(**prompt, max_new_tokens=15, do_sample=False)[0].tolist()
    full_pass = model(torch.tensor([tokens[:-1]])).logits[0, -15:]

    saved = tmp_path / "logits.npy"
    on_cpu = None
    for device in ["cpu", "gpu"]:
        result = weft.json(
            *("generate", name, "--prompt", PROMPT, "--max-tokens", 15, "--dtype", "f32"),
            *("--device", device, "--logits-out", saved),
            env={"WEFT_GPU_PROFILE": PROFILES[name]},
        )
        assert result["tokens"] == tokens, device
        assert result["text"] == tokenizer.decode(tokens)
        assert (result["prompt_len"], result["finish_reason"]) == (len(tokens) - 15, "length")
        logits = np.load(saved)
        on_cpu = logits if on_cpu is None else on_cpu
        assert logits.dtype == np.float32
        assert np.abs(logits - full_pass[0].numpy()).max() < 1e-2
        assert np.abs(logits - on_cpu).max() < 5e-3
        for step, expected in zip(result["steps"], full_pass, strict=True):
            assert tokens[step["position"]] == step["token_id"]
            assert step["logit"] == pytest.approx(expected.max().item(), abs=1e-2)
            assert step["probability"] == pytest.approx(expected.softmax(0).max().item(), abs=1e-3)


@pytest.mark.parametrize("model_name, device", ONCE_ON_A_GPU)
def test_seeded_sampling_repeats(weft, model_name, device):
    command = ("generate", model_name, "--prompt", PROMPT, "--max-tokens", 6, "--dtype", "f32")
    sampling = ("--top-k", 40, "--temperature", 0.8, "--seed", 7, "--device", device)
    result = weft.json(*command, *sampling)
    assert weft.json(*command, *sampling) == result
    assert result["text"].startswith(PROMPT)

    model, _ = oracle(model_name)
    logits = model(torch.tensor([result["tokens"]])).logits[0]
    for step in result["steps"]:
        top = logits[step["position"] - 1].topk(40)
        expected = (top.values / 0.8).softmax(0)[top.indices == step["token_id"]]
        assert step["probability"] == pytest.approx(expected.item(), abs=1e-3)


def test_perplexity_in_f32_and_the_default_dtype(weft, name, tmp_path):
    model, tokenizer = oracle(name)
    windows = tokenizer(TEXT, return_tensors="pt").input_ids.split(32, dim=1)
    counts = [window.numel() - 1 for window in windows]
    loss = np.average([model(ids, labels=ids).loss.item() for ids in windows], weights=counts)

    (tmp_path / "text").write_text(TEXT, encoding="utf-16")
    command = ("eval", name, "--file", tmp_path / "text", "--context", 32)
    exact = weft.json(*command, "--device", "cpu", "--dtype", "f32")
    assert exact["tokens"] == sum(counts)
    assert exact["loss"] == pytest.approx(loss, abs=1e-4)
    for device in [device for each, device in ONCE_ON_A_GPU if each == name]:
        default = weft.json(*command, "--device", device)
        assert default["perplexity"] == pytest.approx(exact["perplexity"], rel=5e-3), device


def test_streaming_stops_and_end_ids(weft):
    command = ("generate", GPT2, "--prompt", "1, 2, 3, 4,", "--max-tokens", 8, "--device", "cpu")
    assert weft(*command).stdout == "1, 2, 3, 4, 5, 6, 7, 8,\n"
    assert weft(*command, "--stop", "2", "--stop", "6, 7").stdout == "1, 2, 3, 4, 5, \n"
    result = weft.json(*command, "--eos-id", 11)  # a comma
    assert (result["text"], result["finish_reason"]) == ("1, 2, 3, 4, 5", "eos")
    assert result["tokens"][-1] == result["steps"][-1]["token_id"] == 11
    assert "prompt is empty" in weft.error("generate", GPT2, "--prompt", "", "--device", "cpu")
