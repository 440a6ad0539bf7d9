"""Models from GGUF files that the `gguf` package writes, against transformers."""

import json
import subprocess
import sys

import gguf
import numpy as np
import pytest
import torch
from gguf_support import IDS, Type, last_logits, llama_cpp, model_keys, model_tensors, write_gguf
from tiny_llama import save_tiny_llama
from tokenizer_support import ROOT, shared_data
from transformers import GPT2Config, GPT2LMHeadModel

SHORT = {"factor": 4.0, "original_max_position_embeddings": 16}
YARN_KEYS = {
    "*.rope.scaling.type": "yarn",
    "*.rope.scaling.factor": 4.0,
    "*.rope.scaling.original_context_length": 16,
}
# transformers' fields, and the keys that say the same.
VARIANTS = {
    "llama": ({}, {"*.expert_count": 0, "*.tensor_data_layout": "Meta AI original pth"}),
    "tied_biases": ({"tie_word_embeddings": True, "attention_bias": True, "mlp_bias": True}, {}),
    "qwen2": ({"model_type": "qwen2"}, {}),
    "qwen3": ({"model_type": "qwen3", "head_dim": 32}, {}),
    "linear": (
        {"rope_parameters": {"rope_type": "linear", "factor": 2.5, "rope_theta": 30.0}},
        {"*.rope.scaling.type": "linear", "*.rope.scaling.factor": 2.5},
    ),
    "old_linear": (
        {"rope_parameters": {"rope_type": "linear", "factor": 2.5}},
        {"*.rope.scale_linear": 2.5},
    ),
    "yarn": ({"rope_parameters": {"rope_type": "yarn", **SHORT}}, YARN_KEYS),
}


def expected_logits(model):
    return model(torch.tensor([IDS])).logits[0, -1]


def write_model(path, model, keys=None, tensors=None, **options):
    """A key or tensor that is given as None is left out."""
    keys = model_keys(model.config) | (keys or {})
    tensors = model_tensors(model) | (tensors or {})
    kept = ({k: v for k, v in part.items() if v is not None} for part in (keys, tensors))
    return write_gguf(path, model.config.model_type, *kept, **options)


def check_logits(weft, path, model, *flags):
    logits = last_logits(weft, path, path.parent, "--dtype", "f32", *flags)
    np.testing.assert_allclose(logits, expected_logits(model), atol=1e-4)


@pytest.fixture(scope="module")
def llama(tmp_path_factory):
    return save_tiny_llama(tmp_path_factory.mktemp("llama"))


@pytest.mark.parametrize("name", VARIANTS)
def test_the_llama_family(weft, tmp_path, name):
    fields, keys = VARIANTS[name]
    model = save_tiny_llama(tmp_path, **fields)
    check_logits(weft, write_model(tmp_path / "m.gguf", model, keys), model)


def test_gpt2(weft, tmp_path):
    torch.manual_seed(0)
    config = GPT2Config(vocab_size=67, n_positions=64, n_embd=32, n_layer=2, n_head=2)
    model = GPT2LMHeadModel(config).eval().requires_grad_(False)
    for weight in model.parameters():
        weight += 0.1 * torch.randn_like(weight)
    check_logits(weft, write_model(tmp_path / "m.gguf", model, alignment=256), model)


def test_frequencies_are_divided_by_rope_freqs(weft, tmp_path, llama):
    rope = {"rope_type": "llama3", "low_freq_factor": 0.5, "high_freq_factor": 2.0, **SHORT}
    model = save_tiny_llama(tmp_path, rope_parameters=rope)
    divisors = (llama.model.rotary_emb.inv_freq / model.model.rotary_emb.inv_freq).numpy()
    path = write_model(tmp_path / "m.gguf", model, tensors={"rope_freqs.weight": divisors})
    check_logits(weft, path, model)


