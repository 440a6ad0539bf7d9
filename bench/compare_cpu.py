#!/usr/bin/env python3
"""Times Weft's CPU back end beside llama.cpp and PyTorch with equal threads, and prints the ratios.

Weights and tokens are random and seeded, so nothing is downloaded. Weft and llama.cpp read the same
files. Needs numpy, gguf, torch and transformers.
"""

import argparse
import json
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import random_gguf
import torch
from compare_inference import make_model, write_gguf
from programs import DECODE_TOKENS, PREFILL_TOKENS, common_arguments, run_json
from torch import nn
from torch.nn import functional

# The preset shakespeare-cpu.
VOCABULARY, LAYERS, HEADS, WIDTH, CONTEXT, BATCH = 65, 4, 4, 128, 64, 12
# A step is short, so each round takes the median of several.
STEPS_PER_ROUND = 15
WORKS = ["gpt2", "llama", "train"]

# Runs a round, and gives its tokens a second.
Timer = Callable[[], float]


@dataclass
class Comparison:
    """Tokens a second in each round."""

    work: str
    threads: int
    weft: list[float]
    peer: list[float]
    peer_name: str


class Block(nn.Module):
    """GPT-2's, without biases, as the preset has it."""

    def __init__(self) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(WIDTH, bias=False)
        self.qkv = nn.Linear(WIDTH, 3 * WIDTH, bias=False)
        self.project = nn.Linear(WIDTH, WIDTH, bias=False)
        self.mlp = nn.Sequential(
            nn.LayerNorm(WIDTH, bias=False),
            nn.Linear(WIDTH, 4 * WIDTH, bias=False),
            nn.GELU(),  # PyTorch's CPU kernel for it is quicker than that of the tanh form
            nn.Linear(4 * WIDTH, WIDTH, bias=False),
        )

    def forward(self, x: torch.Tensor) -> Any:  # (B, T, C)
        parts = self.qkv(self.norm(x)).split(WIDTH, dim=2)
        q, k, v = (part.unflatten(2, (HEADS, -1)).transpose(1, 2) for part in parts)
        heads = functional.scaled_dot_product_attention(q, k, v, is_causal=True)
        x = x + self.project(heads.transpose(1, 2).flatten(2))
        return x + self.mlp(x)


