#!/usr/bin/env python3
"""Times GPT-2 inference in Weft, llama.cpp and transformers on one machine, and prints the ratios.

The weights are random and seeded, so nothing is downloaded. Weft's logits are checked against
transformers before anything is timed. Needs torch, transformers, numpy and, for llama.cpp, gguf.
"""

import argparse
import json
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from programs import (
    DECODE_TOKENS,
    PREFILL_TOKENS,
    Rate,
    Speed,
    add_llama_arguments,
    common_arguments,
    run_json,
    time_llama,
)
from transformers import GPT2Config, GPT2LMHeadModel
from transformers.utils import logging

CHECKED_STEPS = 8
WARM_UP_SECONDS = 0.5
# The largest error of a logit. Logits of these weights have a standard deviation of about 0.6.
TOLERANCES = {"f32": 1e-3, "f16": 2e-2}
SHAPES = {
    "124m": {},
    "tiny": {"vocab_size": 1000, "n_embd": 128, "n_layer": 2, "n_head": 2},
}
GGUF_NAMES = {
    "transformer.h.": "blk.",
    "transformer.wte": "token_embd",
    "transformer.wpe": "position_embd",
    "transformer.ln_f": "output_norm",
    "ln_1": "attn_norm",
    "attn.c_attn": "attn_qkv",
    "attn.c_proj": "attn_output",
    "ln_2": "ffn_norm",
    "mlp.c_fc": "ffn_up",
    "mlp.c_proj": "ffn_down",
}


def make_model(shape: str, device: str) -> Any:
    torch.manual_seed(0)
    config = GPT2Config.from_dict({**SHAPES[shape], "bos_token_id": None, "eos_token_id": None})
    with torch.device(device):
        model = GPT2LMHeadModel(config).eval().requires_grad_(False)
    for weight in model.parameters():
        if weight.ndim == 1:  # so that a dropped gain or bias shows in the logits
            weight += 0.02 * torch.randn_like(weight)
    return model


def write_gguf(model: Any, path: Path) -> None:
    """In the types that llama.cpp's converter gives an f16 GPT-2, with no tokenizer."""
    import gguf

    config = model.config
    writer = gguf.GGUFWriter(path, "gpt2")
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_F16)
    writer.add_block_count(config.n_layer)
    writer.add_context_length(config.n_positions)
    writer.add_embedding_length(config.n_embd)
    writer.add_feed_forward_length(4 * config.n_embd)
    writer.add_head_count(config.n_head)
    writer.add_layer_norm_eps(config.layer_norm_epsilon)
    writer.add_vocab_size(config.vocab_size)
    writer.add_tokenizer_model("none")
    for name, weight in model.named_parameters():
        for theirs, ours in GGUF_NAMES.items():
            name = name.replace(theirs, ours)
        if weight.ndim == 2 and name.startswith("blk."):
            weight = weight.T
        if weight.ndim == 2 and not name.startswith("position_embd"):
            weight = weight.half()
        writer.add_tensor(name, weight.contiguous().cpu().numpy())
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def prompt_ids(model: Any) -> list[int]:
    return [i * 7919 % model.config.vocab_size for i in range(PREFILL_TOKENS)]


def logit_errors(args: argparse.Namespace, model: Any, folder: Path, dtype: str) -> list[float]:
    """Of all logits after the prefill, and of the logits of the tokens decoded after that."""
    ids = prompt_ids(model)
    saved = folder / "logits.npy"
    flags = ["--device", args.device, "--dtype", dtype, "--max-tokens", CHECKED_STEPS, "--json"]
    prompt = ["--ids", ",".join(map(str, ids)), "--logits-out", saved]
    result = run_json(args.weft, "generate", folder, *prompt, *flags)
    tokens = torch.tensor([result["tokens"][:-1]], device=model.device)
    expected = model(tokens, logits_to_keep=CHECKED_STEPS).logits[0].cpu().numpy()
    decoded = np.array([step["logit"] for step in result["steps"]], dtype=float)
    return [
        float(np.abs(np.load(saved) - expected[0]).max()),
        float(np.abs(decoded - expected.max(axis=1)).max()),
    ]


