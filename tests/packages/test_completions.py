"""The archive's completion scripts, in real shells."""

import json
import os
import pty
import re
import select
import shlex
import subprocess

import pytest
from outside import TOOLS, run

SHELLS = ["bash", "fish", "zsh"]
# What is typed before Tab, and the words that the line then has.
CASES = {
    "weft gen": "weft generate",
    "weft --v": "weft --version",
    "weft generate --max-t": "weft generate --max-tokens",
    "weft generate x --dtype b": "weft generate x --dtype bf16",
    "weft generate x --dtype=b": "weft generate x --dtype=bf16",
    "weft devices --device c": "weft devices --device cpu",
    "weft train --checkpoint-a": "weft train --checkpoint-activations",
    "weft train --data my": "weft train --data 'my book.txt'",
    "weft train --steps my": "weft train --steps my",
    "weft chat --json some": "weft chat --json someone/tiny",
    "weft inspect sm": "weft inspect small.gguf",
    "weft completions z": "weft completions zsh",
}


@pytest.fixture
def env(prefix, tmp_path):
    for name in ("my book.txt", "small.gguf"):
        (tmp_path / name).touch()
    repository = tmp_path / ".cache/huggingface/hub/models--someone--tiny"
    snapshot = repository / "snapshots" / ("a" * 40)
    snapshot.mkdir(parents=True)
    (snapshot / "config.json").write_text("{}")
    (repository / "refs").mkdir()
    (repository / "refs/main").write_text(snapshot.name)
    path = f"{prefix / 'bin'}:{TOOLS['PATH']}"
    return {"PATH": path, "HOME": str(tmp_path), "SHARE": str(prefix / "share"), "TERM": "vt100"}


def press_tab(command, set_up, env):
    """Types each case and Tab at a terminal, and gives the words of each line."""
    ours, theirs = pty.openpty()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    shell = subprocess.Popen(["setsid", "--ctty", *command], env=env, cwd=env["HOME"], **streams)

    def answer(typed, pattern):
        os.write(ours, typed.encode())
        screen = ""
        while not (found := re.search(pattern, screen, re.S)):
            assert select.select([ours], [], [], 120)[0], screen
            screen += os.read(ours, 4096).decode()
        return found

    # Both editors turn bracketed paste on once they are reading keys.
    ready = r".*\x1b\[\?2004h"
    try:
        answer("", ready)
        answer(f"{set_up}; echo $((6 * 7))\n", "42\r\n" + ready)
        # Ctrl-A goes to the start of the line.
        show = "\t\x01printf '<%s>' @ \n"
        lines = [answer(typed + show, r"<@>(.*?>)(?!<)" + ready)[1] for typed in CASES]
        return [re.findall("<(.*?)>", line) for line in lines]
    finally:
        shell.kill()
        shell.wait()
        os.close(ours)
        os.close(theirs)


@pytest.mark.parametrize(
    ("command", "set_up"),
    [
        ("bash --norc", '. "$SHARE/bash-completion/completions/weft"'),
        ("zsh -f", 'fpath+=("$SHARE/zsh/site-functions"); autoload compinit; compinit -uD'),
        ("zsh -f", "autoload compinit; compinit -uD; source <(weft completions zsh)"),
    ],
)
def test_tab_completes(env, command, set_up):
    lines = press_tab(command.split(), set_up, env)
    # zsh ends a flag that takes a value with "=".
    assert [[word.rstrip("=") for word in line] for line in lines] == [
        shlex.split(line) for line in CASES.values()
    ]


def test_fish_completes(env):
    script = 'source "$SHARE/fish/vendor_completions.d/weft.fish"; complete --do-complete $argv'
    for typed, whole in CASES.items():
        offers = run("fish", "--no-config", "-c", script, typed, env=env, cwd=env["HOME"])
        first = [line.split("\t")[0] for line in offers.splitlines()][:1]
        assert first == ([] if typed == whole else shlex.split(whole)[-1:]), typed


@pytest.mark.parametrize("shell", SHELLS)
def test_every_flag_of_every_command_is_there(env, shell):
    script = json.loads(run("weft", "completions", shell, "--json", env=env))["script"]
    commands = re.findall(r"^  ([a-z][a-z-]+) ", run("weft", "--help", env=env), re.M)
    assert "generate" in commands
    for command in commands:
        flags = re.findall(r"^  --([a-z0-9-]+)", run("weft", command, "--help", env=env), re.M)
        start = "-l " if shell == "fish" else "--"
        assert flags and all(start + flag in script for flag in flags)


def test_another_shell_is_refused(env):
    assert "bash, fish, zsh" in run("weft", "completions", "csh", env=env, status=2)
