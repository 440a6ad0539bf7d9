"""Tokenizers that Weft learns and saves, as transformers sees them."""

import json

import pytest
from tokenizer_support import END, random_text, shared_data, tokenize
from tokenizers import Tokenizer, models, pre_tokenizers, trainers
from transformers import AutoTokenizer


def make(weft, folder, corpus, *flags):
    (folder / "corpus.txt").write_bytes(corpus.encode())
    out = folder / "made"
    weft.json("make-tokenizer", "--data", folder / "corpus.txt", "--out", out, *flags)
    return out


def load_beside_model(folder, model_type):
    (folder / "config.json").write_text(json.dumps({"model_type": model_type}))
    return AutoTokenizer.from_pretrained(folder)


def test_learns_the_merges_that_tokenizers_learns(weft, tmp_path):
    corpus = random_text(seed=2, cases=4000)
    made = json.loads(
        (make(weft, tmp_path, corpus, "--vocab-size", "1201") / "tokenizer.json").read_bytes()
    )

    oracle = Tokenizer(models.BPE())
    oracle.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(vocab_size=1200, min_frequency=2, initial_alphabet=alphabet)
    oracle.train_from_iterator(corpus.split(END), trainer)
    expected = json.loads(oracle.to_str())["model"]
    assert len(expected["vocab"]) == 1200
    assert made["model"]["merges"] == expected["merges"]
    assert made["model"]["vocab"] == expected["vocab"]


@pytest.mark.parametrize("model_type", ["gpt2", "llama"])
@pytest.mark.parametrize("flags", [["--vocab-size", "700"], ["--characters"]], ids=["bpe", "chars"])
def test_transformers_loads_it(weft, tmp_path, model_type, flags):
    folder = make(weft, tmp_path, random_text(seed=3, cases=2000), *flags)
    loaded = load_beside_model(folder, model_type)
    text = random_text(seed=4, cases=300)
    ids = tokenize(weft, folder, text)
    assert loaded(text)["input_ids"] == ids
    assert loaded.decode(ids) == text
    assert loaded.eos_token_id == (None if "--characters" in flags else 699)


def test_a_saved_bos_reaches_transformers(weft, tmp_path):
    folder = make(weft, tmp_path, "ab ab", "--vocab-size", "258")
    spec = json.loads((folder / "tokenizer.json").read_bytes())["model"]
    (folder / "tokenizer.json").unlink()
    (folder / "vocab.json").write_text(json.dumps(spec["vocab"] | {END: 257}))
    (folder / "merges.txt").write_text("a b\n")
    (folder / "tokenizer_config.json").write_text('{"add_bos_token": true}')
    weft.json("make-tokenizer", "--from", folder, "--out", tmp_path / "again")
    assert load_beside_model(tmp_path / "again", "gpt2")("ab")["input_ids"] == [257, 256]
    assert tokenize(weft, tmp_path / "again", "ab") == [256]


def test_an_unknown_character_is_an_error_in_both(weft, tmp_path):
    folder = make(weft, tmp_path, "abc", "--characters")
    assert "'é' (U+00E9)" in weft.error("tokenize", folder, "--text", "abé")
    with pytest.raises(Exception, match="no such character"):
        load_beside_model(folder, "gpt2")("abé")


def test_shakespeare_has_65_characters(weft, tmp_path):
    data = shared_data("tinyshakespeare.txt")
    made = weft.json("make-tokenizer", "--data", data, "--characters", "--out", tmp_path)
    assert made == {"vocab_size": 65}


def test_does_not_overwrite_a_tokenizer(weft, tmp_path):
    folder = make(weft, tmp_path, "abc", "--characters")
    before = (folder / "tokenizer.json").read_bytes()
    data = tmp_path / "corpus.txt"
    assert "exists" in weft.error(
        "make-tokenizer", "--data", data, "--vocab-size", "300", "--out", folder
    )
    assert (folder / "tokenizer.json").read_bytes() == before
