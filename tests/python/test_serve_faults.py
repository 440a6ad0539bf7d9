"""`weft serve` under a crowd of good and bad clients, and on a GPU that fails."""

import collections
import contextlib
import http.client
import json
import os
import random
import signal
import socket
import statistics
import struct
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from measuring import LONG, process_seconds, process_status
from serving import save_chat_model, serve

TEXT, CHAT = "/v1/completions", "/v1/chat/completions"
GREEDY = {"temperature": 0, "max_tokens": 24}
CLIENTS = 64
SECONDS, PAUSE = (600, 2) if LONG else (5, 0.8)
TIMEOUT = 10 if LONG else 3


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    save_chat_model(path := tmp_path_factory.mktemp("served"))
    return path


def post(path, body):
    body = body if isinstance(body, bytes) else json.dumps(body).encode()
    return f"POST {path} HTTP/1.1\r\nContent-Length: {len(body)}\r\n\r\n".encode() + body


def text_of(reply):
    choice = reply["choices"][0]
    turn = choice.get("message") or choice.get("delta") or {}
    return choice.get("text") or (turn.get("reasoning_content") or "") + (turn.get("content") or "")


def reply_on(link, pause=0.0):
    """The status, and the text that was generated."""
    response = http.client.HTTPResponse(link)
    response.begin()
    body = b""
    while piece := response.read(1000):
        body += piece
        time.sleep(pause)
    if response.status != 200:
        return response.status, ""
    if not body.startswith(b"data: "):
        return 200, text_of(json.loads(body))
    *events, last, _ = body.decode().split("\n\n")
    assert last == "data: [DONE]"
    return 200, "".join(text_of(json.loads(event.removeprefix("data: "))) for event in events)


def lone_replies(server, count):
    """(path, body, text) for prompts that share their starts, so that cached pages are reused.

    A batch may round another way, so replies in which two tokens nearly tie are left out.
    """
    draw, cases = random.Random(0), []
    openings = ["", *("".join(draw.choices("abcdef ", k=size)) for size in (70, 150))]
    while len(cases) < count:
        prompt = draw.choice(openings) + "".join(draw.choices("uvwxyz ", k=draw.randint(1, 80)))
        body = GREEDY | {"messages": [{"role": "user", "content": prompt}]}
        path, body = draw.choice([(CHAT, body), (TEXT, GREEDY | {"prompt": prompt})])
        wanted = {"logprobs": True, "top_logprobs": 2} if path == CHAT else {"logprobs": 2}
        reply = server.call("POST", path, body | wanted).json
        steps = reply["choices"][0]["logprobs"]
        if path == CHAT:
            pairs = [[top["logprob"] for top in step["top_logprobs"]] for step in steps["content"]]
        else:
            pairs = [list(step.values()) for step in steps["top_logprobs"]]
        if len(pairs) == GREEDY["max_tokens"] and all(abs(p[0] - p[1]) > 1e-3 for p in pairs):
            cases.append((path, body, text_of(reply)))
    return cases


