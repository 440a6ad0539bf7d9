"""Downloads, against a mock hub and huggingface_hub's view of the cache."""

import json
import os
import pty
import ssl
import subprocess
import threading
import time

import numpy as np
import pytest
from filelock import FileLock
from gguf_support import write_gguf
from huggingface_hub import hf_hub_download, scan_cache_dir, try_to_load_from_cache
from mock_hub import MockHub, etag_of
from safetensors.numpy import save

NAME = MockHub.name
WEIGHTS = "model.safetensors"
CONFIG = {"config.json": b'{"model_type": "tiny"}'}


def weights(count, name="w"):
    return save({name: np.arange(count, dtype=np.float32)})


FILES = CONFIG | {
    WEIGHTS: weights(50_000),
    "tokenizer.json": b"{}",
    "vocab.json": b"{ }",
    "pytorch_model.bin": b"unwanted",
    "README.md": b"unwanted",
}
WEIGHTS_ETAG = etag_of(WEIGHTS, FILES[WEIGHTS])


@pytest.fixture
def cache(tmp_path):
    return tmp_path / "home" / ".cache" / "huggingface" / "hub"


@pytest.fixture
def hub(weft, tmp_path):
    server = MockHub()
    server.publish(FILES)
    loader = {name: value for name, value in os.environ.items() if name.endswith("LIBRARY_PATH")}
    weft.env = loader | {"HOME": str(tmp_path / "home"), "HF_ENDPOINT": server.url}
    yield server
    server.close()


def parameters(weft, name=NAME, **options):
    return weft.json("inspect", name, **options)["parameters"]


def status(code, headers=None):
    return lambda handler, _: handler.reply(code, headers)


def cut_after(count):
    return lambda handler, data: handler.send_file(data, cut=count)


def ranges(hub):
    return [request.range for request in hub.requests if request.server == "storage"]


@pytest.mark.parametrize("is_mirror", [False, True])
def test_fetches_what_is_needed_and_then_needs_no_network(weft, hub, is_mirror):
    hub.is_mirror = is_mirror
    assert parameters(weft) == 50_000
    assert hub.downloads() == {"config.json", WEIGHTS}
    weft("models", "--pull", NAME)
    assert hub.downloads() == {"config.json", WEIGHTS, "tokenizer.json"}
    hub.requests.clear()
    assert parameters(weft) == 50_000
    assert hub.requests == []


def test_tokenize_fetches_no_weights(weft, hub):
    vocabulary = {"vocab.json": b'{"a": 0, "b": 1, "ab": 2}', "merges.txt": b"#version: 0.2\na b\n"}
    hub.publish(vocabulary | {WEIGHTS: FILES[WEIGHTS]})
    assert weft.json("tokenize", NAME, "--text", "abb")["ids"] == [2, 1]
    assert hub.downloads() == set(vocabulary)


def test_huggingface_hub_reads_our_cache(weft, hub, cache):
    weft("inspect", NAME)
    for file in ("config.json", WEIGHTS):
        path = hf_hub_download(NAME, file, cache_dir=cache, local_files_only=True)
        with open(path, "rb") as stream:
            assert stream.read() == FILES[file]
    absent = try_to_load_from_cache(NAME, "generation_config.json", cache_dir=cache)
    assert absent is not None and not isinstance(absent, str)
    report = scan_cache_dir(cache)
    assert report.warnings == []
    assert [(repo.repo_id, set(repo.refs)) for repo in report.repos] == [(NAME, {"main"})]


def test_we_read_the_cache_of_huggingface_hub(weft, hub, cache):
    for file in ("config.json", WEIGHTS):
        hf_hub_download(NAME, file, cache_dir=cache, endpoint=hub.url, token=False)
    hub.requests.clear()
    assert parameters(weft, env={"HF_HUB_OFFLINE": "1"}) == 50_000
    assert hub.requests == []
    # The cache does not say whether there is a generation_config.json, so Weft asks, once.
    assert parameters(weft) == parameters(weft) == 50_000
    assert [request.file for request in hub.requests] == ["generation_config.json"]


def test_a_usable_cache_outlives_the_hub(weft, hub, cache):
    for file in ("config.json", WEIGHTS):
        hf_hub_download(NAME, file, cache_dir=cache, endpoint=hub.url, token=False)
    hub.close()
    assert "using the cached files" in weft("inspect", NAME).stderr
    assert "not a local folder" in weft.error("inspect", "acme/other", status=1)


