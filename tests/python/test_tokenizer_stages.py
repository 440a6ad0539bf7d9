"""Every stage of tokenizer.json against Hugging Face's tokenizers, as read and as saved again."""

import json

import pytest
from tokenizer_support import END, LLAMA3_PATTERN, random_text, tokenize
from tokenizers import Tokenizer, models, pre_tokenizers, trainers


def byte_level(prefix_space=False, regex=False):
    return {
        "type": "ByteLevel",
        "add_prefix_space": prefix_space,
        "trim_offsets": True,
        "use_regex": regex,
    }


def split(pattern, behavior="Isolated", invert=False, kind="Regex"):
    return {"type": "Split", "pattern": {kind: pattern}, "behavior": behavior, "invert": invert}


def words(*steps, **last):
    return {"pre_tokenizer": {"type": "Sequence", "pretokenizers": [*steps, byte_level(**last)]}}


def added(content, **flags):
    names = ("single_word", "lstrip", "rstrip", "normalized", "special")
    return {"content": content} | dict.fromkeys(names, False) | flags


@pytest.fixture(scope="module")
def base():
    """Its merges cross every kind of boundary, so that a wrong split changes the ids."""
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False)
    trainer = trainers.BpeTrainer(
        vocab_size=6000, special_tokens=[END], initial_alphabet=pre_tokenizers.ByteLevel.alphabet()
    )
    tokenizer.train_from_iterator(random_text(seed=0, cases=6000).split(END), trainer)
    return tokenizer.to_str()


def write_variant(base, folder, changes):
    spec = json.loads(base)
    for key, value in changes.items():
        if key == "model":
            spec[key] |= value
        elif key == "added_tokens":
            first = len(spec["model"]["vocab"])
            spec[key] += [{"id": first + i} | token for i, token in enumerate(value)]
        else:
            spec[key] = value
    (folder / "tokenizer.json").write_text(json.dumps(spec))


NFC = {"normalizer": {"type": "NFC"}}
ADDED = [
    added("[left]", lstrip=True),
    added("[right]", rstrip=True, special=True),
    added("lone", single_word=True),
    added("[right]most"),
    added("[e\u0301]", normalized=True),
    added("[o\u0301]"),
    added("two words", special=True),
]
BEHAVIORS = ["Isolated", "Removed", "MergedWithPrevious", "MergedWithNext", "Contiguous"]
VARIANTS = {
    "no split": {},
    "prefix space": {"pre_tokenizer": byte_level(prefix_space=True, regex=True)},
    "llama 3": words(split(LLAMA3_PATTERN)) | {"model": {"ignore_merges": True}},
    "qwen 2": words(split(LLAMA3_PATTERN.replace("{1,3}", ""))) | NFC,
    "smollm": words({"type": "Digits", "individual_digits": True}, regex=True),
    "digit runs": words({"type": "Digits", "individual_digits": False}, prefix_space=True),
    "nested class": words(split(r" ?[^(\s|[.,!?])]+")),
    "anchors": words(split(r"^\s+|\s+$|\p{Han}+|\u00e9")),
    "empty matches": words(split(r"\p{Lu}*")),
    "literal": words(split(".", kind="String"), split("|", kind="String")),
    "added": {"added_tokens": ADDED} | NFC,
    "unknown": {"pre_tokenizer": None, "model": {"unk_token": END}},
    "fused unknown": {"pre_tokenizer": None, "model": {"unk_token": END, "fuse_unk": True}},
} | {
    f"{behavior} {invert}": words(split(r"[\s.a]", behavior, invert))
    for behavior in BEHAVIORS
    for invert in (False, True)
}


@pytest.mark.parametrize("name", VARIANTS)
def test_matches_tokenizers(weft, base, tmp_path, name):
    write_variant(base, tmp_path, VARIANTS[name])
    weft.json("make-tokenizer", "--from", tmp_path, "--out", tmp_path / "saved")
    extra = [token["content"] for token in ADDED] + ["[é]", "[ó]"]
    text = random_text(seed=name, cases=600, extra=extra)

    oracle = Tokenizer.from_file(str(tmp_path / "tokenizer.json"))
    expected = oracle.encode(text).ids
    assert tokenize(weft, tmp_path, text) == expected
    assert tokenize(weft, tmp_path / "saved", text) == expected
    assert Tokenizer.from_file(str(tmp_path / "saved/tokenizer.json")).encode(text).ids == expected
    oracle.encode_special_tokens = True
    assert tokenize(weft, tmp_path, text, "--no-special") == oracle.encode(text).ids


def test_ignore_merges_takes_whole_words(weft, base, tmp_path):
    write_variant(base, tmp_path, {"model": {"ignore_merges": True, "merges": []}})
    assert tokenize(weft, tmp_path, "Hello") == [json.loads(base)["model"]["vocab"]["Hello"]]


def test_a_long_run_of_marks_is_normalized(weft, base, tmp_path):
    write_variant(base, tmp_path, NFC)
    text = "e" + "\u0301\u0323" * 100_000
    oracle = Tokenizer.from_file(str(tmp_path / "tokenizer.json"))
    assert tokenize(weft, tmp_path, text) == oracle.encode(text).ids


SUFFIX = [{"Sequence": {"id": "A", "type_id": 0}}, {"SpecialToken": {"id": END, "type_id": 0}}]


@pytest.mark.parametrize(
    ("changes", "named"),
    [
        ({"model": {"type": "Unigram"}}, "Unigram"),
        ({"model": {"dropout": 0.1}}, "model.dropout"),
        ({"model": {"byte_fallback": True}}, "model.byte_fallback"),
        ({"model": {"end_of_word_suffix": "</w>"}}, "model.end_of_word_suffix"),
        ({"model": {"merges": [["a"]]}}, "model.merges[0]"),
        ({"model": {"vocab": []}}, "model.vocab"),
        ({"normalizer": {"type": "Sequence", "normalizers": [{"type": "NFKC"}]}}, "NFKC"),
        ({"pre_tokenizer": {"type": "Whitespace"}}, "Whitespace"),
        ({"pre_tokenizer": {"type": "Metaspace", "replacement": "_"}}, "replacement"),
        ({"normalizer": {"type": "Prepend", "prepend": "_"}}, "normalizer.prepend"),
        ({"decoder": {"type": "WordPiece"}}, "WordPiece"),
        ({"post_processor": {"type": "RobertaProcessing"}}, "RobertaProcessing"),
        ({"post_processor": {"type": "TemplateProcessing", "single": SUFFIX}}, "single"),
        ({"added_tokens": [added("a")]}, "the vocabulary gives it"),
        (words(byte_level(), split("a")), "after ByteLevel"),
        (words(split("a", behavior="Sideways")), "Sideways"),
        (words(split("(a")), "does not compile"),
        (words(split(r"[\p{L}&&[^a]]")), "&&"),
        (words(split(r"(a+)+[bc]")), "fails on this text"),
    ],
)
def test_refuses_by_name(weft, base, tmp_path, changes, named):
    write_variant(base, tmp_path, changes)
    assert named in weft.error("tokenize", tmp_path, "--text", "a" * 60)
