#!/usr/bin/env python3
"""Times quantized Llama models in Weft and llama.cpp on the same files, and prints the ratios.

The weights are random and seeded, so nothing is downloaded. Each file is written to the temporary
folder, timed and removed. Needs numpy and gguf.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import random_gguf
from programs import Rate, add_llama_arguments, common_arguments, run_json, run_measured, time_llama

# Prefills and decodes that llama-bench discards: about half a second of each on a fast GPU.
WARM_UP = {"1b": (30, 2), "8b": (6, 1), "tiny": (1, 1)}
# Prompts that take the mat-vec, the short tile and the full one.
CHECKED_LENGTHS = (1, 8, 130)
TOLERANCE = 0.1
HEADINGS = ["model", "decode", "llama.cpp", "ratio", "prefill", "llama.cpp", "ratio"]
HEADINGS += ["batched", "gain", "file MiB", "buffers", "RSS MiB", "llama.cpp"]


def logit_error(args: argparse.Namespace, path: Path, tokens: int) -> float:
    """The largest difference from Weft's CPU logits, over their deviation."""
    ids = ",".join(str(7 * i + 1) for i in range(tokens))
    saved = path.with_suffix(".npy")
    flags = ["--ids", ids, "--max-tokens", 1, "--logits-out", saved, "--json"]
    logits = []
    for device in (args.device, "cpu"):
        run_json(args.weft, "generate", path, "--device", device, *flags)
        logits.append(np.load(saved))
    error = float(np.abs(logits[0] - logits[1]).max() / logits[1].std())
    if not error <= TOLERANCE:
        sys.exit(f"after {tokens} tokens, a logit is {error:.2g} deviations from the CPU's")
    return error


def measure(args: argparse.Namespace, path: Path, shape: str, mix: str) -> dict[str, Any]:
    # In a process of its own, since a child's peak resident memory starts from its parent's.
    script = [sys.executable, random_gguf.__file__]
    subprocess.run([*script, path, "--shape", shape, "--type", mix], check=True)
    result: dict[str, Any] = {"model": f"{shape} {mix}", "file_bytes": path.stat().st_size}
    if args.check:
        result["logit_error"] = max(logit_error(args, path, n) for n in CHECKED_LENGTHS)
    flags = ["--device", args.device, "--repeats", args.repeats, "--depth", args.depth, "--json"]
    if args.requests > 1:
        flags += ["--requests", args.requests]
    result["weft"], result["weft_resident_bytes"] = run_measured(args.weft, "bench", path, *flags)
    if not args.no_llama:
        speed, result["llama_resident_bytes"] = time_llama(args, path, WARM_UP[shape])
        result["llama"] = asdict(speed)
    return result


def format_row(result: dict[str, Any]) -> list[str]:
    weft, llama = result["weft"], result.get("llama")
    cells = [result["model"]]
    for test in ("decode", "prefill"):
        ours = Rate.in_report(weft[test])
        cells += [ours.text()]
        cells += [llama[test].text(), f"{ours / llama[test]:.2f}x"] if llama else ["-", "-"]
    if batch := weft.get("requests"):
        # Against the faster of the two ways in which Weft runs one request.
        rate = batch["all"]["tokens_per_second"]
        one = max(test["tokens_per_second"] for test in (batch["one"], weft["decode"]))
        cells += [f"{rate:,.0f}", f"{rate / one:.1f}x"]
    else:
        cells += ["-", "-"]
    needed = result["file_bytes"] + weft["memory"]["cache_bytes"]
    return [
        *cells,
        f"{result['file_bytes'] / 2**20:,.0f}",
        f"{weft['memory']['peak_bytes'] / needed:.2f}x",
        f"{result['weft_resident_bytes'] / 2**20:,.0f}",
        f"{result['llama_resident_bytes'] / 2**20:,.0f}" if llama else "-",
    ]


def print_row(cells: list[str]) -> None:
    print(cells[0].ljust(11) + "".join(cell.rjust(14) for cell in cells[1:]), flush=True)


def parse_arguments() -> argparse.Namespace:
    parser = common_arguments(__doc__, repeats=5)
    add_llama_arguments(parser)
    parser.add_argument("--shapes", nargs="+", choices=random_gguf.SHAPES, default=["1b", "8b"])
    parser.add_argument(
        "--types", nargs="+", choices=random_gguf.TYPES, default=["q4_0", "q4_k", "q8_0"]
    )
    parser.add_argument("--requests", type=int, default=16, help="at once; 1 leaves that test out")
    parser.add_argument("--check", action="store_true", help="compare logits with the CPU's too")
    return parser.parse_args()


def main() -> None:
    args = parse_arguments()
    print(
        f"Tokens/s. batched: {args.requests} requests at once, and its gain over one. buffers: "
        "Weft's peak over the file plus the KV cache."
    )
    print_row(HEADINGS)
    results = []
    for shape in args.shapes:
        for mix in args.types:
            with tempfile.TemporaryDirectory() as folder:
                results.append(measure(args, Path(folder) / "model.gguf", shape, mix))
            print_row(format_row(results[-1]))
            if args.check:
                print(
                    f"  logits are within {results[-1]['logit_error']:.1e} deviations of the CPU's"
                )
            if args.json:  # after each model, so that a run that is cut short keeps the rest
                args.json.write_text(json.dumps(results, indent=2) + "\n")
    print(f"Weft on {results[0]['weft']['device']}")
    if not args.no_llama:
        print(f"llama.cpp on {results[0]['llama']['device']}")


if __name__ == "__main__":
    main()