class Client:
    """Each method is one visit, and checks what comes back."""

    def __init__(self, server, cases, seed):
        self.server, self.cases, self.random = server, cases, random.Random(seed)

    def request(self):
        path, body, text = self.random.choice(self.cases)
        return post(path, body | {"stream": self.random.random() < 0.5}), (200, text)

    def rest(self):
        time.sleep(self.random.uniform(0, 2 * PAUSE))

    def steady(self):
        with self.server.send(b"") as link:
            for _ in range(3):
                self.rest()
                request, expected = self.request()
                link.sendall(request)
                assert reply_on(link) == expected
        return 3

    def slow(self):
        request, expected = self.request()
        with self.server.send(b"") as link:
            for start in range(0, len(request), 40):
                link.sendall(request[start : start + 40])
                time.sleep(PAUSE / 10)
            assert reply_on(link, PAUSE / 10) == expected
        return 1

    def leaving(self):
        endless = {"prompt": "a", "max_tokens": 999, "ignore_eos": True, "n": 2}
        request = post(TEXT, endless | {"stream": self.random.random() < 0.5})
        cut = self.random.choice([None, None, self.random.randrange(len(request))])
        with self.server.send(request[:cut]) as link:
            time.sleep(self.random.uniform(0, 0.01))
            if self.random.random() < 0.5:  # a reset, in place of an orderly close
                link.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        self.rest()
        return 1

    def malformed(self):
        faults = [
            (b"\x16\x03\x01" + self.random.randbytes(200).replace(b"\n", b"") + b"\r\n\r\n", 400),
            (post(TEXT, b'{"prompt": "a"'), 400),
            (post(TEXT, b"[" * 100_000), 400),
            (post(TEXT, {"prompt": [10**6]}), 400),
            (post(TEXT, {"prompt": "a" * 20_000}), 400),
            (post(CHAT, {"messages": [{"role": 7}]}), 400),
            (
                post(TEXT, b"").replace(b"Content-Length: 0", b"Transfer-Encoding: chunked")
                + b"z\r\n",
                400,
            ),
            (post(TEXT, b"").replace(b"Length: 0", b"Length: 99999999999"), 413),
            (post("/v1/nothing", {}), 404),
            (post(TEXT, {"prompt": "a"})[:-3], 408),
        ]
        request, status = self.random.choice(faults)
        with self.server.send(request) as link:
            assert reply_on(link)[0] == status, request[:200]
        self.rest()
        return 1


def test_a_crowd(weft, folder):
    kinds = ["steady"] * 4 + ["slow"] * 2 + ["leaving", "malformed"]
    flags = ("--context", 1024, "--cache-tokens", 4096, "--client-timeout", TIMEOUT)
    with serve(weft, folder, *flags) as server:
        pid = server.process.pid
        cases = lone_replies(server, 200 if LONG else 30)

        def descriptors():
            return len(os.listdir(f"/proc/{pid}/fd"))

        def visit(number):
            kind, client = kinds[number % len(kinds)], Client(server, cases, number)
            requests = collections.Counter()
            while time.monotonic() < end:
                requests[kind] += getattr(client, kind)()
            return requests

        idle, start = descriptors(), process_seconds(pid)
        end, memory, most_running = time.monotonic() + SECONDS, [], 0
        with ThreadPoolExecutor(CLIENTS) as pool:
            visits = pool.map(visit, range(CLIENTS))
            while time.monotonic() < end:
                memory.append(process_status(pid, "VmRSS") / 1024)
                most_running = max(most_running, server.call("GET", "/health").json["running"])
                time.sleep(0.1)
            requests = sum(visits, collections.Counter())

        size = len(memory) // 10
        tenths = [statistics.median(memory[i * size :][: size + 1]) for i in range(10)]
        print(
            f"\n{dict(requests)}; up to {most_running} running;",
            f"{process_seconds(pid) - start:.0f} s of CPU;",
            f"MiB by tenth {[round(m, 1) for m in tenths]}",
            end=" ",
        )
        assert requests.keys() == set(kinds)
        assert tenths[-1] - tenths[4] < (2 if LONG else 8)
        health = server.await_load(0, 0)
        assert health["free_cache_tokens"] == health["cache_tokens"]
        wait_until(lambda: descriptors() <= idle)


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_it_outlives_a_full_gpu_and_a_lost_one(probe, folder):
    environment = {"GALLIVM_PERF": "nopt", "WEFT_GPU_PROFILE": "baseline"}
    with serve(probe, folder, "--context", 64, device="gpu", env=environment) as server:

        def complete():
            return server.call("POST", TEXT, {"prompt": "abc", "temperature": 0, "max_tokens": 4})

        def is_healthy():
            with contextlib.suppress(ConnectionError):
                return server.call("GET", "/health").status == 200

        server.process.send_signal(signal.SIGUSR2)
        refusal = complete()
        assert (refusal.status, refusal.json["error"]["code"]) == (503, "out_of_memory")
        server.process.send_signal(signal.SIGUSR2)
        expected = text_of(complete().json)

        server.process.send_signal(signal.SIGUSR1)
        refusal = complete()
        assert refusal.status == 503 and "the device was lost" in refusal.json["error"]["message"]
        wait_until(is_healthy)
        assert text_of(complete().json) == expected != ""