class Gpt(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.tokens = nn.Embedding(VOCABULARY, WIDTH)
        self.positions = nn.Parameter(torch.empty(CONTEXT, WIDTH))
        blocks = (Block() for _ in range(LAYERS))
        self.body = nn.Sequential(*blocks, nn.LayerNorm(WIDTH, bias=False))
        for weight in self.parameters():
            if weight.ndim == 2:
                nn.init.normal_(weight, std=0.02)

    def forward(self, ids: torch.Tensor) -> Any:
        return functional.linear(self.body(self.tokens(ids) + self.positions), self.tokens.weight)


def torch_timer(threads: int, steps: int, form: dict[str, Any]) -> Timer:
    torch.manual_seed(0)
    model = Gpt()
    weights = list(model.parameters())
    groups = [
        {"params": [weight for weight in weights if weight.ndim > 1], "weight_decay": 0.1},
        {"params": [weight for weight in weights if weight.ndim == 1], "weight_decay": 0.0},
    ]
    optimizer = torch.optim.AdamW(groups, lr=1e-4, betas=(0.9, 0.99), **form)

    def step_seconds() -> float:
        start = time.perf_counter()
        ids = torch.randint(VOCABULARY, (BATCH, CONTEXT + 1))
        optimizer.zero_grad()
        functional.cross_entropy(model(ids[:, :-1]).flatten(0, 1), ids[:, 1:].flatten()).backward()
        nn.utils.clip_grad_norm_(weights, 1.0, foreach=True)
        optimizer.step()
        return time.perf_counter() - start

    def run() -> float:
        torch.set_num_threads(threads)
        return BATCH * CONTEXT / statistics.median(step_seconds() for _ in range(steps))

    return run


def compare(
    args: argparse.Namespace, work: str, threads: int, weft: Timer, peers: dict[str, Timer]
) -> Comparison:
    """The programs take turns, so that a change in the machine's speed falls on all of them."""
    timers = {"Weft": weft, **peers}
    rounds = [{name: run() for name, run in timers.items()} for _ in range(args.repeats)]
    rates = {name: [one[name] for one in rounds] for name in timers}
    best = max(peers, key=lambda name: statistics.median(rates[name]))
    return Comparison(work, threads, rates["Weft"], rates[best], best)


def weft_bench(args: argparse.Namespace, threads: int, *flags: object) -> Any:
    return run_json(args.weft, "bench", *flags, "--device", "cpu", "--threads", threads, "--json")


def compare_training(args: argparse.Namespace, threads: int) -> Comparison:
    steps = 1 if args.tiny else STEPS_PER_ROUND

    def weft() -> float:
        flags = ["--preset", "shakespeare-cpu", "--batch", BATCH, "--repeats", steps]
        return float(weft_bench(args, threads, "--train", *flags)["tokens_per_second"])

    peers = {
        f"PyTorch, {form}": torch_timer(threads, steps, {form: True})
        for form in ("fused", "foreach")
    }
    return compare(args, "shakespeare-cpu", threads, weft, peers)


def compare_model(args: argparse.Namespace, path: Path, test: str, threads: int) -> Comparison:
    prefill, decode = (args.prefill, 0) if test == "prefill" else (0, args.decode)

    def weft() -> float:
        flags = ["--prefill", prefill, "--decode", decode, "--repeats", 1]
        return float(weft_bench(args, threads, path, *flags)[test]["tokens_per_second"])

    def llama_timer(flash: int) -> Timer:
        flags = ["-p", prefill, "-n", decode, "-t", threads, "-fa", flash, "-r", 1, "-dev", "none"]
        return lambda: run_json(args.llama_bench, "-m", path, *flags, "-o", "json")[0]["avg_ts"]

    peers = {f"llama.cpp -fa {flash}": llama_timer(flash) for flash in (0, 1)}
    return compare(args, f"{path.stem} {test}", threads, weft, peers)


def write_model(work: str, folder: Path, tiny: bool) -> Path:
    if work == "gpt2":
        path = folder / "gpt2-f16.gguf"
        write_gguf(make_model("tiny" if tiny else "124m", "cpu"), path)
    else:
        path = folder / "llama-q4_0.gguf"
        random_gguf.write_model(path, random_gguf.SHAPES["tiny" if tiny else "1b"], "q4_0", seed=0)
    return path


def comparisons(args: argparse.Namespace, work: str) -> Iterator[Comparison]:
    if work == "train":
        yield from (compare_training(args, threads) for threads in args.threads)
        return
    with tempfile.TemporaryDirectory() as folder:
        path = write_model(work, Path(folder), args.tiny)
        for test in ("decode", "prefill"):
            if getattr(args, test) > 0:
                yield from (compare_model(args, path, test, threads) for threads in args.threads)


def print_row(work: str, threads: object, weft: str, peer: str, ratio: str, name: str) -> None:
    print(f"{work:20}{threads:>8}{weft:>28}{peer:>28}{ratio:>8}  {name}", flush=True)


def print_comparison(result: Comparison) -> None:
    def spread(rates: list[float]) -> str:
        digits = 1 if min(rates) < 100 else 0
        return "{:,.{d}f} ({:,.{d}f}-{:,.{d}f})".format(
            statistics.median(rates), min(rates), max(rates), d=digits
        )

    ratio = statistics.median(result.weft) / statistics.median(result.peer)
    cells = spread(result.weft), spread(result.peer), f"{ratio:.2f}x"
    print_row(result.work, result.threads, *cells, result.peer_name)


def parse_arguments() -> argparse.Namespace:
    parser = common_arguments(__doc__, repeats=3)
    parser.add_argument("--llama-bench", default="llama-bench", help="llama.cpp's llama-bench")
    parser.add_argument("--works", nargs="+", choices=WORKS, default=WORKS)
    parser.add_argument("--threads", nargs="+", type=int, default=[1, 2])
    parser.add_argument("--prefill", type=int, default=PREFILL_TOKENS, help="0 leaves it out")
    parser.add_argument("--decode", type=int, default=DECODE_TOKENS, help="0 leaves it out")
    parser.add_argument("--tiny", action="store_true", help="small models, for a dry run")
    parser.set_defaults(device="cpu")
    args = parser.parse_args()
    if args.device != "cpu":
        parser.error("this compares CPUs: compare_inference.py and the others take a GPU")
    if args.repeats < 1:
        parser.error("--repeats must be at least 1")
    return args


def main() -> None:
    args = parse_arguments()
    print("Tokens/s: the median of the rounds (slowest-fastest), beside the peer's better setting.")
    print_row("work", "threads", "Weft", "peer", "ratio", "")
    results = []
    for work in args.works:
        for result in comparisons(args, work):
            print_comparison(result)
            results.append(asdict(result))
            if args.json:  # so that a run that is cut short keeps the rest
                args.json.write_text(json.dumps(results, indent=2) + "\n")


if __name__ == "__main__":
    main()
