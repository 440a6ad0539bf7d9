"""Input past a limit is refused by name, within a second of CPU time and 1 GiB of address space.

Where a limit can only be found by reading, the input is the most costly that we know to pass it.
"""

import gzip
import io
import json
import random
import resource
import shutil
import struct
import zipfile

import pytest
from measuring import LONG, Usage, measure, process_seconds, process_status
from serving import save_chat_model, serve
from tiny_llama import save_tiny_llama

MIB, GIB = 1 << 20, 1 << 30
VALUES, TENSORS, TOKENS, MERGES = 1 << 22, 1 << 18, 1 << 22, 1 << 21
PACKED = {"Content-Encoding": "gzip"}
STRING, ARRAY = 8, 9  # GGUF's types


def check(name, usage, complaint, status=2):
    print(f"\n{name}: {usage.seconds:.2f} s, {usage.mebibytes:.0f} MiB", end=" ")
    assert usage.status == status and complaint in usage.stderr, usage
    assert usage.seconds < (1 if LONG else 3)  # a crowded machine slows even CPU time


def write(path, contents):
    """A pair is the first bytes and the size of a file whose rest is a hole."""
    start, size = contents if isinstance(contents, tuple) else (contents, None)
    with open(path, "wb") as file:
        file.write(start.encode() if isinstance(start, str) else start)
        file.truncate(size)


def safetensors(header):
    return struct.pack("<Q", len(header)) + header.encode()


def empty_tensors(count, prefix=""):
    entry = '{"dtype":"U8","shape":[0],"data_offsets":[0,0]}'
    return safetensors("{" + ",".join(f'"{prefix}{i}":{entry}' for i in range(count)) + "}")


def shard_index(count):
    return '{"weight_map":{' + ",".join(f'"{i}":"a"' for i in range(count)) + "}}"


def text(string):
    return struct.pack("<Q", len(string)) + string


def key(name, kind, value):
    return text(name) + struct.pack("<I", kind) + value


def array(kind, count, items=b""):
    return struct.pack("<IQ", kind, count) + items


def gguf(*keys, tensors=0, count=None):
    return b"GGUF" + struct.pack("<IQQ", 3, tensors, count or len(keys)) + b"".join(keys)


def endless_gguf():
    """The zeros of the hole are empty strings, so the header's end is never in sight."""
    return gguf(key(b"a", ARRAY, array(ARRAY, 2, array(STRING, 1 << 24))), count=2), GIB


def gguf_tokenizer(tokens, merges):
    return gguf(
        key(b"tokenizer.ggml.model", STRING, text(b"gpt2")),
        key(b"tokenizer.ggml.pre", STRING, text(b"gpt-2")),
        key(b"tokenizer.ggml.tokens", ARRAY, array(STRING, tokens, text(b"a") * tokens)),
        key(b"tokenizer.ggml.merges", ARRAY, array(STRING, merges, text(b"a a") * merges)),
    )


def field(number, payload):
    size = len(payload)
    varint = bytes([size]) if size < 128 else bytes([size & 127 | 128, size >> 7])
    return bytes([number << 3 | 2]) + varint + payload


def sentencepiece(pieces, times=1):
    settings = field(2, b"\x18\x02") + field(3, b"\x20\x00")  # BPE, which keeps all spaces
    return settings + b"".join(field(1, field(1, piece)) for piece in pieces) * times


def binary_words(longest):
    for size in range(1, longest + 1):
        yield from (format(i, f"0{size}b").encode() for i in range(1 << size))


def tokenizer(vocab=None, **fields):
    model = {"type": "BPE", "vocab": vocab or {"a": 0}, "merges": []}
    return json.dumps({"model": model} | fields)


def split_by(pattern):
    return {"type": "Split", "pattern": {"Regex": pattern}, "behavior": "Isolated"}


def gpt2_config(**sizes):
    return json.dumps({"model_type": "gpt2"} | sizes)


INSPECT = ("inspect", ".")
TOKENIZE = ("tokenize", ".", "--text", "a")
GENERATE = ("generate", ".", "--ids", 0)
TEMPLATE = ("template", ".", "--messages", "messages.json")
TRAIN = ("train", "--out", "run", "--data")
WEIGHTS, INDEX = "model.safetensors", "model.safetensors.index.json"
CONFIG, JINJA = "config.json", "chat_template.jinja"
PIPELINE, PIECES = "tokenizer.json", "tokenizer.model"
LOOPS = "{% for a in range(9999) %}{% for b in range(9999) %}{% endfor %}{% endfor %}"
HOARD = "{% set n = namespace(all=[]) %}{% for i in range(99) %}"
HOARD += "{% set n.all = n.all + ['a' * 9000000] %}{% endfor %}"

