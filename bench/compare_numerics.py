#!/usr/bin/env python3
"""Times array operations in Weft beside PyTorch CUDA, or on the CPU beside NumPy and SciPy.

Needs the weft package, SciPy and, for a GPU, torch. Each time includes allocating the result.
"""

import argparse
import json
import re
import statistics
import time
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse
import weft
from numerics_cases import Work, all_work

# An idle GPU takes this long to raise its clock.
WARM_UP_SECONDS = 0.3


def median_seconds(run: Callable[[], Any], wait: Callable[[], None], repeats: int) -> float:
    def time_batch(calls: int) -> float:
        start = time.perf_counter()
        for _ in range(calls):
            run()
        wait()
        return (time.perf_counter() - start) / calls

    time_batch(1)  # compiles
    start = time.perf_counter()
    once = time_batch(1)
    while time.perf_counter() - start < WARM_UP_SECONDS:
        once = time_batch(4)
    calls = max(1, min(int(0.03 / once), 200))
    return statistics.median(time_batch(calls) for _ in range(repeats))


def for_weft(x: Any, device: str) -> Any:
    if scipy.sparse.issparse(x):
        return weft.sparse.csr_array(x).to(device)
    return weft.tensor(x, device)


def for_torch(torch: Any, x: Any) -> Any:
    if not scipy.sparse.issparse(x):
        return torch.from_numpy(x).cuda()
    parts = (for_torch(torch, part) for part in (x.indptr, x.indices, x.data))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # that its sparse tensors are in beta
        return torch.sparse_csr_tensor(*parts, x.shape)


def as_array(result: Any) -> Any:
    first = result[0] if isinstance(result, tuple) else result  # PyTorch's sort has indices too
    return np.asarray(first.cpu() if hasattr(first, "cpu") else first)


def check_agreement(work: Work, ours: Any, theirs: Any) -> None:
    ours, theirs = (as_array(x).reshape(-1)[::101] for x in (ours, theirs))
    if ours.dtype.kind in "biu":
        agree = np.array_equal(ours, theirs)
    else:
        # Long sums in f32 differ by their order of addition.
        ours, theirs = ours.astype(np.complex128), theirs.astype(np.complex128)
        agree = bool(np.linalg.norm(ours - theirs) <= 2e-3 * (np.linalg.norm(theirs) + 1))
    if not agree:
        raise SystemExit(f"the results of {work.group}, {work.name} differ")


def compare(work: Work, args: argparse.Namespace) -> dict[str, Any]:
    inputs = work.inputs()
    function = partial(work.run, weft)
    ours = partial(
        weft.compile(function) if work.fused else function,
        *(for_weft(x, args.device) for x in inputs),
    )
    if args.device == "cpu":
        theirs, wait = partial(work.run, np, *inputs), lambda: None
    else:
        import torch

        theirs = partial(work.run, torch, *(for_torch(torch, x) for x in inputs))
        wait = torch.cuda.synchronize
    check_agreement(work, ours(), theirs())
    seconds = median_seconds(ours, lambda: weft.synchronize(args.device), args.repeats)
    peer_seconds = median_seconds(theirs, wait, args.repeats)
    print(
        f"| {work.group} | {work.name} | {1e3 * seconds:.3f} | {1e3 * peer_seconds:.3f} "
        f"| {peer_seconds / seconds:.2f}× |",
        flush=True,
    )
    return {"group": work.group, "name": work.name, "seconds": seconds, "peer": peer_seconds}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="gpu", help="Weft's device (default: gpu)")
    parser.add_argument("--elements", type=int, default=4**13, help="a power of four")
    parser.add_argument("--dtype", choices=["float32", "float64"], default="float32")
    parser.add_argument("--threads", type=int, default=0, help="Weft's, on the CPU (default: all)")
    parser.add_argument("--only", default="", metavar="REGEX", help="matches 'group name'")
    parser.add_argument("--repeats", type=int, default=5, help="timed runs of each test")
    parser.add_argument("--json", type=Path, metavar="FILE", help="also save the results here")
    args = parser.parse_args()

    weft.set_cpu_threads(args.threads)
    peer = "NumPy" if args.device == "cpu" else "PyTorch"
    print(f"| Group | Work | Weft, ms | {peer}, ms | Speed |\n|---|---|--:|--:|--:|")
    rows = [
        compare(work, args)
        for work in all_work(args.elements, np.dtype(args.dtype).type)
        if re.search(args.only, f"{work.group} {work.name}")
    ]
    if args.json:
        args.json.write_text(json.dumps(rows, indent=2) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
