"""What the comparisons share: their common flags, and running Weft and llama-bench."""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

PREFILL_TOKENS = 512
DECODE_TOKENS = 128


class Rate(float):
    """A median, which knows its spread: half of the samples' range, as a share of it."""

    spread = 0.0

    @classmethod
    def of(cls, samples: Sequence[float]) -> "Rate":
        rate = cls(statistics.median(samples))
        rate.spread = (max(samples) - min(samples)) / 2 / rate
        return rate

    @classmethod
    def in_report(cls, test: dict[str, float]) -> "Rate":
        """From a test of `weft bench --json`."""
        return cls.of([test["slowest"], test["tokens_per_second"], test["fastest"]])

    def text(self, decimals: int = 0) -> str:
        return f"{self:,.{decimals}f} ±{self.spread:.1%}"


@dataclass
class Speed:
    """Median tokens a second."""

    runtime: str
    device: str
    prefill: Rate
    decode: Rate


def run_measured(*command: object) -> tuple[Any, int]:
    """The JSON that a program prints, and its peak resident memory in bytes."""
    words = [str(word) for word in command]
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        process = subprocess.Popen(words, stdout=output, stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        errors.seek(0)
        if process.returncode != 0:
            sys.exit(f"{words[0]} {words[1]} exited with {process.returncode}:\n{errors.read()}")
        return json.load(output), usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def run_json(*command: object) -> Any:
    return run_measured(*command)[0]


def time_llama(args: argparse.Namespace, path: Path, warm_up: tuple[int, int]) -> tuple[Speed, int]:
    """llama.cpp's speed and peak resident memory.

    llama-bench warms up with one run, which is too short to raise an idle GPU's clock. `warm_up`
    is how many more prefills and decodes to discard.
    """

    def run(prefill: int, decode: int, discarded: int) -> tuple[Rate, str, int]:
        on_cpu = args.device == "cpu"
        repeats = args.repeats + (0 if on_cpu else discarded)
        flags = ["-p", prefill, "-n", decode, "-r", repeats, "-fa", 1, "-o", "json"]
        flags += ["-d", args.depth] if decode else []
        flags += ["-dev", "none"] if on_cpu else ["-ngl", 99]
        (test,), resident = run_measured(args.llama_bench, "-m", path, *flags)
        device = test["cpu_info"] if on_cpu or not test["gpu_info"] else test["gpu_info"]
        return Rate.of(test["samples_ts"][-args.repeats :]), device, resident

    prefill, device, resident = run(PREFILL_TOKENS, 0, warm_up[0])
    decode, _, _ = run(0, DECODE_TOKENS, warm_up[1])
    return Speed("llama.cpp", device, prefill, decode), resident


def common_arguments(description: str | None, repeats: int) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    built = Path(__file__).resolve().parents[1] / "build" / "weft"
    parser.add_argument("--weft", default=built, help="the weft program")
    parser.add_argument("--device", default="gpu", help="Weft's device (default: gpu)")
    parser.add_argument("--repeats", type=int, default=repeats, help="timed runs of each test")
    parser.add_argument("--json", type=Path, metavar="FILE", help="also save the results here")
    return parser


def add_llama_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--llama-bench", default="llama-bench", help="llama.cpp's llama-bench")
    parser.add_argument("--depth", type=int, default=0, help="tokens in the cache before decoding")
    parser.add_argument("--no-llama", action="store_true", help="do not time llama.cpp")
