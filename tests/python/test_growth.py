"""Ten times the corpus, prompt or tensors take no more CPU time and memory than they must."""

import itertools
import json
import random
import shutil
import string

import numpy as np
import pytest
from gguf_support import write_gguf
from measuring import LONG, measure
from safetensors.numpy import save_file
from serving import save_chat_model

TRAIN = ["--layers", 1, "--heads", 1, "--width", 16, "--context", 16, "--batch", 2, "--steps", 1]
# Not 10: caches miss more, and the clock is coarse. Quadratic work would give 100.
LINEAR = 25


@pytest.fixture(autouse=True)
def workspace(weft, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    weft.env["WEFT_CACHE_DIR"] = str(tmp_path / "cache")
    yield
    shutil.rmtree(tmp_path)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    save_chat_model(folder := tmp_path_factory.mktemp("model"))
    return folder


def prose(size):
    """Words whose frequencies fall as those of a language do."""
    draw = random.Random(0)
    words = ["".join(draw.choices(string.ascii_lowercase, k=2 + i % 7)) for i in range(5000)]
    weights = list(itertools.accumulate(1 / rank for rank in range(1, len(words) + 1)))
    page = " ".join(draw.choices(words, cum_weights=weights, k=20_000)) + "\n"
    return (page * (size // len(page) + 1))[:size]


def grow(weft, name, usual, command_for, *, time=LINEAR, mebibytes):
    """`time` bounds the ratio of the two runs, and `mebibytes` their difference."""
    small, large = (measure(weft, *command_for(size)) for size in (usual, 10 * usual))
    print(
        f"\n{name}, {usual} and {10 * usual}: {small.seconds:.2f} and {large.seconds:.2f} s,",
        f"{small.mebibytes:.0f} and {large.mebibytes:.0f} MiB",
        end=" ",
    )
    assert small.status == large.status == 0, (small, large)
    assert large.seconds < time * max(small.seconds, 0.02)
    assert large.mebibytes - small.mebibytes < mebibytes


@pytest.mark.parametrize("kind", ["txt", "jsonl"])
def test_a_corpus_is_never_held(weft, tmp_path, kind):
    def command(size):
        text = prose(size)
        if kind == "jsonl":
            text = "".join(
                json.dumps({"text": text[i : i + 999]}) + "\n" for i in range(0, size, 999)
            )
        (tmp_path / f"a.{kind}").write_text(text)
        flags = ["--tokenizer", "bpe:1000", "--val-tokens", 100, *TRAIN]
        return ["train", "--data", f"a.{kind}", "--out", size, *flags]

    grow(weft, f"corpus.{kind}, bytes", 10**7 if LONG else 400_000, command, mebibytes=3)


@pytest.mark.parametrize("kind", ["prose", "word", "spaces"])
def test_encoding(weft, tmp_path, kind):
    (tmp_path / "a.txt").write_text(prose(50_000) + "a" * 999 + " " * 999)
    weft("make-tokenizer", "--data", "a.txt", "--out", "tokenizer", "--vocab-size", 500)

    def command(size):
        text = {"prose": prose(size), "word": "a" * size, "spaces": " " * size + "a"}[kind]
        (tmp_path / "a.txt").write_text(text)
        return ["tokenize", "tokenizer", "--file", "a.txt"]

    grow(weft, f"encoding {kind}, bytes", 100_000, command, mebibytes=64)


def test_a_conversation(weft, tmp_path, model):
    def command(size):
        turns = [{"role": "user", "content": "How long is a piece of string?"}] * size
        (tmp_path / "a.json").write_text(json.dumps(turns))
        return ["template", model, "--messages", "a.json", "--json"]

    grow(weft, "conversation, messages", 500, command, mebibytes=64)


def test_a_prompt_takes_linear_memory(weft, tmp_path, model):
    def command(size):
        (tmp_path / "a.txt").write_text(prose(size))
        return ["generate", model, "--prompt-file", "a.txt", "--context", 50_000, "--max-tokens", 1]

    # Attention's work is quadratic. One head's scores would take 95 MiB at 5,000 tokens.
    usual = 4096 if LONG else 500
    grow(weft, "prompt, tokens", usual, command, time=200, mebibytes=usual / 32)


@pytest.mark.parametrize("kind", ["safetensors", "gguf"])
def test_listing_tensors(weft, kind):
    def command(size):
        tensors = {f"blk.{i}.weight": np.zeros(8, np.float32) for i in range(size)}
        path = f"{size}.{kind}"
        write_gguf(path, "llama", {}, tensors) if kind == "gguf" else save_file(tensors, path)
        return ["inspect", path, "--json"]

    grow(weft, f"{kind}, tensors", 5000 if LONG else 1000, command, mebibytes=160 if LONG else 32)


def test_training_and_loading_many_tensors(weft, tmp_path):
    (tmp_path / "a.txt").write_text(prose(5000))

    def train(layers):
        flags = ["--tokenizer", "char", "--sample-tokens", 0, *TRAIN[2:], "--layers", layers]
        return ["train", "--data", "a.txt", "--out", f"run{layers}", *flags]

    def generate(layers):
        return ["generate", f"run{layers}/last", "--ids", 0, "--max-tokens", 2]

    usual = 100 if LONG else 30
    grow(weft, "training, layers", usual, train, mebibytes=2 * usual)
    grow(weft, "loading, layers", usual, generate, mebibytes=usual)
