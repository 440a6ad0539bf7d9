#!/usr/bin/env python3
"""Prints a roofline table, in Markdown, from traces of `weft bench --trace`.

A kernel's floor is the longer of two times: its bytes at the memory's peak rate, and its arithmetic
at the peak rate of the units that it uses. The default peaks are those of an H200's data sheet.
"""

import argparse
import json
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any


@dataclass
class Total:
    calls: int = 0
    time: float = 0  # microseconds, as is the floor
    floor: float = 0

    def add(self, other: "Total") -> None:
        self.calls += other.calls
        self.time += other.time
        self.floor += other.floor


def total_of(event: dict[str, Any], args: argparse.Namespace) -> Total:
    tflops = args.matrix_tflops if event["name"].endswith("_matrix") else args.f32_tflops
    floor = max(event["args"]["bytes"] / args.terabytes, event["args"]["flops"] / tflops) / 1e6
    return Total(1, event["dur"], floor)


def read_workloads(path: Path, args: argparse.Namespace) -> dict[str, dict[str, Total]]:
    workloads: dict[str, dict[str, Total]] = defaultdict(lambda: defaultdict(Total))
    for event in json.loads(path.read_text(encoding="utf-8"))["traceEvents"]:
        if "bytes" in event["args"]:
            sizes = event["args"]["sizes"] if args.by_shape else ""
            name = f"`{event['name']}` {sizes}".strip()
            workloads[f"{path.stem}, {event['cat']}"][name].add(total_of(event, args))
    return workloads


def print_workload(name: str, kernels: dict[str, Total], least_share: float) -> None:
    whole = sum(total.time for total in kernels.values())
    rows: dict[str, Total] = defaultdict(Total)
    for kernel, total in sorted(kernels.items(), key=lambda item: -item[1].time):
        rows[kernel if total.time >= least_share * whole else "The rest"].add(total)
    for kernel, total in rows.items():
        has_floor = total.floor / total.calls >= 0.005  # else it prints as 0.00
        ratio = f"{total.time / total.floor:,.1f}" if has_floor else "-"
        print(
            f"| {name} | {kernel} | {total.calls:,} | {total.time / whole:.0%} "
            f"| {total.time / total.calls:,.1f} | {total.floor / total.calls:,.2f} | {ratio} |"
        )
        name = ""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("traces", nargs="+", type=Path, metavar="F.json")
    parser.add_argument("--terabytes", type=float, default=4.8, help="the memory's TB/s")
    parser.add_argument("--f32-tflops", type=float, default=67)
    parser.add_argument("--matrix-tflops", type=float, default=989, help="in f16")
    parser.add_argument("--by-shape", action="store_true", help="a row for each shape of a kernel")
    parser.add_argument("--least", type=float, default=0, help="join kernels under this percentage")
    args = parser.parse_args()
    print("| Workload | Kernel | Calls | Share | µs a call | Floor | Ratio |")
    print("|---|---|--:|--:|--:|--:|--:|")
    for path in args.traces:
        for name, kernels in read_workloads(path, args).items():
            print_workload(name, kernels, args.least / 100)


if __name__ == "__main__":
    main()