# The command, the file, what makes its contents, and the complaint.
FILES = {
    "json bytes": (INSPECT, CONFIG, lambda: ("{", 128 * MIB + 1), "128.0 MiB"),
    "json values": (INSPECT, CONFIG, lambda: "[" + "{}," * VALUES + "0]", "4194304 values"),
    "json depth": (INSPECT, CONFIG, lambda: "[" + "0," * (VALUES - 200) + "[" * 100, "100 levels"),
    "config size": (GENERATE, CONFIG, lambda: gpt2_config(n_embd=2**28 + 1), "268435456"),
    "config layers": (GENERATE, CONFIG, lambda: gpt2_config(n_layer=2**28), "is missing"),
    "safetensors header": (INSPECT, WEIGHTS, lambda: (b"\0\0\0\x10\0\0\0\0{", GIB), "100000000"),
    "safetensors tensors": (INSPECT, WEIGHTS, lambda: empty_tensors(TENSORS + 99), "262144"),
    "safetensors index": (INSPECT, INDEX, lambda: shard_index(TENSORS + 99), "262144"),
    "gguf header": (INSPECT, "a.gguf", endless_gguf, "128.0 MiB"),
    "gguf tensors": (INSPECT, "a.gguf", lambda: (gguf(tensors=65537), GIB), "65536"),
    "gguf keys": (INSPECT, "a.gguf", lambda: (gguf(count=65537), GIB), "65536"),
    "gguf name": (INSPECT, "a.gguf", lambda: gguf(key(b"a" * 4097, 0, b"0")), "4096"),
    "gguf array": (
        INSPECT,
        "a.gguf",
        lambda: (gguf(key(b"a", ARRAY, array(STRING, 2**24 + 1))), GIB),
        "16777216",
    ),
    "gguf depth": (INSPECT, "a.gguf", lambda: gguf(key(b"a", ARRAY, array(ARRAY, 1) * 99)), "16"),
    "gguf tokens": (TOKENIZE, "a.gguf", lambda: gguf_tokenizer(TOKENS + 1, 0), "4194304"),
    "gguf merges": (TOKENIZE, "a.gguf", lambda: gguf_tokenizer(1, MERGES + 1), "2097152"),
    "token id": (TOKENIZE, PIPELINE, lambda: tokenizer({"a": TOKENS}), "4194303"),
    "added token": (
        TOKENIZE,
        PIPELINE,
        lambda: tokenizer(added_tokens=[{"id": 1, "content": "a" * 4097}]),
        "4096",
    ),
    "pattern": (TOKENIZE, PIPELINE, lambda: tokenizer(pre_tokenizer=split_by("a" * 16385)), "16.0"),
    "pattern steps": (
        (*TOKENIZE[:-1], "a" * 99),
        PIPELINE,
        lambda: tokenizer(pre_tokenizer=split_by("(a|aa)+[bc]")),
        "match limit",
    ),
    "pattern memory": (
        (*TOKENIZE[:-1], "a" * 100_000),
        PIPELINE,
        lambda: tokenizer(pre_tokenizer=split_by("(?:(a)|b)*" + "(c)?" * 500)),
        "heap limit",
    ),
    "merges": (
        TOKENIZE,
        "merges.txt",
        lambda: b"a a\n" * (32 * MIB if LONG else MERGES + 1),
        "limit",
    ),
    "pieces file": (TOKENIZE, PIECES, lambda: (b"", 64 * MIB + 1), "64.0 MiB"),
    "pieces": (TOKENIZE, PIECES, lambda: sentencepiece([b"a"], TOKENS + 1), "4194304"),
    "piece": (
        TOKENIZE,
        PIECES,
        lambda: sentencepiece([b"a" * 1024] * 9000 + [b"a" * 1025]),
        "1024",
    ),
    "piece bytes": (TOKENIZE, PIECES, lambda: sentencepiece([b"a" * 1024], 16385), "16.0 MiB"),
    "piece merges": (TOKENIZE, PIECES, lambda: sentencepiece(binary_words(17)), "2097152 merges"),
    "template bytes": (TEMPLATE, JINJA, lambda: "a" * (256 * 1024 + 1), "256.0 KiB"),
    "template depth": (TEMPLATE, JINJA, lambda: "{{" + "(" * 200_000 + "}}", "64 levels"),
    "template steps": (TEMPLATE, JINJA, lambda: LOOPS, "10000000 steps"),
    "template string": (TEMPLATE, JINJA, lambda: "{{ 'a' * 10**10 }}", "32.0 MiB"),
    "template memory": (TEMPLATE, JINJA, lambda: HOARD, "chat template"),
    "corpus record": ((*TRAIN, "a.jsonl"), "a.jsonl", lambda: b" " * (129 * MIB), "128.0 MiB"),
}


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    yield tmp_path
    shutil.rmtree(tmp_path)  # pytest would keep gigabytes


