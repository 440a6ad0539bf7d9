#!/usr/bin/env python3
"""Times Weft and llama.cpp from the start of the process until it prints its first new token.

Both read one GGUF file, which must hold a tokenizer. A cold run has no compiled shaders, neither
the program's nor the driver's. The file is in the page cache for every run.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from programs import Rate, common_arguments

PROMPT = "Once upon a time"


def seconds_to_first_token(command: list[str], cache: str) -> float:
    caches = ["XDG_CACHE_HOME", "WEFT_CACHE_DIR", "__GL_SHADER_DISK_CACHE_PATH"]
    env = os.environ | dict.fromkeys(caches, cache)
    with tempfile.TemporaryFile("w+") as errors:
        start = time.perf_counter()
        with subprocess.Popen(
            command, env=env, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=errors
        ) as process:
            assert process.stdout is not None
            printed = b""
            # Both repeat the prompt first.
            while not printed.partition(PROMPT.encode())[2] and (byte := process.stdout.read(1)):
                printed += byte
            seconds = time.perf_counter() - start
            process.stdout.read()
        errors.seek(0)
        if process.returncode != 0 or not printed.partition(PROMPT.encode())[2]:
            sys.exit(f"{command[0]} printed no token:\n{errors.read()}")
    return seconds


def main() -> None:
    parser = common_arguments(__doc__, repeats=5)
    parser.add_argument("model", type=Path, metavar="F.gguf")
    parser.add_argument("--llama-completion", default="llama-completion", help="llama.cpp's")
    args = parser.parse_args()
    weft = [args.weft, "generate", args.model, "--prompt", PROMPT, "--device", args.device]
    llama = [args.llama_completion, "-m", args.model, "-p", PROMPT, "--temp", 0, "-no-cnv"]
    # Its warm-up and its search for settings that fit would only delay the first token.
    llama += ["--no-warmup", "-fit", "off", "-fa", "on"]
    llama += ["-dev", "none"] if args.device == "cpu" else ["-ngl", 99]
    commands = {"Weft": [*weft, "--max-tokens", 4], "llama.cpp": [*llama, "-n", 4]}

    results = {}
    for name, command in commands.items():
        with tempfile.TemporaryDirectory() as cache:
            words = list(map(str, command))
            cold, *rest = (seconds_to_first_token(words, cache) for _ in range(1 + args.repeats))
        warm = Rate.of(rest)
        print(f"{name:10} cold {cold:.2f} s, warm {warm.text(3)} s", flush=True)
        results[name] = {"cold_seconds": cold, "warm_seconds": warm}
    if args.json:
        args.json.write_text(json.dumps(results, indent=2) + "\n")


if __name__ == "__main__":
    main()