@pytest.mark.parametrize(
    ("variables", "folder"),
    [
        ({"XDG_CACHE_HOME": "~/x"}, "x/huggingface/hub"),
        ({"XDG_CACHE_HOME": "~/x", "HF_HOME": "~/h é"}, "h é/hub"),
        ({"HF_HOME": "~/h", "HF_HUB_CACHE": "~/c"}, "c"),
    ],
)
def test_cache_variables(weft, hub, tmp_path, variables, folder):
    weft("inspect", NAME, env=variables)
    assert (tmp_path / "home" / folder / "models--acme--tiny/blobs" / WEIGHTS_ETAG).is_file()


def test_shards(weft, hub):
    def publish(second):
        index = json.dumps({"weight_map": {"a": "one.safetensors", "b": second}}).encode()
        shards = {"one.safetensors": weights(3, "a"), "two.safetensors": weights(4, "b")}
        hub.publish(CONFIG | shards | {f"{WEIGHTS}.index.json": index})

    publish("two.safetensors")
    assert parameters(weft) == 7
    hub.requests.clear()
    assert parameters(weft) == 7 and hub.requests == []
    publish("../../two.safetensors")
    assert "leads out" in weft.error("models", "--pull", NAME)
    assert parameters(weft) == 7


def test_revisions_files_and_updates(weft, hub):
    first = hub.refs["main"]
    hub.publish(CONFIG | {WEIGHTS: weights(5), "b c.safetensors": weights(6)}, "refs/pr/1")
    assert parameters(weft) == parameters(weft, hub.old_name) == 50_000
    assert parameters(weft, f"{NAME}@refs/pr/1") == 5
    assert parameters(weft, f"{NAME}@refs/pr/1:b c.safetensors") == 6
    hub.publish(CONFIG | {WEIGHTS: weights(7)})
    assert parameters(weft) == 50_000
    listed = {row["name"]: row["parameters"] for row in weft.json("models", "--pull", NAME)}
    assert listed == {
        NAME: 7,
        f"{NAME}@{first}": 50_000,
        f"{NAME}@refs/pr/1": 5,
        hub.old_name: 50_000,
    }


def test_a_cached_commit_that_the_hub_dropped(weft, hub):
    weft("inspect", NAME)
    snapshot = weft.json("models")[0]["path"]
    os.remove(f"{snapshot}/{WEIGHTS}")
    assert weft.json("models")[0]["status"] == "partial"
    old = hub.refs["main"]
    hub.publish(CONFIG | {WEIGHTS: weights(7)})
    del hub.commits[old]
    assert parameters(weft) == 7


def test_a_damaged_blob_is_reported_and_replaced(weft, hub, cache):
    weft("inspect", NAME)
    os.truncate(cache / "models--acme--tiny/blobs" / WEIGHTS_ETAG, 1000)
    assert "download it again" in weft.error("inspect", NAME)
    [entry] = weft.json("models")
    assert entry["status"] == "damaged"
    os.remove(f"{entry['path']}/{WEIGHTS}")
    assert parameters(weft) == 50_000


@pytest.mark.parametrize("source", ["variable", "file"])
def test_the_token_goes_to_the_hub_alone(weft, hub, cache, source):
    cache.mkdir(parents=True)
    (cache.parent / "token").write_text("from-file\r\n")
    result = weft(
        "inspect", NAME, env={"HF_TOKEN": "from-variable" if source == "variable" else ""}
    )
    seen = {(request.server, request.token) for request in hub.requests}
    assert seen == {("hub", f"Bearer from-{source}"), ("storage", None)}
    assert "from-" not in result.stderr


def test_cut_connections_resume(weft, hub):
    hub.faults["GET", WEIGHTS] = [cut_after(1000)] * 6
    assert parameters(weft) == 50_000
    assert ranges(hub) == [None] + [f"bytes={1000 * n}-" for n in range(1, 7)]


def test_a_later_run_resumes(weft, hub):
    hub.faults["GET", WEIGHTS] = [cut_after(5000), status(400)]
    weft.error("inspect", NAME, status=1)
    assert parameters(weft) == 50_000
    assert ranges(hub) == [None, "bytes=5000-", "bytes=5000-"]


