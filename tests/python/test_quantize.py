"""`weft quantize` and `weft eval --second-halves`, against the `gguf` package and llama.cpp."""

import json
import resource

import gguf
import numpy as np
import pytest
import tokenizer_families as families
import torch
from gguf_support import (
    Type,
    last_logits,
    llama_cpp,
    llama_perplexity,
    matrix_types,
    model_tensors,
    read_tensors,
    weft_perplexity,
)
from tiny_llama import save_tiny_llama
from tokenizer_support import ROOT, gpt2_folder
from transformers import GPT2LMHeadModel

TEXT = ROOT / "LICENSE"
SHORT = {"factor": 4.0, "original_max_position_embeddings": 16}
YARN = {"rope_type": "yarn", "rope_theta": 50.0, **SHORT}
LLAMA3 = {"rope_type": "llama3", "low_freq_factor": 0.5, "high_freq_factor": 2.0, **SHORT}
VARIANTS = {
    "llama2": (families.llama2, {"rope_parameters": {"rope_type": "linear", "factor": 2.5}}),
    "llama3": (families.llama3, {"rope_parameters": LLAMA3, "tie_word_embeddings": True}),
    "biases": (families.smollm, {"attention_bias": True, "mlp_bias": True, "head_dim": 8}),
    "qwen2": (families.qwen, {"model_type": "qwen2", "rope_parameters": YARN}),
    "qwen3": (
        families.qwen,
        {
            "model_type": "qwen3",
            "head_dim": 32,
            "rope_parameters": YARN | {"attention_factor": 2.0},
        },
    ),
}


def quantize(weft, model, kind, path, *flags):
    return weft.json("quantize", model, "--type", kind, "--out", path, *flags)


@pytest.mark.parametrize("name", VARIANTS)
def test_llama_cpp_computes_the_same_model(weft, tmp_path, name):
    make_tokenizer, fields = VARIANTS[name]
    tokenizer, path = make_tokenizer(), tmp_path / "m.gguf"
    sizes = {"vocab_size": tokenizer.get_vocab_size() + 3, "initializer_range": 0.25}
    model = save_tiny_llama(families.write(tmp_path, tokenizer), **sizes, **fields)
    quantize(weft, tmp_path, "f32", path)

    written = read_tensors(path)
    assert (written.pop("rope_freqs.weight", None) is not None) == (name == "llama3")
    np.testing.assert_equal({k: v.data for k, v in written.items()}, model_tensors(model))
    template = gguf.GGUFReader(path).fields["tokenizer.chat_template"]
    assert template.contents() == families.TEMPLATE

    expected = weft_perplexity(weft, tmp_path, TEXT, 32, 3, "--dtype", "f32")
    assert weft_perplexity(weft, path, TEXT, 32, 3, "--dtype", "f32") == pytest.approx(
        expected, 1e-4
    )
    assert llama_perplexity(path, TEXT, 32, 3) == pytest.approx(expected, 3e-3)


@pytest.fixture(scope="module")
def uneven(tmp_path_factory):
    """A model with rows of 256, 96 and 43."""
    folder = tmp_path_factory.mktemp("uneven")
    sizes = {"hidden_size": 256, "head_dim": 24, "intermediate_size": 43, "num_hidden_layers": 1}
    return folder, save_tiny_llama(folder, **sizes, eos_token_id=[5, 9], shard="200KB")


@pytest.mark.parametrize(
    "kind, rows_of_96, rows_of_43, error",
    [
        ("f16", "f16", "f16", 3e-4),
        ("bf16", "bf16", "bf16", 2e-3),
        ("q8_0", "q8_0", "f16", 6e-3),
        ("q6_k", "q8_0", "f16", 0.02),
        ("q4_k", "q5_0", "f16", 0.08),
        ("q4_0", "q4_0", "f16", 0.1),
    ],
)
def test_types_and_wider_ones(weft, tmp_path, uneven, kind, rows_of_96, rows_of_43, error):
    (folder, model), path = uneven, tmp_path / "m.gguf"
    report = quantize(weft, folder, kind, path, "--head-type", kind)
    assert report["output_bytes"] == path.stat().st_size
    assert report["input_bytes"] == 4 * report["parameters"] == 4 * model.num_parameters()
    written = read_tensors(path)
    for name, values in model_tensors(model).items():
        stored = written[name]
        wanted = {256: kind, 96: rows_of_96, 43: rows_of_43}[values.shape[-1]]
        assert stored.tensor_type == (Type[wanted.upper()] if values.ndim == 2 else Type.F32)
        difference = gguf.dequantize(stored.data, stored.tensor_type) - values
        assert np.linalg.norm(difference) <= error * np.linalg.norm(values)