@pytest.mark.parametrize("device", ["cpu", "gpu"])
def test_a_mixture_of_types_stays_packed(weft, tmp_path, device):
    model = save_tiny_llama(tmp_path, tie_word_embeddings=True)
    kinds = {"attn_v": Type.Q8_0, "ffn_down": Type.F16, "attn_output": Type.BF16}
    packed = {}
    for name, values in model_tensors(model).items():
        if values.ndim == 2:
            kind = kinds.get(name.split(".")[-2], Type.Q4_0)
            packed[name] = gguf.quantize(values, kind), kind
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, 2)
    for name, weight in model.named_parameters():
        if weight.ndim == 2:
            kind = packed[names.get_name(name, (".weight",))][1]
            weight[:] = torch.tensor(gguf.dequantize(gguf.quantize(weight.numpy(), kind), kind))
    path = write_model(tmp_path / "m.gguf", model, tensors=packed)
    logits = last_logits(weft, path, tmp_path, "--device", device)
    np.testing.assert_allclose(logits, expected_logits(model), atol=2e-2)
    if device == "cpu":
        check_logits(weft, path, model)
        report = weft.json("bench", path, "--device", "cpu", "--prefill", 0, "--decode", 0)
        assert report["memory"]["weight_bytes"] == weft.json("inspect", path)["bytes"]


@pytest.mark.parametrize("flags", [["--dtype", "f32"], []], ids=str)
def test_stories260k(weft, flags):
    path = shared_data("stories260K.gguf")
    result = weft.json("generate", path, "--ids", 1, "--max-tokens", 16, "--device", "cpu", *flags)
    expected = "1 403 407 261 378 432 383 286 261 376 298 315 421 395 317 426 338"
    assert result["tokens"] == list(map(int, expected.split()))
    assert "Once upon a time" in result["text"]


@pytest.mark.parametrize("role", ["eos", "eot", "eom", "<|im_end|>"])
def test_end_ids(weft, tmp_path, llama, role):
    first = int(expected_logits(llama).argmax())
    if role.startswith("<"):
        tokens = [role if i == first else f"t{i}" for i in range(67)]
        keys = {"tokenizer.ggml.tokens": tokens}
    else:
        keys = {f"tokenizer.ggml.{role}_token_id": first}
    path = write_model(tmp_path / "m.gguf", llama, keys)
    result = weft.json("generate", path, "--ids", ",".join(map(str, IDS)), "--device", "cpu")
    assert (result["tokens"][len(IDS) :], result["finish_reason"]) == ([first], "eos")


ONES = np.ones(64, np.float32)


@pytest.mark.parametrize(
    "keys, tensors, complaint",
    [
        ({"*.expert_count": 8}, {}, "'llama.expert_count' asks for a mixture of experts"),
        ({"*.attention.sliding_window": 8}, {}, "'llama.attention.sliding_window'"),
        ({"*.attention.causal": False}, {}, "'llama.attention.causal'"),
        ({"*.rope.dimension_count": 8}, {}, "'llama.rope.dimension_count'"),
        ({"*.rope.scaling.type": "longrope"}, {}, "'llama.rope.scaling.type'"),
        ({"*.logit_scale": 0.5}, {}, "'llama.logit_scale'"),
        ({"*.attention.head_count": 0}, {}, "'llama.attention.head_count' must be at least 1"),
        ({"*.block_count": None}, {}, "'llama.block_count' is missing"),
        ({"*.block_count": 1}, {}, "no place for the tensor 'blk.1."),
        ({"*.block_count": 2**31 - 1}, {}, "m.gguf"),
        ({"*.feed_forward_length": 32}, {}, "'blk.0.ffn_gate.weight' is (96, 64)"),
        ({"general.type": "adapter"}, {}, "not a model"),
        ({}, {"blk.0.ffn_gate_inp.weight": ONES}, "'blk.0.ffn_gate_inp.weight'"),
        ({}, {"blk.0.attn_q_norm.weight": ONES}, "'blk.0.attn_q_norm.weight'"),
        ({}, {"output_norm.bias": ONES}, "'output_norm.bias'"),
        ({}, {"blk.1.attn_k.weight": None}, "'blk.1.attn_k.weight' is missing"),
        ({}, {"rope_freqs.weight": ONES}, "divisor"),
    ],
)
def test_refusals_name_the_key_or_tensor(weft, tmp_path, llama, keys, tensors, complaint):
    path = write_model(tmp_path / "m.gguf", llama, keys, tensors)
    assert complaint in weft.error("generate", path, "--ids", 1, "--device", "cpu")


