"""The tokenizers of the Llama family, from folders, against transformers and SentencePiece."""

import json
import time

import pytest
import sentencepiece
from huggingface_hub import snapshot_download
from tokenizer_families import (
    TEMPLATE,
    llama2,
    llama3,
    qwen,
    sample,
    sentencepiece_model,
    write,
)
from tokenizer_support import random_text, tokenize
from tokenizers import Tokenizer
from transformers import AutoTokenizer

LLAMA = {"tokenizer_class": "LlamaTokenizer"}
FAMILIES = {
    "legacy": (llama2, {}),
    "legacy, normalized tokens": (lambda: llama2(normalized=True), {}),
    "no byte fallback": (lambda: llama2(byte_fallback=False), {}),
    "first": (lambda: llama2("first"), {}),
    "always, split": (lambda: llama2("always", split=True), {}),
    "never": (lambda: llama2("never"), {}),
    "class": (llama2, LLAMA),
    "class, legacy": (llama2, LLAMA | {"legacy": True}),
    "class, no prefix": (lambda: llama2("first"), LLAMA | {"add_prefix_space": False}),
    "llama 3": (llama3, {}),
    "qwen": (qwen, {"tokenizer_class": "Qwen2Tokenizer"}),
}


def plain_ids(oracle, text):
    return oracle(text, add_special_tokens=False)["input_ids"]


@pytest.mark.parametrize("name", FAMILIES)
def test_matches_transformers_as_read_and_as_saved(weft, tmp_path, name):
    make, config = FAMILIES[name]
    oracle = AutoTokenizer.from_pretrained(write(tmp_path, make(), **config))
    weft.json("make-tokenizer", "--from", tmp_path, "--out", tmp_path / "saved")
    saved = AutoTokenizer.from_pretrained(tmp_path / "saved")
    assert saved.chat_template == TEMPLATE

    for text in (sample(name), " a", "<s>a", "  <s> a"):
        ids = plain_ids(oracle, text)
        assert tokenize(weft, tmp_path, text) == ids
        assert saved(text)["input_ids"] == oracle(text)["input_ids"]
        assert saved.decode(ids) == oracle.decode(ids)
    text = sample(name)
    assert tokenize(weft, tmp_path / "saved", text) == plain_ids(oracle, text)
    backend = oracle.backend_tokenizer
    backend.encode_special_tokens = True
    expected = backend.encode(text, add_special_tokens=False).ids
    assert tokenize(weft, tmp_path, text, "--no-special") == expected


def test_qwen_from_vocab_and_merges(weft, tmp_path):
    write(tmp_path, qwen(), tokenizer_class="Qwen2Tokenizer")
    (tmp_path / "tokenizer.json").unlink()
    qwen().model.save(str(tmp_path))
    assert tokenize(weft, tmp_path, sample(1)) == qwen().encode(sample(1)).ids


def test_smollm2(weft):
    folder = snapshot_download("HuggingFaceTB/SmolLM2-135M-Instruct", allow_patterns="*.json")
    # The model lacks some rare bytes, such as 0x04, and both sides leave them out.
    text = random_text(seed=1, cases=3000, extra=["<|im_start|>", "<|im_end|>", "\x04"])
    assert (
        tokenize(weft, folder, text)
        == Tokenizer.from_file(f"{folder}/tokenizer.json").encode(text).ids
    )
    assert "U+0004" in weft("tokenize", folder, "--text", "a\x04b").stderr
    # transformers 5 drops the file's Digits step, which matters only where a digit follows spaces.
    text = "<|im_start|>user\nIs 1234567 naïve?  中文 🙂<|im_end|>\n"
    assert tokenize(weft, folder, text) == AutoTokenizer.from_pretrained(folder)(text)["input_ids"]


def test_long_text_without_spaces(weft, tmp_path):
    write(tmp_path, llama2("first"))
    text = "aaaaHelloing中" * 30_000
    start = time.monotonic()
    ids = tokenize(weft, tmp_path, text)
    assert time.monotonic() - start < 20  # quadratic time would take minutes
    assert ids == llama2("first").encode(text, add_special_tokens=False).ids


@pytest.mark.parametrize(
    "changes",
    [{}, {"byte_fallback": False, "add_dummy_prefix": False, "split_by_whitespace": False}],
    ids=["llama", "other"],
)
def test_tokenizer_model_matches_sentencepiece(weft, tmp_path, changes):
    (tmp_path / "tokenizer.model").write_bytes(sentencepiece_model(**changes))
    oracle = sentencepiece.SentencePieceProcessor(model_proto=sentencepiece_model(**changes))
    text = sample(2)
    assert tokenize(weft, tmp_path, text, "--no-special") == oracle.encode(text)

    weft.json("make-tokenizer", "--from", tmp_path, "--out", tmp_path / "saved")
    text = text.replace("<s>", "").replace("</s>", "")
    saved = AutoTokenizer.from_pretrained(tmp_path / "saved")
    assert saved(text)["input_ids"] == oracle.encode(text, add_bos=True)


def test_settings_beside_tokenizer_model(weft, tmp_path):
    oracle = AutoTokenizer.from_pretrained(write(tmp_path, llama2(), **LLAMA))
    (tmp_path / "tokenizer.json").unlink()
    (tmp_path / "tokenizer.model").write_bytes(sentencepiece_model())
    assert tokenize(weft, tmp_path, sample(3)) == plain_ids(oracle, sample(3))

    config = LLAMA | {"eos_token": "<|im_end|>", "add_bos_token": False}
    (tmp_path / "tokenizer_config.json").write_text(json.dumps(config))
    weft.json("make-tokenizer", "--from", tmp_path, "--out", tmp_path / "saved")
    saved = AutoTokenizer.from_pretrained(tmp_path / "saved")
    assert (saved.bos_token_id, saved.eos_token_id, saved("")["input_ids"]) == (1, 900, [])


@pytest.mark.parametrize(
    ("changes", "size", "named"),
    [
        ({"model_type": "unigram", "vocab_size": 400}, None, "Unigram"),
        ({"normalization_rule_name": "nmt_nfkc"}, None, "nmt_nfkc"),
        ({"remove_extra_whitespaces": True}, None, "remove_extra_whitespaces"),
        ({}, 0, "cut short"),
        ({}, 5000, "cut short"),
    ],
)
def test_refuses_a_tokenizer_model_by_name(weft, tmp_path, changes, size, named):
    (tmp_path / "tokenizer.model").write_bytes(sentencepiece_model(**changes)[:size])
    assert named in weft.error("tokenize", tmp_path, "--text", "a")
