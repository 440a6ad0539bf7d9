"""What the tokenizer tests share."""

import functools
import random
import tempfile
from pathlib import Path

import pytest
from huggingface_hub import snapshot_download

ROOT = Path(__file__).resolve().parents[2]
END = "<|endoftext|>"
LLAMA3_PATTERN = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*"
    r"|\s*[\r\n]+|\s+(?!\S)|\s+"
)

FRAGMENTS = [
    *"abetxyzAQ019 .,!?'\"-_#<>|\\\n\r\t\x00\x0b\x0c\x1c\x7f",
    *"\x85\xa0\xad\u180e\u2003\u200b\u200d\u2028\u3000\ufeff\ufffd",  # spaces and near-spaces
    *"éßſİΩЖ中あ한ก٣²½Ⅷ€🙂𝒜",
    *"\u0301\u0323\u0308\u0344\u212b\u0958\u1100\u1161\u11a8",  # what NFC changes
    *["  ", "   ", "\n\n", "\r\n", " the", "ing", "Hello", "aaaa", "1234567", "3.14"],
    *["'s", "'S", "'ll", "'LL", "'re", "'ve", "'t", "'d", "'m", "<|end", END],
]


def tokenize(weft, model, text, *flags):
    with tempfile.TemporaryFile() as file:
        file.write(text if isinstance(text, bytes) else text.encode())
        file.seek(0)
        return weft.json("tokenize", model, "--file", "-", *flags, stdin=file)["ids"]


@functools.cache
def gpt2_folder():
    files = ["config.json", "tokenizer*.json", "vocab.json", "merges.txt"]
    return Path(snapshot_download("openai-community/gpt2", allow_patterns=files))


def shared_data(name):
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the folder ../shared/data is absent")
    return folder / name


def random_text(seed, cases, extra=()):
    """Short texts, joined by a special token so that each has its own start and end."""
    rng = random.Random(seed)
    fragments = FRAGMENTS + list(extra)
    # The first letter keeps the start from looking like a byte-order mark or UTF-16.
    texts = ("".join(rng.choices(fragments, k=rng.randrange(24))) for _ in range(cases))
    return END.join(["start", *texts])