def test_another_architecture_is_listed_but_not_run(weft, tmp_path):
    path = write_gguf(tmp_path / "m.gguf", "gemma3", {}, {})
    assert weft.json("inspect", path)["architecture"] == "gemma3"
    assert '"gemma3"' in weft.error("generate", path, "--ids", 1, "--device", "cpu")


def test_inspect_lists_every_type_and_value(weft, tmp_path, llama):
    kinds = gguf.GGUFValueType
    numbers = {kinds.UINT8: 255, kinds.INT8: -128, kinds.UINT16: 65535, kinds.INT16: -300}
    numbers |= {kinds.INT32: -70000, kinds.UINT64: 2**64 - 1, kinds.INT64: -(2**63)}
    numbers |= {kinds.FLOAT32: 0.25, kinds.FLOAT64: 0.1, kinds.BOOL: True, kinds.STRING: "é\x1b"}
    keys = {kind.name: (value, kind) for kind, value in numbers.items()}
    # Releases of `gguf` disagree about the size of a Q8_1 block, which no model stores.
    sizes = {kind: size for kind, size in gguf.GGML_QUANT_SIZES.items() if kind != Type.Q8_1}
    tensors = {
        kind.name.lower(): (np.zeros((3, 256 // block * size), np.uint8), kind)
        for kind, (block, size) in sizes.items()
    }
    path = write_gguf(tmp_path / "m.gguf", "llama", keys | {"nested": [[1], [2, 3]]}, tensors)
    report = weft.json("inspect", path)
    assert report["metadata"] == {kind.name: value for kind, value in numbers.items()} | {
        "general.architecture": "llama",
        "nested": {"items": 2},
    }
    listed = {(t["name"], t["dtype"], *t["shape"]) for t in report["tensors"]}
    assert listed == {(name, name, 3, 256) for name in tensors}
    assert report["bytes"] == sum(data.size for data, _ in tensors.values())
    assert "\x1b" not in weft("inspect", path).stdout

    write_model(path, llama, tensors={"blk.0.ffn_up.weight": tensors["iq2_xxs"]})
    error = weft.error("generate", path, "--ids", 1, "--device", "cpu")
    assert "'blk.0.ffn_up.weight' is IQ2_XXS" in error


def test_a_big_endian_file_is_named(weft, tmp_path):
    path = write_gguf(tmp_path / "m.gguf", "llama", {}, {}, endianess=gguf.GGUFEndian.BIG)
    assert "big-endian" in weft.error("inspect", path)


def test_a_split_model(weft, tmp_path, llama):
    whole, folder = write_model(tmp_path / "m.gguf", llama), tmp_path / "parts"
    folder.mkdir()
    llama_cpp("llama-gguf-split", "--split-max-tensors", 8, whole, folder / "m")
    first, second, third = sorted(folder.iterdir())
    check_logits(weft, second, llama)
    weft("quantize", folder, "--type", "f32", "--out", whole)
    check_logits(weft, whole, llama)
    third.write_bytes(second.read_bytes())
    assert "repeated" in weft.error("inspect", first)
    third.unlink()
    assert f"{third.name} is missing" in weft.error("inspect", first)
    assert "part 2 of 3 is missing" in weft.error("inspect", first.rename(tmp_path / "a.gguf"))


def test_the_benchmark_runs_both_programs(weft, tmp_path):
    flags = ["--shapes", "tiny", "--types", "q4_k_m", "--requests", 2, "--repeats", 1, "--check"]
    flags += ["--weft", weft.program, "--device", "cpu", "--json", tmp_path / "results.json"]
    flags += ["--llama-bench", f"{weft.env['WEFT_LLAMA_CPP']}/llama-bench"]
    script = ROOT / "bench" / "compare_quantized.py"
    subprocess.run([sys.executable, script, *map(str, flags)], check=True)
    (result,) = json.loads((tmp_path / "results.json").read_text())
    assert result["logit_error"] == 0 and result["llama"]["decode"] > 0
    assert result["weft"]["memory"]["weight_bytes"] < result["file_bytes"]