def test_from_gguf_as_from_the_folder(weft, tmp_path, uneven):
    wide, direct, indirect = (tmp_path / f"{name}.gguf" for name in "abc")
    quantize(weft, uneven[0], "f32", wide)
    quantize(weft, uneven[0], "q4_k", direct)
    quantize(weft, wide, "q4_k", indirect)
    types = matrix_types(indirect)
    assert (types["token_embd.weight"], types["output.weight"]) == ("q4_k", "q6_k")
    np.testing.assert_equal(*(last_logits(weft, path, tmp_path) for path in (direct, indirect)))
    keys = weft.json("inspect", indirect)["metadata"]
    assert [keys[f"tokenizer.ggml.{role}_token_id"] for role in ("eos", "eot")] == [5, 9]
    assert "rounded twice" in weft("quantize", direct, "--type", "q8_0", "--out", wide).stderr


def test_a_failure_loses_nothing(weft, tmp_path, uneven):
    path, link = tmp_path / "m.gguf", tmp_path / "link.gguf"
    quantize(weft, uneven[0], "f16", path)
    link.symlink_to(path)
    old = path.read_bytes()

    def error(model, out, kind="q8_0", **options):
        return weft.error("quantize", model, "--type", kind, "--out", out, **options)

    def fill_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))

    assert "own file" in error(path, path) and "own file" in error(link, path)
    assert "own file" in error(tmp_path / "m.gguf", link)
    assert "NAME.gguf" in error(uneven[0], uneven[0] / "config.json")
    assert "m.gguf" in error(uneven[0], path, status=1, preexec_fn=fill_disk)

    broken = tmp_path / "broken"
    model = save_tiny_llama(broken)
    for value, kind in ((1e6, "f16"), (float("nan"), "q8_0")):
        model.model.layers[1].mlp.up_proj.weight[3, 3] = value
        model.save_pretrained(broken)
        assert "blk.1.ffn_up.weight" in error(broken, path, kind)
    config = json.loads((broken / "config.json").read_text())
    for change, name in (({"hidden_act": "gelu"}, "hidden_act"), ({"vocab_size": 5}, "embed")):
        (broken / "config.json").write_text(json.dumps(config | change))
        assert name in error(broken, path)
    assert path.read_bytes() == old
    assert sorted(tmp_path.iterdir()) == [broken, link, path]


@pytest.fixture(scope="module")
def cut_gpt2(tmp_path_factory):
    """DistilGPT2's first and last block, and its commonest tokens. Its rows divide by 256."""
    folder, tokens = tmp_path_factory.mktemp("gpt2"), 2048
    model = GPT2LMHeadModel.from_pretrained("distilbert/distilgpt2", dtype=torch.float16)
    del model.transformer.h[1:-1]
    model.resize_token_embeddings(tokens + 1)
    model.config.n_layer = 2
    model.save_pretrained(folder)
    spec = json.loads((gpt2_folder() / "tokenizer.json").read_text())
    bpe = spec["model"]
    bpe["vocab"] = {token: id for token, id in bpe["vocab"].items() if id < tokens}
    bpe["merges"] = bpe["merges"][: tokens - 256]
    spec["added_tokens"][0]["id"] = tokens
    (folder / "tokenizer.json").write_text(json.dumps(spec))
    return folder


@pytest.mark.parametrize("kind", ["q3_k", "q5_k", "q4_k_m"])
def test_k_quants_from_llama_quantize(weft, tmp_path, cut_gpt2, kind):
    wide, path = tmp_path / "f16.gguf", tmp_path / "m.gguf"
    quantize(weft, cut_gpt2, "f16", wide)
    is_mix = kind == "q4_k_m"
    llama_cpp("llama-quantize", *([] if is_mix else ["--pure"]), wide, path, kind, 2)
    types = matrix_types(path)
    assert types.pop("position_embd.weight") == "f32"
    assert set(types.values()) == ({"q4_k", "q6_k"} if is_mix else {kind})
    expected = llama_perplexity(path, TEXT, 64, 3)
    assert weft_perplexity(weft, path, TEXT, 64, 3) == pytest.approx(expected, 0.01)


def test_smollm2_from_llama_quantize(weft, tmp_path):
    wide, path = tmp_path / "f16.gguf", tmp_path / "m.gguf"
    quantize(weft, "HuggingFaceTB/SmolLM2-135M-Instruct", "f16", wide)
    llama_cpp("llama-quantize", wide, path, "q8_0", 2)
    assert set(matrix_types(path).values()) == {"q8_0"}
    expected = llama_perplexity(path, TEXT, 64, 2)
    assert weft_perplexity(weft, path, TEXT, 64, 2) == pytest.approx(expected, 0.01)
