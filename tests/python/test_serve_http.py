"""The bounds and guards of `weft serve`, and its start and end."""

import gzip
import http.client
import json
import select
import signal
import time

import openai
import pytest
from conftest import Weft
from serving import save_chat_model, serve

COMPLETIONS = "/v1/completions"
SHORT = {"prompt": "a", "max_tokens": 1}
ENDLESS = {"prompt": "a", "max_tokens": 200_000, "ignore_eos": True}
ROOM = ("--context", 200_000, "--max-running", 1, "--max-queue", 1)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    path = tmp_path_factory.mktemp("served")
    save_chat_model(path)
    return path


@pytest.fixture(scope="module")
def server(folder):
    limits = ("--max-body", "8K", "--client-timeout", 1, "--allow-origin", "http://localhost:3000")
    with serve(Weft(), folder, *ROOM, *limits) as running:
        yield running


def post(fields):
    body = json.dumps(fields)
    return f"POST {COMPLETIONS} HTTP/1.1\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode()


def reply_on(link):
    response = http.client.HTTPResponse(link)
    response.begin()
    return response.status, response.read().decode()


@pytest.mark.parametrize(
    "status, method, path, body, headers",
    [
        (404, "GET", "/v1/%ff", None, {}),
        (404, "POST", "/v1/embeddings", SHORT, {}),
        (405, "GET", COMPLETIONS, None, {}),
        (405, "DELETE", "/v1/models/x", None, {}),
        (400, "POST", COMPLETIONS, None, {}),
        (400, "POST", COMPLETIONS, "[]", {}),
        (400, "POST", COMPLETIONS, b'{"prompt": "\xff"}', {}),
        (400, "POST", COMPLETIONS, "[" * 4000 + "]" * 4000, {}),
        (400, "POST", COMPLETIONS, "{}", {"Content-Length": "-2"}),
        (413, "POST", COMPLETIONS, b" " * 3_000_000, {}),
        (413, "POST", COMPLETIONS, [b" " * 1000] * 9, {}),  # chunked
        (413, "POST", COMPLETIONS, gzip.compress(b" " * 10**6), {"Content-Encoding": "gzip"}),
        (414, "GET", "/" + "a" * 10_000, None, {}),
        (431, "GET", "/health", None, {f"X-{i}": "a" * 1000 for i in range(70)}),
        (403, "POST", COMPLETIONS, SHORT, {"Origin": "http://localhost:3001"}),
        (403, "POST", COMPLETIONS, SHORT, {"Origin": "null"}),
        (403, "GET", "/v1/models", None, {"Host": "rebound.example:8080"}),
    ],
    ids=lambda value: str(value)[:20],
)
def test_refusals_have_openais_body(server, status, method, path, body, headers):
    response = server.call(method, path, body, headers)
    assert response.status == status
    assert list(response.json["error"]) == ["message", "type", "param", "code"]
    assert not response.getheader("Access-Control-Allow-Origin")


def test_what_plain_clients_send(server):
    body = json.dumps(SHORT).encode().ljust(8192)
    form = {"Content-Type": "application/x-www-form-urlencoded", "Host": "LOCALHOST:1"}
    assert server.call("POST", COMPLETIONS, body, form).status == 200
    assert server.call("POST", COMPLETIONS, [body[:5], body[5:]]).status == 200
    assert server.call("HEAD", "/health", None, {"Host": "[::1]:1"}).status == 200
    with server.send(b"") as link:
        for _ in range(8):
            link.sendall(post(SHORT | {"stream": True}))
            assert reply_on(link)[1].endswith("\n\ndata: [DONE]\n\n")
    with server.send(post(SHORT | {"stream": True}).replace(b"/1.1", b"/1.0")) as link:
        assert link.makefile("rb").read().endswith(b"\n\ndata: [DONE]\n\n")


def test_an_allowed_page_may_read_replies(server):
    page = {"Origin": "http://localhost:3000", "Access-Control-Request-Headers": "content-type"}
    for response in (
        server.call("OPTIONS", COMPLETIONS, None, page),
        server.call("POST", COMPLETIONS, SHORT, page),
    ):
        assert response.status in (200, 204)
        assert response.getheader("Access-Control-Allow-Origin") == page["Origin"]


def test_a_trickling_client_is_cut_off(server):
    start = time.monotonic()
    with server.send(post(SHORT | {"user": " " * 500})[:-500]) as link:
        while not select.select([link], [], [], 0.1)[0]:
            link.sendall(b" ")
        assert reply_on(link)[0] == 408 and time.monotonic() - start < 10


def test_a_client_that_stops_reading_is_dropped(server):
    with server.send(post(ENDLESS | {"stream": True, "logprobs": 20, "n": 2})):
        server.await_load(1, 1)
        server.await_load(0, 0)


@pytest.mark.parametrize("stream", [False, True])
def test_a_full_queue_and_clients_that_leave(server, stream):
    with server.send(post(ENDLESS | {"stream": stream})):
        server.await_load(1, 0)
        with server.send(post(ENDLESS | {"stream": stream})):
            server.await_load(1, 1)
            with pytest.raises(openai.RateLimitError) as refusal:
                server.client.completions.create(model="", **SHORT)
            assert refusal.value.response.headers["Retry-After"] == "1"
        server.await_load(1, 0)
    health = server.await_load(0, 0)
    assert health["free_cache_tokens"] == health["cache_tokens"]


@pytest.mark.parametrize(
    "flags, env", [(("--api-key", "secret"), {}), ((), {"WEFT_API_KEY": "secret"})]
)
def test_api_key(weft, folder, flags, env):
    with serve(weft, folder, *flags, key="secret", env=env) as server:
        assert server.client.models.list().data
        assert server.call("GET", "/health").status == 200
        assert server.call("POST", COMPLETIONS, SHORT).status == 401
        for wrong in ("secre", "secretsecret", "Secret"):
            with pytest.raises(openai.AuthenticationError, match="invalid_api_key"):
                server.client.with_options(api_key=wrong).models.list()


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM])
def test_shutdown_answers_those_who_wait(weft, folder, how):
    with serve(weft, folder, *ROOM) as server, server.send(b"GET"):
        with server.send(post(ENDLESS)) as running:
            server.await_load(1, 0)
            chunks = server.client.completions.create(model="", stream=True, **SHORT)
            server.process.send_signal(how)
            assert reply_on(running)[0] == 503
        with pytest.raises(openai.APIError, match="shutting down"):
            list(chunks)
        assert server.process.wait(10) == 0
        assert "warning" not in server.process.stderr.read()


def test_what_stops_it_from_starting(weft, folder, server):
    command = ("serve", folder, "--device", "cpu", "--port")
    assert "in use" in weft.error(*command, server.port, status=1)
    assert "empty" in weft.error(*command, 0, "--api-key", "")
    assert "cannot hold" in weft.error(*command, 0, "--cache-tokens", 10)