@pytest.mark.parametrize(
    "faults",
    [
        [status(503), status(500)],
        [cut_after(9), lambda handler, data: handler.reply(200, body=data)],
        [
            cut_after(9),
            lambda handler, data: handler.reply(206, {"Content-Range": "bytes 0-"}, data),
        ],
        [cut_after(9), status(416)],
        [lambda handler, data: handler.send_file(data[::-1], cut=9)],
        [lambda handler, data: handler.send_file(data[:9])],
        [lambda *_: time.sleep(20)],
    ],
    ids=["busy", "range ignored", "wrong range", "range refused", "bad start", "short", "stall"],
)
def test_recovers(weft, hub, cache, faults):
    hub.faults["GET", WEIGHTS] = faults
    weft("inspect", NAME, env={"HF_HUB_DOWNLOAD_TIMEOUT": 1})
    assert faults == []
    assert (cache / "models--acme--tiny/blobs" / WEIGHTS_ETAG).read_bytes() == FILES[WEIGHTS]


def test_waits_as_long_as_the_server_asks(weft, hub):
    hub.faults["HEAD", "config.json"] = [status(429, {"Retry-After": 1})]
    start = time.monotonic()
    weft("inspect", NAME)
    assert time.monotonic() - start >= 1


def reversed_bytes(handler, data):
    handler.send_file(data[::-1])


def described_as(commit, etag, size=0):
    return status(200, {"X-Repo-Commit": commit, "ETag": etag, "Content-Length": size})


@pytest.mark.parametrize(
    ("method", "file", "fault", "exit_status", "complaint"),
    [
        ("GET", WEIGHTS, reversed_bytes, 1, "checksum"),
        ("GET", "config.json", reversed_bytes, 1, "checksum"),
        ("GET", WEIGHTS, lambda handler, data: handler.send_file(data * 2), 1, "sent more"),
        ("GET", WEIGHTS, status(502), 1, "HTTP 502 (5 attempts)"),
        ("GET", WEIGHTS, lambda h, _: h.reply(302, {"Location": h.path}), 1, "more than 10"),
        ("HEAD", WEIGHTS, status(403, {"X-Error-Code": "GatedRepo"}), 2, "gated"),
        ("HEAD", WEIGHTS, described_as("a" * 40, "a" * 64, 2**60), 1, "free"),
        ("HEAD", "config.json", status(200), 1, "HF_ENDPOINT"),
        ("HEAD", "config.json", described_as("../x", "abc"), 1, "no valid commit"),
        ("HEAD", "config.json", described_as("a" * 40, "../x"), 1, "no valid commit or ETag"),
    ],
)
def test_gives_up_cleanly(weft, hub, cache, method, file, fault, exit_status, complaint):
    hub.faults[method, file] = [fault] * 20
    assert complaint in weft.error("inspect", NAME, status=exit_status)
    assert list(cache.glob(f"*/snapshots/*/{file}")) == []
    hub.faults.clear()
    assert parameters(weft) == 50_000


@pytest.mark.parametrize(
    ("name", "variables", "complaint"),
    [
        ("acme/typo", {}, "set HF_TOKEN"),
        (f"{NAME}@typo", {}, "no revision 'typo'"),
        (f"{NAME}:typo.gguf", {}, "typo.gguf"),
        (NAME, {"HF_HUB_OFFLINE": "true"}, "HF_HUB_OFFLINE"),
        (NAME, {"HF_TOKEN": "two\r\nlines: x"}, "one word"),
        (NAME, {"HF_ENDPOINT": "mirror"}, "HF_ENDPOINT"),
        *[
            (path, {}, "not a hub name")
            for path in ("./a", "a/b/c", "../a", "a.gguf", f"{NAME}:../a", f"{NAME}@../a", "a b")
        ],
    ],
)
def test_bad_names_and_settings(weft, hub, cache, name, variables, complaint):
    assert complaint in weft.error("inspect", name, env=variables)
    assert hub.downloads() == set() and not cache.exists()


