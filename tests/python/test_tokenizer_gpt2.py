"""GPT-2's real tokenizer, from either set of files."""

import codecs
import shutil
import time

import pytest
from tokenizer_support import END, gpt2_folder, random_text, shared_data, tokenize
from tokenizers import Tokenizer


@pytest.fixture(params=[["tokenizer.json"], ["vocab.json", "merges.txt"]], ids=["json", "txt"])
def model(request, tmp_path):
    for name in request.param:
        shutil.copyfile(gpt2_folder() / name, tmp_path / name)
    return tmp_path


@pytest.fixture(scope="module")
def oracle():
    return Tokenizer.from_file(str(gpt2_folder() / "tokenizer.json"))


KNOWN = {
    "": [],
    "a   b": [64, 220, 220, 275],
    "a\n\nb": [64, 198, 198, 65],
    "a\n\n": [64, 628],
    "naïve 中": [2616, 38776, 220, 40792],
    "x\xa0y": [87, 1849, 88],
    "e\u0301": [68, 136, 223],
    f"a{END}b": [64, 50256, 65],
    "####": [4242],
    "🙂": [8582, 25081],
}


def test_known_ids(weft, model):
    for text, ids in KNOWN.items():
        assert weft.json("tokenize", model, "--text", text) == {"ids": ids}, text


def test_special_tokens_as_text(weft, model):
    assert tokenize(weft, model, f"a{END}b", "--no-special") == [
        64,
        27,
        91,
        437,
        1659,
        5239,
        91,
        29,
        65,
    ]


def test_bytes_that_are_not_utf8_are_kept_with_a_warning(weft, tmp_path):
    (tmp_path / "latin1.txt").write_bytes(b"caf\xe9")
    result = weft("tokenize", gpt2_folder(), "--file", tmp_path / "latin1.txt")
    assert result.stdout == "66 1878 165\n"
    assert "UTF-8" in result.stderr


def test_pieces_cannot_steer_a_terminal(weft):
    table = weft("tokenize", gpt2_folder(), "--text", "Hi there\x1b", "--pieces").stdout
    assert '" there"' in table and '"\\x1b"' in table
    pieces = weft.json("tokenize", gpt2_folder(), "--text", "a🙂", "--pieces")["pieces"]
    assert pieces == ["a", "\ufffd", "\ufffd\ufffd"]


def test_long_words(weft, oracle):
    # Quadratic time would take many minutes on these.
    start = time.monotonic()
    assert tokenize(weft, gpt2_folder(), "a" * 400_000) == [24794] * 100_000
    assert time.monotonic() - start < 20
    for text in (" " * 400_000 + "x", "7" * 400_000, "中" * 100_000):
        assert tokenize(weft, gpt2_folder(), text) == oracle.encode(text).ids


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_encodings_of_the_text(weft, encoding):
    assert tokenize(weft, gpt2_folder(), "naïve 中".encode(encoding)) == KNOWN["naïve 中"]


def test_files_saved_on_windows(weft, model):
    for file in model.iterdir():
        file.write_bytes(codecs.BOM_UTF8 + file.read_bytes().replace(b"\n", b"\r\n"))
    assert tokenize(weft, model, f"####{END}naïve 中") == [4242, 50256, *KNOWN["naïve 中"]]


@pytest.mark.parametrize(
    ("name", "count"), [("tinyshakespeare.txt", 338_025), ("wikitext-2-test.txt", 295_877)]
)
def test_corpora(weft, oracle, name, count):
    ids = weft.json("tokenize", gpt2_folder(), "--file", shared_data(name))["ids"]
    assert len(ids) == count
    assert ids == oracle.encode(shared_data(name).read_bytes().decode()).ids


def test_random_text(weft, model, oracle):
    text = random_text(seed=1, cases=5000)
    assert tokenize(weft, model, text) == oracle.encode(text).ids


@pytest.mark.parametrize(
    ("name", "contents", "complaint"),
    [
        ("merges.txt", "#version: 0.2\na b\na b c\n", "line 3 must be two tokens"),
        ("merges.txt", "zzzq zzzq\n", "line 1 needs the token 'zzzq'"),
        ("merges.txt", "h e\ni n\n", "has 2 merges, but vocab.json needs 50000"),
        ("vocab.json", '{"a": 0, "b": 0}', "two tokens have the id 0"),
        ("vocab.json", '{"a": 4000000000}', "token id 4000000000 is outside"),
        ("vocab.json", '{"a": 0', "not valid JSON"),
        ("tokenizer_config.json", '{"tokenizer_class": "RobertaTokenizer"}', "RobertaTokenizer"),
    ],
)
def test_bad_vocab_and_merges(weft, tmp_path, name, contents, complaint):
    for file in ("vocab.json", "merges.txt"):
        shutil.copyfile(gpt2_folder() / file, tmp_path / file)
    (tmp_path / name).write_text(contents)
    assert complaint in weft.error("tokenize", tmp_path, "--text", "a")
