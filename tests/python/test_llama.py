"""The Llama family against transformers: small random models, and SmolLM2."""

import json

import numpy as np
import pytest
import torch
from tiny_llama import save_tiny_llama
from transformers import AutoModelForCausalLM

IDS = [(7 * i * i + 3 * i + 5) % 67 for i in range(40)]
SHORT = {"factor": 4.0, "original_max_position_embeddings": 16}
YARN = {"rope_type": "yarn", **SHORT}
DIVISORS = [1.0, 1.5, 2.0, 3.0, 5.0, 8.0, 8.0, 8.0]
ROPES = {
    "base": {"rope_type": "default", "rope_theta": 30.0},
    "linear": {"rope_type": "linear", "factor": 2.5},
    "llama3": {"rope_type": "llama3", "low_freq_factor": 0.5, "high_freq_factor": 2.0, **SHORT},
    "yarn": YARN | {"rope_theta": 50.0},
    "yarn_betas": YARN | {"beta_fast": 2.0, "beta_slow": 0.1, "truncate": False},
    "yarn_mscale": YARN | {"mscale": 2.0, "mscale_all_dim": 0.5},
    "yarn_attention": YARN | {"attention_factor": 0.7},
    "divisors": {
        "rope_type": "longrope",
        "short_factor": DIVISORS,
        "long_factor": DIVISORS,
        **SHORT,
    },
}
VARIANTS = {
    "llama": {},
    "tied_bf16_shards": {"tie_word_embeddings": True, "dtype": torch.bfloat16, "shard": "40KB"},
    "biases_f16": {"attention_bias": True, "mlp_bias": True, "dtype": torch.float16},
    "odd_sizes": {"head_dim": 10, "num_key_value_heads": 1, "intermediate_size": 43},
    "gelu": {"hidden_act": "gelu", "rms_norm_eps": 0.1, "num_key_value_heads": 4},
    "mistral": {"model_type": "mistral", "sliding_window": 64},
    "qwen2": {"model_type": "qwen2", "sliding_window": 4, "max_window_layers": 0},
    "qwen3": {"model_type": "qwen3", "head_dim": 32, "rope_parameters": YARN},
} | {name: {"rope_parameters": rope} for name, rope in ROPES.items()}


def check_logits(weft, folder, model, device="cpu"):
    """Of a prefill, and of each token that is then decoded with the cache."""
    saved = folder / "logits.npy"
    flags = ["--dtype", "f32", "--device", device, "--eos-id", 0, "--logits-out", saved]
    result = weft.json(
        "generate", folder, "--ids", ",".join(map(str, IDS)), "--max-tokens", 6, *flags
    )
    with torch.no_grad():
        expected = model(torch.tensor([result["tokens"][:-1]])).logits[0, len(IDS) - 1 :]
    np.testing.assert_allclose(np.load(saved), expected[0], atol=1e-4)
    assert result["tokens"][len(IDS) :] == expected.argmax(-1).tolist()
    logits = [step["logit"] for step in result["steps"]]
    np.testing.assert_allclose(logits, expected.max(-1).values, atol=1e-4)


def save_variant(folder, name):
    # transformers fills in the dictionaries that it is given.
    fields = {k: dict(v) if isinstance(v, dict) else v for k, v in VARIANTS[name].items()}
    return save_tiny_llama(folder, **fields)


@pytest.mark.parametrize("name", VARIANTS)
def test_random_models(weft, tmp_path, name):
    check_logits(weft, tmp_path, save_variant(tmp_path, name))


@pytest.mark.parametrize("name", ["llama3", "qwen3"])
def test_random_models_on_a_gpu(weft, tmp_path, name):
    check_logits(weft, tmp_path, save_variant(tmp_path, name), "gpu")


@pytest.mark.parametrize("name", ["base", "llama3", "yarn"])
def test_the_older_spelling_of_rope(weft, tmp_path, name):
    model = save_variant(tmp_path, name)
    config = json.loads((tmp_path / "config.json").read_text())
    rope = config.pop("rope_parameters")
    config["rope_theta"], rope["type"] = rope.pop("rope_theta"), rope.pop("rope_type")
    config["rope_scaling"] = None if name == "base" else rope
    (tmp_path / "config.json").write_text(json.dumps(config))
    check_logits(weft, tmp_path, model)


def train(weft, folder, *flags):
    (folder / "text.txt").write_text("A loom holds the warp, and the weft crosses it.\n" * 40)
    common = ["--data", "text.txt", "--out", "run", "--cache-dir", "cache", "--device", "cpu"]
    summary = weft.json("train", *common, "--context", 16, "--warmup", 0, *flags, cwd=folder)
    saved = folder / "run/last"
    model, problems = AutoModelForCausalLM.from_pretrained(saved, output_loading_info=True)
    assert not any(problems.values()), problems
    return summary, saved, model


@pytest.mark.parametrize(
    "name", ["tied_bf16_shards", "biases_f16", "mistral", "qwen2", "qwen3", "llama3", "divisors"]
)
def test_a_fine_tuned_model_keeps_its_architecture(weft, tmp_path, name):
    base = save_variant(tmp_path / "base", name)
    flags = ["--from", "base", "--tokenizer", "char", "--steps", 1, "--lr", 1e-7]
    _, saved, tuned = train(weft, tmp_path, *flags)
    assert type(tuned) is type(base)
    ids = torch.tensor([IDS])
    torch.testing.assert_close(tuned(ids).logits, base(ids).logits, atol=1e-3, rtol=0)
    check_logits(weft, saved, tuned)


@pytest.mark.parametrize("preset", ["shakespeare-cpu", "shakespeare-char", "gpt2"])
def test_a_new_model_learns_and_loads(weft, tmp_path, preset):
    sizes = ["--layers", 2, "--width", 48, "--batch", 4, "--tokenizer", "bpe:280", "--lr", 5e-3]
    flags = ["--arch", "llama", "--preset", preset, "--steps", 20, *sizes]
    summary, saved, model = train(weft, tmp_path, *flags)
    assert summary["val_loss"] < np.log(model.config.vocab_size) - 1
    assert model.config.model_type == "llama"
    flags = [
        "--dtype",
        "f32",
        "--device",
        "cpu",
        "--max-tokens",
        0,
        "--logits-out",
        saved / "l.npy",
    ]
    weft("generate", saved, "--ids", "5,70,9", *flags)
    expected = model(torch.tensor([[5, 70, 9]])).logits[0, -1].detach()
    np.testing.assert_allclose(np.load(saved / "l.npy"), expected, atol=1e-4)


def test_inspect_and_bench(weft, tmp_path):
    model = save_variant(tmp_path, "qwen3")
    assert weft.json("inspect", tmp_path)["parameters"] == model.num_parameters()
    report = weft.json("bench", tmp_path, "--device", "cpu", "--repeats", 1, "--decode", 0)
    assert (report["architecture"], report["parameters"]) == ("qwen3", model.num_parameters())


def test_smollm2_gives_transformers_greedy_tokens(weft, smollm2, tmp_path):
    prompt = "The three primary colours are"
    ids = smollm2.tokenizer(prompt, return_tensors="pt")
    tokens = smollm2.model.generate(**ids, max_new_tokens=12, do_sample=False)[0].tolist()
    expected = smollm2.model(**ids).logits[0, -1]
    saved = tmp_path / "logits.npy"
    flags = ["--prompt", prompt, "--max-tokens", 12, "--device", "cpu", "--logits-out", saved]
    assert weft.json("generate", smollm2.name, *flags)["tokens"] == tokens
    np.testing.assert_allclose(np.load(saved), expected, atol=1e-3)