def test_processes_share_one_download(weft, hub):
    def slowly(handler, data):
        time.sleep(0.5)
        handler.send_file(data)

    hub.faults["GET", WEIGHTS] = [slowly]
    for process in [weft.start("inspect", NAME, "--json") for _ in range(3)]:
        assert json.loads(process.communicate(timeout=60)[0])["parameters"] == 50_000
    assert ranges(hub) == [None]


def test_a_download_outlives_a_bad_hub_and_the_process_that_began_it(weft, hub, cache):
    stalled, killed = threading.Event(), threading.Event()

    def stall(*_):
        stalled.set()
        killed.wait(60)

    storm = [status(429), cut_after(30_000), status(503), cut_after(1), status(500), cut_after(0)]
    hub.faults["GET", WEIGHTS] = faults = [cut_after(50_000), stall, *storm]
    with weft.start("inspect", NAME) as first:
        assert stalled.wait(60)
        second = weft.start("inspect", NAME, "--json")
        assert any("waiting" in line for line in second.stderr)
        first.kill()
    killed.set()
    assert json.loads(second.communicate(timeout=60)[0])["parameters"] == 50_000
    assert faults == [] and ranges(hub)[2] == "bytes=50000-" and ranges(hub)[-1] == "bytes=80001-"
    assert (cache / "models--acme--tiny/blobs" / WEIGHTS_ETAG).read_bytes() == FILES[WEIGHTS]
    assert list(cache.glob("*/blobs/*.incomplete")) == []


def test_waits_for_the_lock_of_huggingface_hub(weft, hub, cache):
    with FileLock(cache / ".locks/models--acme--tiny" / f"{WEIGHTS_ETAG}.lock"):
        process = weft.start("inspect", NAME)
        assert any("waiting" in line for line in process.stderr)
        assert ranges(hub) == []
    process.communicate(timeout=60)
    assert process.returncode == 0


def test_a_proxy(weft, hub):
    hub.is_mirror = True
    # The second port stands in for the proxy: it takes requests for whole URLs too.
    weft("inspect", NAME, env={"http_proxy": hub.storage_url})
    assert {request.server for request in hub.requests} == {"storage"}


@pytest.mark.parametrize("variable", ["SSL_CERT_FILE", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE"])
def test_certificates(weft, hub, tmp_path, variable):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes"
    names = "-subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    files = ["-keyout", key, "-out", certificate]
    subprocess.run([*request.split(), *names.split(), *files], check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    weft.env["HF_ENDPOINT"] = hub.serve("hub", tls) + "/"
    assert variable in weft.error("inspect", NAME, status=1)
    weft.env[variable] = str(certificate)
    assert "insecure" in weft.error("inspect", NAME, status=1)  # its storage is plain HTTP
    hub.is_mirror = True
    assert parameters(weft) == 50_000


def test_a_bar_on_a_terminal_and_lines_otherwise(weft, hub, tmp_path):
    hub.faults["GET", WEIGHTS] = [cut_after(100_000)]
    reader, writer = pty.openpty()
    weft("inspect", NAME, stderr=writer, env={"HF_HOME": tmp_path})
    shown = os.read(reader, 1 << 16).decode()
    os.close(reader)
    os.close(writer)
    assert f"\r{WEIGHTS} [#######" in shown
    lines = weft("inspect", NAME).stderr
    assert f"downloaded {WEIGHTS}" in lines and "\x1b" not in lines


def test_gguf_files_are_fetched_and_listed_one_by_one(weft, hub, tmp_path):
    tensors = {name: np.ones(4, np.float32) for name in "abc"}
    write_gguf(tmp_path / "a.gguf", "llama", {}, tensors)
    write_gguf(tmp_path / "b.gguf", "qwen2", {}, tensors, split_max_tensors=2)
    files = {f"q4/{path.name}": path.read_bytes() for path in tmp_path.glob("*.gguf")}
    hub.publish(files | CONFIG)
    names = [f"{NAME}:q4/a.gguf", f"{NAME}:q4/b-00001-of-00002.gguf"]
    assert [parameters(weft, name) for name in names] == [12, 12]
    assert hub.downloads() == set(files)
    rows = weft.json("models")
    listed = [(row["name"], row["architecture"], row["status"]) for row in rows]
    assert listed == [(names[0], "llama", "complete"), (names[1], "qwen2", "complete")]
    assert sum(row["bytes"] for row in rows) == sum(map(len, files.values()))
