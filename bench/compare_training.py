#!/usr/bin/env python3
"""Times a GPT-2 training step in Weft and PyTorch on one machine, and prints the ratios.

Weights and tokens are random, so nothing is downloaded. A step is the forward and backward pass,
clipping and AdamW. Needs torch and transformers.
"""

import argparse
import gc
import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import torch
from compare_inference import median_rate
from programs import Rate, common_arguments, run_json
from transformers import GPT2Config, GPT2LMHeadModel

# Weft's preset for each shape, and the same sizes for transformers.
SHAPES: dict[str, tuple[str, dict[str, int]]] = {
    "124m": ("gpt2", {}),
    "tiny": ("shakespeare-cpu", {"vocab_size": 65, "n_embd": 128, "n_layer": 4, "n_head": 4}),
}
STEPS_PER_RUN = 4


@dataclass
class Speed:
    runtime: str
    precision: str
    device: str
    tokens_per_second: Rate
    peak_bytes: int  # reserved, with the allocator's cache; 0 if unknown


def time_weft(args: argparse.Namespace, precision: str) -> Speed:
    sizes = ["--preset", SHAPES[args.shape][0], "--batch", args.batch, "--context", args.context]
    flags = ["--precision", precision, "--device", args.device, "--repeats", args.repeats]
    report = run_json(args.weft, "bench", "--train", *sizes, *flags, "--json")
    losses = f"{report['first_loss']:.3f} to {report['last_loss']:.3f}"
    print(
        f"Weft {report['precision']}: micro-batch {report['micro_batch']}, loss {losses}, "
        f"{report['skipped_steps']} of {report['steps']} steps skipped"
    )
    rate, peak = Rate.in_report(report), report["peak_bytes"]
    return Speed(f"Weft {report['precision']}", precision, report["device"], rate, peak)


def make_model(args: argparse.Namespace, device: str) -> Any:
    torch.manual_seed(0)
    settings = {
        **SHAPES[args.shape][1],
        **dict.fromkeys(["embd_pdrop", "attn_pdrop", "resid_pdrop"], 0.0),
        **dict.fromkeys(["bos_token_id", "eos_token_id"]),
        "n_positions": args.context,
        # The default, gelu_new, is the same function in several kernels.
        "activation_function": "gelu_pytorch_tanh",
    }
    with torch.device(device):
        return GPT2LMHeadModel(GPT2Config(**settings, attn_implementation="sdpa")).train()


def time_torch(args: argparse.Namespace, precision: str, compiled: bool = False) -> Speed:
    on_gpu = torch.cuda.is_available() and args.device != "cpu"
    device = "cuda" if on_gpu else "cpu"
    if on_gpu:
        gc.collect()
        torch.cuda.empty_cache()
        torch.cuda.reset_peak_memory_stats()
    model = make_model(args, device)
    weights = list(model.parameters())
    groups = [
        {"params": [weight for weight in weights if weight.ndim > 1], "weight_decay": 0.1},
        {"params": [weight for weight in weights if weight.ndim == 1], "weight_decay": 0.0},
    ]
    optimizer = torch.optim.AdamW(groups, lr=1e-5, betas=(0.9, 0.95), fused=True)
    batches = torch.randint(model.config.vocab_size, (STEPS_PER_RUN, args.batch, args.context + 1))

    def loss_of(tokens: Any) -> Any:
        with torch.autocast(device, torch.bfloat16, enabled=precision == "mixed"):
            logits = model(tokens[:, :-1], use_cache=False).logits
            return torch.nn.functional.cross_entropy(logits.flatten(0, 1), tokens[:, 1:].flatten())

    forward = torch.compile(loss_of) if compiled else loss_of

    def run_steps() -> float:
        for tokens in batches.to(device):
            optimizer.zero_grad()
            loss = forward(tokens)
            loss.backward()
            torch.nn.utils.clip_grad_norm_(weights, 1.0)
            optimizer.step()
        return float(loss.detach())

    rate = median_rate(STEPS_PER_RUN * args.batch * args.context, run_steps, args.repeats)
    return Speed(
        f"PyTorch {'f32' if precision == 'f32' else 'bf16'}{' compiled' if compiled else ''}",
        precision,
        torch.cuda.get_device_name() if on_gpu else "cpu",
        rate,
        torch.cuda.max_memory_reserved() if on_gpu else 0,
    )


def print_report(speeds: list[Speed]) -> None:
    print(f"{'':24}{'tokens/s':>16}{'Weft is':>9}{'peak MiB':>10}{'Weft is':>9}  device")
    for speed in speeds:
        weft = next(other for other in speeds if other.precision == speed.precision)
        memory = f"{'-':>10}{'-':>9}"
        if speed.peak_bytes:
            memory = f"{speed.peak_bytes / 2**20:10,.0f}{weft.peak_bytes / speed.peak_bytes:8.2f}x"
        print(
            f"{speed.runtime:24}{speed.tokens_per_second.text():>16}"
            f"{weft.tokens_per_second / speed.tokens_per_second:8.2f}x{memory}  {speed.device}"
        )


def parse_arguments() -> argparse.Namespace:
    parser = common_arguments(__doc__, repeats=5)
    parser.add_argument("--shape", choices=SHAPES, default="124m", help="tiny is for a dry run")
    parser.add_argument("--batch", type=int, default=8, help="sequences a step")
    parser.add_argument("--context", type=int, default=1024, help="tokens in a sequence")
    parser.add_argument("--precision", choices=["f32", "mixed"], help="time this one alone")
    parser.add_argument("--compile", action="store_true", help="also time bf16 with torch.compile")
    return parser.parse_args()


def main() -> None:
    args = parse_arguments()
    torch.set_float32_matmul_precision("highest")  # no TF32
    precisions = [args.precision] if args.precision else ["f32", "mixed"]
    # Weft goes first, while PyTorch holds none of the GPU's memory.
    speeds = [time_weft(args, precision) for precision in precisions]
    speeds += [time_torch(args, precision) for precision in precisions]
    if args.compile and "mixed" in precisions:
        speeds.append(time_torch(args, "mixed", compiled=True))
    speeds.sort(key=lambda speed: speed.precision)

    print_report(speeds)
    if args.json:
        Path(args.json).write_text(json.dumps(list(map(asdict, speeds)), indent=2) + "\n")


if __name__ == "__main__":
    main()
