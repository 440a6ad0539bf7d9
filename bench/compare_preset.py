#!/usr/bin/env python3
"""Times whole runs of a Shakespeare preset in Weft and in eager PyTorch, and prints the ratio.

A run is a process from start to end, with its evaluations, samples and checkpoints. Needs torch.
"""

import json
import sys
import tempfile
import time
from pathlib import Path

from programs import Rate, common_arguments, run_json


def main() -> None:
    parser = common_arguments(__doc__, repeats=1)
    parser.add_argument("data", type=Path, metavar="tinyshakespeare.txt")
    parser.add_argument("--preset", default="shakespeare-char")
    parser.add_argument("--steps", type=int, help="fewer than the preset's, for a dry run")
    args = parser.parse_args()
    flags = ["--data", args.data, "--preset", args.preset, "--device", args.device, "--json"]
    flags += ["--steps", args.steps] if args.steps else []
    peer = [sys.executable, Path(__file__).with_name("torch_preset.py")]
    peer += ["--device", "cpu" if args.device == "cpu" else "cuda"]

    times: dict[str, list[float]] = {"Weft": [], "PyTorch": []}
    for _ in range(args.repeats):
        with tempfile.TemporaryDirectory() as folder:
            out = Path(folder) / "run"
            commands = (
                [args.weft, "train", "--out", out, *flags],
                [*peer, out / "run.json", args.data],
            )
            for name, command in zip(times, commands, strict=True):
                start = time.perf_counter()
                loss = run_json(*command)["best_val_loss"]
                times[name].append(time.perf_counter() - start)
                print(
                    f"{name}: {times[name][-1]:.1f} s, best validation loss {loss:.3f}", flush=True
                )
    weft, torch = map(Rate.of, times.values())
    print(f"Weft {weft.text(1)} s, PyTorch {torch.text(1)} s: {torch / weft:.2f} times as fast")
    if args.json:
        args.json.write_text(json.dumps(times, indent=2) + "\n")


if __name__ == "__main__":
    main()