@pytest.mark.parametrize("name", FILES)
def test_model_files(weft, folder, name):
    command, file, make, complaint = FILES[name]
    companions = {
        CONFIG: {WEIGHTS: empty_tensors(1)},
        "merges.txt": {"vocab.json": '{"a": 0, "aa": 1}'},
        JINJA: {PIPELINE: tokenizer(), "messages.json": '[{"role": "user", "content": "a"}]'},
    }
    for path, contents in (companions.get(file, {}) | {file: make()}).items():
        write(path, contents)
    check(name, measure(weft, *command, cap=GIB), complaint)


def test_shards_count_together(weft, folder):
    write(INDEX, json.dumps({"weight_map": {"a0": "a", "b0": "b"}}))
    write("a", empty_tensors(1000, "a"))
    write("b", empty_tensors(TENSORS - 900, "b"))
    check("safetensors shards", measure(weft, *INSPECT, cap=GIB), "262144")


def npy(header):
    return b"\x93NUMPY\x02\x00" + struct.pack("<I", len(header)) + header.encode()


def crowded_npz(members, directory):
    end = b"PK\x06\x06" + bytes(28) + struct.pack("<QQQ", members, directory, 0)
    locator = b"PK\x06\x07" + struct.pack("<IQI", 0, directory, 1)
    return bytes(directory) + end + locator + b"PK\x05\x06" + bytes(18)


def npz_that_unpacks_to(size):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("a.npy", bytes(size // 1000))
        archive.infolist()[0].compress_type = zipfile.ZIP_DEFLATED
        archive.infolist()[0].file_size = size
    return file.getvalue()


def idx(*sizes):
    return gzip.compress(struct.pack(f">I{len(sizes)}I", 0x800 + len(sizes), *sizes))


ARRAYS = {
    "npy header": ("a.npy", lambda: npy(" " * (MIB + 1)), "1048576"),
    "npy rank": ("a.npy", lambda: npy(f"{{'shape': {(1,) * 9}}}"), "8 axes"),
    "npz members": ("a.npz", lambda: crowded_npz(MIB + 1, 47 * MIB), "1048576"),
    "npz member": ("a.npz", lambda: npz_that_unpacks_to(8 * GIB + 1), "8.0 GiB"),
    "idx bytes": ("a.gz", lambda: idx(65536, 65537), "4.0 GiB"),
    "idx rank": ("a.gz", lambda: idx(*[1] * 9), "limit is 8"),
}


@pytest.mark.parametrize("name", ARRAYS)
def test_array_files(probe, folder, name):
    file, make, complaint = ARRAYS[name]
    write(file, make())
    check(name, measure(probe, "read-array", file, cap=GIB), complaint)


def filled(start, item, end):
    """A body of just under 4 MiB."""
    return start + item * ((4 * MIB - len(start) - len(end)) // len(item)) + end


def test_requests(weft, folder):
    text, chat = "/v1/completions", "/v1/chat/completions"
    turn = '{"role":"user","content":"a"}'
    word = "".join(random.Random(0).choices("etaoinshr", k=32_000))
    too_long = "the context of 4096"
    requests = {
        "body": (text, b" " * (4 * MIB + 1), {}, 413, "4194304"),
        "packed body": (text, gzip.compress(bytes(32 * MIB)), PACKED, 413, "4194304"),
        "headers": (text, "{}", {f"X-{i}": "a" * 1000 for i in range(70)}, 431, "65536"),
        "depth": (text, "[" + "0," * 10**6 + "[" * 100, {}, 400, "100 levels"),
        "values": (text, filled('{"prompt":[', "0,", "0]}"), {}, 400, "1048576"),
        "ids": (text, {"prompt": [0] * 10**6}, {}, 400, too_long),
        "prompt": (text, {"prompt": word * 130}, {}, 400, too_long),
        "prompts": (text, {"prompt": [word] * 130}, {}, 400, too_long),
        "message": (
            chat,
            {"messages": [{"role": "user", "content": word * 130}]},
            {},
            400,
            too_long,
        ),
        "messages": (chat, filled('{"messages":[', turn + ",", turn + "]}"), {}, 400, "16384"),
    }
    if LONG:  # a real vocabulary, whose merges take time
        weft("make-tokenizer", "--from", "openai-community/gpt2", "--out", folder)
        save_tiny_llama(folder, vocab_size=50257, max_position_embeddings=4096)
    else:
        save_chat_model(folder)
    weft.env["MALLOC_ARENA_MAX"] = "2"  # each reserves 64 MiB of addresses, 8 times a core
    with serve(weft, folder) as server:
        pid = server.process.pid
        resource.prlimit(pid, resource.RLIMIT_AS, (GIB, GIB))
        for name, (path, body, headers, status, complaint) in requests.items():
            start = process_seconds(pid)
            response = server.call("POST", path, body, headers)
            spent, peak = process_seconds(pid) - start, process_status(pid, "VmHWM") / 1024
            usage = Usage(response.status, spent, peak, response.json["error"]["message"])
            check(f"request {name}", usage, complaint, status)
        assert server.call("POST", text, {"prompt": "a"}).status == 200
