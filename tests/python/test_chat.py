"""`weft chat` through pipes and a terminal."""

import json
import os
import pty
import select
import shutil
import termios
import time
from pathlib import Path

import pytest
import torch
from tokenizer_support import gpt2_folder
from tokenizers import Tokenizer
from transformers import GPT2Config, GPT2LMHeadModel

SCRIPT = "<think>\nhm\x1b[31m\n</think>\n\nHi\x1b]0;x\x07\x9b 🙂<|endoftext|>"
SHOWN = "Hi\\x1b]0;x\\x07"
LONG = " x" * 60


@pytest.fixture(scope="module")
def tokenizer():
    return Tokenizer.from_file(str(gpt2_folder() / "tokenizer.json"))


@pytest.fixture(scope="module")
def scripted(tmp_path_factory, tokenizer):
    """Sees only the last message. After one token it says SCRIPT; after LONG, " la" without end."""
    folder = tmp_path_factory.mktemp("scripted")
    torch.manual_seed(0)
    model = GPT2LMHeadModel(GPT2Config(n_embd=32, n_layer=1, n_head=1, n_positions=60_000))
    body = model.requires_grad_(False).transformer
    for weight in body.h.parameters():
        weight.zero_()
    table = body.wte.weight.copy_(torch.nn.functional.layer_norm(body.wte.weight, [32]))
    script = tokenizer.encode(SCRIPT).ids
    body.wpe.weight[:] = 100 * table[tokenizer.encode(" la").ids]
    body.wpe.weight[: len(script)] = 100 * table[script]
    model.save_pretrained(folder)
    shutil.copy(gpt2_folder() / "tokenizer.json", folder)
    (folder / "chat_template.jinja").write_text("{{ messages[-1].content }}")
    return folder


@pytest.fixture
def chat(weft, tmp_path):
    def run(model, typed, *flags, encoding="utf-8"):
        (tmp_path / "input").write_bytes(typed.encode(encoding))
        with open(tmp_path / "input") as file:
            return weft("chat", model, "--device", "cpu", "--threads", 1, *flags, stdin=file)

    return run


def replies(result):
    return [json.loads(line) for line in result.stdout.split("\n")[:-1]]


def test_two_greedy_turns_equal_transformers(chat, smollm2):
    questions = ["What is the capital of France?", "And of Italy?"]
    result = chat(smollm2.name, "\n".join(questions), "--json", "--dtype=f32", "--max-tokens=12")
    messages, seen = [], 0
    for question, reply in zip(questions, replies(result), strict=True):
        messages.append({"role": "user", "content": question})
        prompt = smollm2.tokenizer.apply_chat_template(
            messages, add_generation_prompt=True, return_tensors="pt"
        )
        ids = smollm2.model.generate(**prompt, max_new_tokens=12, do_sample=False)[0].tolist()
        assert reply["prompt_tokens"] == prompt["input_ids"][0].tolist()
        assert reply["prompt_tokens"] + reply["tokens"] == ids
        assert reply["content"] == smollm2.tokenizer.decode(reply["tokens"][:-1])
        assert (reply["finish_reason"], reply["cached_tokens"]) == ("eos", seen)
        messages.append({"role": "assistant", "content": reply["content"]})
        seen = len(ids) - 1


def test_reasoning_is_set_apart_and_controls_are_spelled_out(chat, scripted):
    result = chat(scripted, "a\n")
    assert result.stdout.startswith(SHOWN) and result.stdout.endswith(" 🙂\n")
    assert "[thinking]\nhm\\x1b[31m\n[done thinking]" in result.stderr
    assert "tokens/s" in result.stderr
    assert not set("\x1b\x07\x9b") & set(result.stdout + result.stderr)
    (reply,) = replies(chat(scripted, "a", "--json"))
    assert (reply["reasoning"], reply["content"]) == ("hm\x1b[31m", "Hi\x1b]0;x\x07\x9b 🙂")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_commands_and_errors(chat, scripted, tokenizer, encoding):
    lines = ["é", "", LONG, "/nope", "/a/b", "/clear", '"""', "c", "/exit", '"""', "/exit", "d"]
    template = (
        "{% for m in messages if m.role != 'assistant' %}{{ m.content }}{{ end }}{% endfor %}"
    )
    flags = ["--system=S", "--chat-template", template, "--variables", '{"end": "|"}']
    flags += ["--json", "--context=40", "--max-tokens=2"]
    first, too_long, unknown, *rest = replies(
        chat(scripted, "\r\n".join(lines), *flags, encoding=encoding)
    )
    assert "context of 40" in too_long["error"] and "/nope" in unknown["error"]
    prompts = [tokenizer.decode(reply["prompt_tokens"]) for reply in (first, *rest)]
    assert prompts == ["S|é|", "S|é|/a/b|", "S|c\n/exit|"]


class Terminal:
    def __init__(self, weft, *args, term):
        self.keys, device = pty.openpty()
        termios.tcsetwinsize(device, (24, 200))

        def take_terminal():
            os.login_tty(0)

        streams = dict.fromkeys(["stdin", "stdout", "stderr"], device)
        env = {"TERM": term, "LC_ALL": "C"}
        self.process = weft.start(*args, env=env, preexec_fn=take_terminal, **streams)
        os.close(device)
        self.unread = b""

    def settle(self):
        """The editor draws first, and only then takes the terminal and waits for a key."""
        status = Path(f"/proc/{self.process.pid}/stat")
        time.sleep(0.05 if status.exists() else 0.5)
        while status.exists() and status.read_text().rpartition(") ")[2][0] in "RD":
            time.sleep(0.01)

    def type(self, keys, until):
        """Returns what appeared, up to `until`."""
        os.write(self.keys, keys.encode())
        while until.encode() not in self.unread:
            assert select.select([self.keys], [], [], 60)[0], self.unread
            self.unread += os.read(self.keys, 4096)
        shown, self.unread = self.unread.split(until.encode(), 1)
        return shown.decode()


@pytest.fixture
def terminal(weft, scripted):
    started = []

    def start(*flags, term):
        flags = ["--device=cpu", "--threads=1", "--context=60000", *flags]
        started.append(Terminal(weft, "chat", scripted, *flags, term=term))
        started[-1].type("", until="> ")
        return started[-1]

    yield start
    for each in started:
        each.process.kill()
        each.process.wait()
        os.close(each.keys)


@pytest.mark.parametrize("term", ["xterm", "dumb"])
def test_ctrl_c_stops_a_reply_and_ctrl_d_leaves(terminal, term):
    screen = terminal(term=term)
    screen.type(LONG + "\r", until=" la la")
    assert "finished by stop" in screen.type("\x03", until="\n> ")
    shown = screen.type("a\r", until="\n> ")
    assert SHOWN in shown and "\x1b[31m" not in shown and "\x07" not in shown
    assert ("\x1b[2m" in shown) == (term == "xterm")
    screen.settle()
    screen.type("\x04", until="\n")
    assert screen.process.wait(60) == 0


def test_editing_and_history(terminal, tokenizer):
    screen = terminal("--json", "--max-tokens=1", term="xterm")

    def prompt_after(keys):
        screen.settle()
        screen.type(keys + "\r", until='"prompt_tokens": ')
        ids = json.loads(screen.type("", until=', "tokens"'))
        screen.type("", until="\n> ")
        return tokenizer.decode(ids)

    assert prompt_after("éz\x7fb\x01a") == "aéb"
    assert prompt_after("\x1b[A!") == "aéb!"
    screen.settle()
    screen.type("lost", until="lost")
    screen.settle()
    screen.type("\x03", until="\n> ")
    assert prompt_after("c") == "c"
