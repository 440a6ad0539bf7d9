#!/usr/bin/env python3
"""Times a 4096³ matrix product in Weft and in cuBLAS, through PyTorch, and prints the ratios.

Both multiply uniform random matrices, as x Wᵀ, and sum in f32. Needs torch and a CUDA device.
"""

import json
from functools import partial
from typing import Any

import torch
from compare_inference import median_rate
from programs import Rate, common_arguments, run_json

SIDE = 4096
TERAFLOPS = 2 * SIDE**3 / 1e12
# As in `weft bench --kernels`, a timing lasts about 10 ms.
CALLS = {"f32": 3, "f16": 50}


def multiply(x: Any, weight: Any, calls: int) -> None:
    for _ in range(calls):
        torch.nn.functional.linear(x, weight)
    torch.cuda.synchronize()


def time_cublas(dtype: str, repeats: int) -> Rate:
    operands = torch.rand(2, SIDE, SIDE, device="cuda") * 2 - 1
    x, weight = operands.half() if dtype == "f16" else operands
    work = partial(multiply, x, weight, CALLS[dtype])
    return median_rate(CALLS[dtype] * TERAFLOPS, work, repeats)


def main() -> None:
    args = common_arguments(__doc__, repeats=9).parse_args()
    torch.set_float32_matmul_precision("highest")  # no TF32
    torch.backends.cuda.matmul.allow_fp16_reduced_precision_reduction = False
    flags = ["--filter", f"{SIDE}x{SIDE}x{SIDE}", "--repeats", args.repeats, "--json"]
    report = run_json(args.weft, "bench", "--kernels", "--device", args.device, *flags)
    results = {}
    for dtype in CALLS:
        *_, richest = (row for row in report["kernels"] if dtype in row["name"])
        times = [richest[key] for key in ("slowest_seconds", "seconds", "fastest_seconds")]
        weft = Rate.of([TERAFLOPS / seconds for seconds in times])
        cublas = time_cublas(dtype, args.repeats)
        print(
            f"{dtype} TFLOP/s: Weft {weft.text(1)}, cuBLAS {cublas.text(1)}, {weft / cublas:.2f}x"
        )
        results[dtype] = {"weft": weft, "cublas": cublas}
    if args.json:
        args.json.write_text(json.dumps(results, indent=2) + "\n")


if __name__ == "__main__":
    main()