def median_rate(tokens: float, work: Callable[[], object], repeats: int) -> Rate:
    """`work` must wait for its result."""
    work()
    warm_until = time.perf_counter() + WARM_UP_SECONDS
    while time.perf_counter() < warm_until:
        work()
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - start)
    return Rate.of([tokens / each for each in seconds])


def time_transformers(model: Any, repeats: int) -> Speed:
    on_gpu = model.device.type == "cuda"
    if on_gpu:
        model = model.half()
    ids = torch.tensor([prompt_ids(model)], device=model.device)
    first = ids[:, :1]

    def prefill() -> object:
        return model(ids, logits_to_keep=1).logits.cpu()

    def decode() -> object:
        settings = {"max_new_tokens": DECODE_TOKENS, "do_sample": False}
        return model.generate(first, attention_mask=torch.ones_like(first), **settings).cpu()

    return Speed(
        f"transformers {'f16' if on_gpu else 'f32'}",
        torch.cuda.get_device_name() if on_gpu else "cpu",
        median_rate(PREFILL_TOKENS, prefill, repeats),
        median_rate(DECODE_TOKENS, decode, min(repeats, 2)),  # each takes a second or more
    )


def print_report(speeds: list[Speed], memory: dict[str, int]) -> None:
    weft = speeds[0]
    print(f"{'tokens/s':24}{'prefill':>16}{'Weft is':>9}{'decode':>16}{'Weft is':>9}  device")
    for speed in speeds:
        print(
            f"{speed.runtime:24}{speed.prefill.text():>16}{weft.prefill / speed.prefill:8.2f}x"
            f"{speed.decode.text():>16}{weft.decode / speed.decode:8.2f}x  {speed.device}"
        )
    peak, weights, cache = (memory[f"{name}_bytes"] / 2**20 for name in ("peak", "weight", "cache"))
    print(f"Weft's buffers: {peak:.1f} MiB at most; weights {weights:.1f}, KV cache {cache:.1f}")


def parse_arguments() -> argparse.Namespace:
    parser = common_arguments(__doc__, repeats=9)
    add_llama_arguments(parser)
    parser.add_argument("--shape", choices=SHAPES, default="124m", help="tiny is for a dry run")
    parser.add_argument("--no-transformers", action="store_true", help="do not time transformers")
    parser.add_argument("--no-check", action="store_true", help="do not compare logits")
    return parser.parse_args()


def main() -> None:
    args = parse_arguments()
    logging.disable_progress_bar()
    use_cuda = torch.cuda.is_available() and args.device != "cpu"
    model = make_model(args.shape, "cuda" if use_cuda else "cpu")

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        model.save_pretrained(folder)
        errors = {}
        for dtype in [] if args.no_check else TOLERANCES:
            prefill, decode = errors[dtype] = logit_errors(args, model, folder, dtype)
            print(
                f"{dtype} logits against transformers: prefill {prefill:.1e}, decode {decode:.1e}"
            )
            if not (prefill <= TOLERANCES[dtype] and decode <= TOLERANCES[dtype]):
                sys.exit(f"the error is over {TOLERANCES[dtype]}, so nothing was timed")

        flags = ["--device", args.device, "--dtype", "f16", "--repeats", args.repeats, "--json"]
        report = run_json(args.weft, "bench", folder, "--depth", args.depth, *flags)
        rates = [Rate.in_report(report[test]) for test in ("prefill", "decode")]
        speeds = [Speed("Weft f16", report["device"], *rates)]
        if not args.no_llama:
            write_gguf(model, folder / "model.gguf")
            speed, _ = time_llama(args, folder / "model.gguf", warm_up=(100, 5))
            speeds.append(replace(speed, runtime="llama.cpp f16"))
        if not args.no_transformers:
            speeds.append(time_transformers(model, args.repeats))

    print_report(speeds, report["memory"])
    if args.json:
        results = {"logit_errors": errors, "speeds": list(map(asdict, speeds)), "weft": report}
        args.json.write_text(json.dumps(results, indent=2) + "\n")


if __name__ == "__main__":
    main()
