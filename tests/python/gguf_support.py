"""GGUF files written by the `gguf` package, and llama.cpp's programs."""

import os
import re
import subprocess
from pathlib import Path

import gguf
import numpy as np

Type = gguf.GGMLQuantizationType
IDS = [(7 * i * i + 3 * i + 5) % 67 for i in range(40)]


def write_gguf(path, architecture, keys, tensors, alignment=None, **options):
    """A key's value is a plain one or (value, type), and a tensor is an array or (bytes, type)."""
    kinds = gguf.GGUFValueType
    writer = gguf.GGUFWriter(path, architecture, **options)
    if alignment:
        writer.data_alignment = alignment
        writer.add_custom_alignment(alignment)
    for key, value in keys.items():
        if not isinstance(value, tuple):
            value = value, kinds.UINT32 if type(value) is int else kinds.get_type(value)
        writer.add_key_value(key.replace("*", architecture), *value)
    for name, tensor in tensors.items():
        data, kind = tensor if isinstance(tensor, tuple) else (tensor, None)
        writer.add_tensor(name, np.ascontiguousarray(data), raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return path


def model_keys(config):
    """Without the rope's scaling. "*" stands for the architecture."""
    keys = {
        "*.context_length": config.max_position_embeddings,
        "*.embedding_length": config.hidden_size,
        "*.block_count": config.num_hidden_layers,
        "*.attention.head_count": config.num_attention_heads,
        "*.vocab_size": config.vocab_size,
        "tokenizer.ggml.model": "none",
    }
    if config.model_type == "gpt2":
        return keys | {
            "*.feed_forward_length": 4 * config.n_embd,
            "*.attention.layer_norm_epsilon": config.layer_norm_epsilon,
        }
    if config.model_type == "qwen3":
        keys["*.attention.key_length"] = keys["*.attention.value_length"] = config.head_dim
    return keys | {
        "*.feed_forward_length": config.intermediate_size,
        "*.attention.head_count_kv": config.num_key_value_heads,
        "*.attention.layer_norm_rms_epsilon": config.rms_norm_eps,
        "*.rope.freq_base": float(config.rope_parameters["rope_theta"]),
    }


def model_tensors(model):
    """A transformers model's parameters as GGUF stores them, by `gguf`'s own map of names."""
    config = model.config
    architecture = gguf.MODEL_ARCH[config.model_type.upper()]
    names = gguf.get_tensor_name_map(architecture, config.num_hidden_layers)
    tensors = {}
    for name, parameter in model.named_parameters():
        name, values = names.get_name(name, (".weight", ".bias")), parameter.detach().numpy()
        if config.model_type == "gpt2" and name.startswith("blk."):
            values = values.T
        if config.model_type == "llama" and re.search(r"attn_[qk]\.", name):
            head = np.arange(config.head_dim).reshape(2, -1).T.flatten()  # 0, 4, 1, 5, …
            values = values[(np.arange(0, len(values), config.head_dim)[:, None] + head).flatten()]
        tensors[name] = values
    return tensors


def read_tensors(path):
    return {tensor.name: tensor for tensor in gguf.GGUFReader(path).tensors}


def matrix_types(path):
    tensors = read_tensors(path).values()
    return {t.name: t.tensor_type.name.lower() for t in tensors if len(t.shape) == 2}


def last_logits(weft, model, folder, *flags):
    ids, saved = ",".join(map(str, IDS)), folder / "logits.npy"
    device = [] if "--device" in flags else ["--device", "cpu"]
    weft("generate", model, "--ids", ids, "--max-tokens", 0, "--logits-out", saved, *device, *flags)
    return np.load(saved)


def llama_cpp(program, *arguments):
    command = [Path(os.environ["WEFT_LLAMA_CPP"]) / program, *map(str, arguments)]
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    result = subprocess.run(command, encoding="utf-8", errors="replace", check=False, **streams)
    assert result.returncode == 0, result.stdout[-3000:]
    return result.stdout


def llama_perplexity(model, text, context, windows):
    sizes = ["-c", context, "-b", context, "--chunks", windows]
    flags = ["-dev", "none", "-t", 1, "-fit", "off", "--no-warmup", "--no-escape"]
    # On a busy machine the program may exit before its logging thread has printed the result.
    for _ in range(20):
        output = llama_cpp("llama-perplexity", "-m", model, "-f", text, *sizes, *flags)
        if found := re.search(rf"\[{windows}\]([\d.]+),", output):
            return float(found[1])
    raise AssertionError(output[-3000:])


def weft_perplexity(weft, model, text, context, windows, *flags):
    sizes = ["--context", context, "--max-windows", windows, "--second-halves"]
    result = weft.json("eval", model, "--file", text, "--device", "cpu", *sizes, *flags)
    assert result["tokens"] == windows * (context - context // 2 - 1)
    return result["perplexity"]
