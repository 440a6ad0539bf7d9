"""Tokenizers read from GGUF and written to it, against llama.cpp."""

import json
import os
import subprocess
from pathlib import Path

import gguf
import pytest
from tokenizer_families import (
    MARK,
    TEMPLATE,
    byte_level,
    llama2,
    llama3,
    llama_pieces,
    qwen,
    sample,
    smollm,
    write,
)
from tokenizer_support import gpt2_folder, shared_data, tokenize
from tokenizers import Tokenizer, pre_tokenizers
from transformers import AutoTokenizer, GPT2Config, GPT2LMHeadModel

Type = gguf.TokenType


def llama_cpp(model, text, *flags):
    program = Path(os.environ["WEFT_LLAMA_CPP"]) / "llama-tokenize"
    command = [program, "-m", model, "--stdin", "--ids", "--no-escape", "--log-disable", *flags]
    result = subprocess.run(command, input=text.encode(), capture_output=True, check=True)
    return json.loads(result.stdout)


def write_gguf(path, **values):
    """Each value goes under "tokenizer.ggml.", unless it is None."""
    writer = gguf.GGUFWriter(path, "llama")
    for name, value in values.items():
        if value is not None:
            kind = gguf.GGUFValueType.get_type(value)
            is_id = name.endswith("_id")
            writer.add_key_value(f"tokenizer.ggml.{name}", value, kind.UINT32 if is_id else kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_ti_data_to_file()
    writer.close()
    return path


def byte_level_keys(tokenizer):
    spec = json.loads(tokenizer.to_str())
    vocab = tokenizer.get_vocab()
    types = [int(Type.NORMAL)] * len(vocab)
    for token in spec["added_tokens"]:
        types[token["id"]] = int(Type.CONTROL if token["special"] else Type.USER_DEFINED)
    return {
        "model": "gpt2",
        "tokens": sorted(vocab, key=vocab.get),
        "token_type": types,
        "merges": [" ".join(pair) for pair in spec["model"]["merges"]],
        "bos_token_id": spec["added_tokens"][0]["id"],
    }


def llama_keys():
    """After the pieces come a user's token, padding, and a token past the padding."""
    scores = llama_pieces() | dict.fromkeys(["<think>", "[PAD901]", "<|im_end|>"], 0.0)
    types = [Type.UNKNOWN, Type.CONTROL, Type.CONTROL] + [Type.BYTE] * 256
    types += [Type.NORMAL] * (len(scores) - len(types) - 3)
    types += [Type.USER_DEFINED, Type.UNUSED, Type.CONTROL]
    return {
        "model": "llama",
        "tokens": list(scores),
        "scores": list(scores.values()),
        "token_type": list(map(int, types)),
    }


def check_against_llama_cpp(weft, path, text):
    """Also after saving it for transformers, which shows whether BOS comes first."""
    assert tokenize(weft, path, text) == llama_cpp(path, text, "--no-bos")
    as_text = llama_cpp(path, text, "--no-bos", "--no-parse-special")
    assert tokenize(weft, path, text, "--no-special") == as_text
    weft.json("make-tokenizer", "--from", path, "--out", path.parent / "saved")
    saved = AutoTokenizer.from_pretrained(path.parent / "saved")
    assert saved(text)["input_ids"] == llama_cpp(path, text)


@pytest.mark.parametrize("pre", ["gpt-2", "llama-bpe", "smaug-bpe", "smollm", "qwen2", None])
def test_byte_level(weft, tmp_path, pre):
    path = write_gguf(tmp_path / "v.gguf", pre=pre, **byte_level_keys(byte_level()))
    check_against_llama_cpp(weft, path, sample(pre or "default"))


@pytest.mark.parametrize("changes", [{}, {"add_space_prefix": False, "add_bos_token": False}])
def test_sentencepiece(weft, tmp_path, changes):
    path = write_gguf(tmp_path / "v.gguf", **llama_keys(), **changes)
    check_against_llama_cpp(weft, path, sample(1) + "<|im_end|>[PAD901]")


def test_equal_scores_join_the_leftmost_first(weft, tmp_path):
    path = write_gguf(tmp_path / "v.gguf", **llama_keys() | {"scores": None})
    assert tokenize(weft, path, sample(2)) == llama_cpp(path, sample(2), "--no-bos")


def test_stories260k(weft, tmp_path):
    path = tmp_path / "stories260K.gguf"
    path.symlink_to(shared_data(path.name))
    assert tokenize(weft, path, "Once upon a time") == [403, 407, 261, 378]
    check_against_llama_cpp(weft, path, sample(3))


def test_llama_cpp_cases(weft):
    texts = shared_data("ggml-vocab-gpt-2.gguf.inp").read_bytes().decode()
    lines = shared_data("ggml-vocab-gpt-2.gguf.out").read_text().splitlines()
    cases = texts.split("\n__ggml_vocab_test__\n")[:-1]
    assert len(cases) == len(lines) == 46
    for model in (shared_data("ggml-vocab-gpt-2.gguf"), gpt2_folder()):
        ids = tokenize(weft, model, "<|endoftext|>".join(cases))
        assert ids == [int(word) for word in " 50256 ".join(lines).split()]


def test_the_splitting_comes_from_the_file(weft, tmp_path):
    keys = byte_level_keys(Tokenizer.from_file(str(gpt2_folder() / "tokenizer.json")))
    known = {"gpt-2": [10163, 2231, 3134], "llama3": [10163, 29228, 22], "smollm": [*range(16, 23)]}
    for pre, ids in known.items():
        assert tokenize(weft, write_gguf(tmp_path / "v.gguf", pre=pre, **keys), "1234567") == ids


TINY = {"model": "gpt2", "pre": "gpt-2", "tokens": ["a", "b", "ab"], "merges": ["a b"]}


@pytest.mark.parametrize(
    ("changes", "named"),
    [
        ({"pre": "invented"}, "'tokenizer.ggml.pre' is 'invented'"),
        ({"model": "bert"}, "'tokenizer.ggml.model' is 'bert'"),
        ({"model": "no_vocab"}, "no tokenizer"),
        ({"tokens": None}, "tokenizer.ggml.tokens"),
        ({"merges": None}, "tokenizer.ggml.merges"),
        ({"merges": ["ab"]}, "not two tokens"),
        ({"token_type": [1]}, "has 1 items for 3 tokens"),
        ({"model": "llama", "scores": [0.0, 0.0, float("nan")]}, "not a number"),
        ({"add_bos_token": True, "bos_token_id": 3}, "no BOS token"),
    ],
)
def test_refuses_by_name(weft, tmp_path, changes, named):
    path = write_gguf(tmp_path / "v.gguf", **TINY | changes)
    assert named in weft.error("tokenize", path, "--text", "ab")


def add_model(folder, vocab_size):
    sizes = {"vocab_size": vocab_size, "n_embd": 32, "n_layer": 1, "n_head": 1, "n_positions": 8}
    config = GPT2Config(**sizes, bos_token_id=None, eos_token_id=None)
    GPT2LMHeadModel(config).save_pretrained(folder)


def quantize_command(folder):
    return "quantize", folder, "--type", "f16", "--out", folder / "out.gguf"


@pytest.mark.parametrize("make", [llama2, llama3, qwen, smollm])
def test_written_files_encode_as_the_original(weft, tmp_path, make):
    original = make()
    add_model(write(tmp_path, original), original.get_vocab_size() + 7)
    weft.json(*quantize_command(tmp_path))
    path, text = tmp_path / "out.gguf", sample(4)
    assert tokenize(weft, path, text) == original.encode(text, add_special_tokens=False).ids
    if make is qwen:
        text = original.normalizer.normalize_str(text)  # llama.cpp has no NFC
    assert llama_cpp(path, text) == original.encode(text).ids
    weft.json("make-tokenizer", "--from", path, "--out", tmp_path / "saved")
    assert AutoTokenizer.from_pretrained(tmp_path / "saved").chat_template == TEMPLATE


@pytest.mark.parametrize("flags", [["--characters"], ["--vocab-size", "500"]], ids=["chars", "bpe"])
def test_wefts_own_tokenizers_are_written(weft, tmp_path, flags):
    text = sample(5).replace("\0", "").replace(MARK, "")
    (tmp_path / "corpus.txt").write_bytes(text.encode())
    weft.json("make-tokenizer", "--data", tmp_path / "corpus.txt", "--out", tmp_path, *flags)
    add_model(tmp_path, 500)
    weft.json(*quantize_command(tmp_path))
    ids = tokenize(weft, tmp_path, text)
    assert tokenize(weft, tmp_path / "out.gguf", text) == ids
    assert llama_cpp(tmp_path / "out.gguf", text) == ids


def test_a_splitting_without_a_name_is_not_written(weft, tmp_path):
    add_model(write(tmp_path, byte_level(pre_tokenizers.Split("a", "isolated"))), 2010)
    assert "GGUF cannot hold this tokenizer" in weft.error(*quantize_command(tmp_path))
    assert not (tmp_path / "out.gguf").exists()
