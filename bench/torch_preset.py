#!/usr/bin/env python3
"""Does in eager PyTorch what a finished run of Weft did on characters, from that run's run.json.

The model, the schedule, the evaluations, the samples and the checkpoints are the same. Mixed
precision is bf16 autocast. It prints the best validation loss as JSON.
"""

import argparse
import json
import math
from pathlib import Path
from types import SimpleNamespace

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel


class Block(nn.Module):
    def __init__(self, run: SimpleNamespace) -> None:
        super().__init__()
        self.heads, self.dropout = run.heads, run.dropout
        self.norm1 = nn.LayerNorm(run.width, bias=run.bias)
        self.qkv = nn.Linear(run.width, 3 * run.width, bias=run.bias)
        self.project = nn.Linear(run.width, run.width, bias=run.bias)
        self.norm2 = nn.LayerNorm(run.width, bias=run.bias)
        self.up = nn.Linear(run.width, 4 * run.width, bias=run.bias)
        self.down = nn.Linear(4 * run.width, run.width, bias=run.bias)
        for layer in (self.qkv, self.up):
            nn.init.normal_(layer.weight, std=0.02)
        for layer in (self.project, self.down):
            nn.init.normal_(layer.weight, std=0.02 / math.sqrt(2 * run.layers))

    def forward(self, x: Tensor) -> Tensor:  # (B, T, C)
        rate = self.dropout if self.training else 0.0
        packed = self.qkv(self.norm1(x)).reshape(*x.shape[:2], 3, self.heads, -1)
        q, k, v = packed.permute(2, 0, 3, 1, 4).unbind()
        heads = functional.scaled_dot_product_attention(q, k, v, dropout_p=rate, is_causal=True)
        x = x + functional.dropout(self.project(heads.transpose(1, 2).flatten(2)), rate)
        inner = functional.gelu(self.up(self.norm2(x)), approximate="tanh")
        return x + functional.dropout(self.down(inner), rate)


class Gpt(nn.Module):
    def __init__(self, run: SimpleNamespace, vocabulary: int) -> None:
        super().__init__()
        self.tokens = nn.Parameter(0.02 * torch.randn(vocabulary, run.width))
        self.positions = nn.Parameter(0.02 * torch.randn(run.context, run.width))
        blocks = [Block(run) for _ in range(run.layers)]
        norm = nn.LayerNorm(run.width, bias=run.bias)
        self.body = nn.Sequential(nn.Dropout(run.dropout), *blocks, norm)

    def forward(self, ids: Tensor) -> Tensor:
        x = functional.embedding(ids, self.tokens) + self.positions[: ids.shape[1]]
        return functional.linear(self.body(x), self.tokens)


def loss_of(model: Gpt, windows: Tensor) -> Tensor:
    logits = model(windows[:, :-1])
    return functional.cross_entropy(logits.flatten(0, 1), windows[:, 1:].flatten())


def evaluate(model: Gpt, ids: Tensor, run: SimpleNamespace) -> float:
    windows = ids.unfold(0, run.context + 1, run.context)
    losses = [loss_of(model, batch) * len(batch) for batch in windows.split(run.batch)]
    return float(torch.stack(losses).sum()) / len(windows)


def sample(model: Gpt, ids: Tensor, run: SimpleNamespace) -> list[int]:
    for _ in range(run.sample_tokens):
        logits, choices = model(ids[None, -run.context :])[0, -1].topk(min(40, len(model.tokens)))
        ids = torch.cat([ids, choices[torch.multinomial((logits / 0.8).softmax(0), 1)]])
    return ids.tolist()


def rate_at(step: int, run: SimpleNamespace) -> float:
    if step <= run.warmup:
        return float(run.lr * step / run.warmup)
    left = (1 + math.cos(math.pi * (step - run.warmup) / (run.steps - run.warmup))) / 2
    return float(run.min_lr + left * (run.lr - run.min_lr))


def train(run: SimpleNamespace, text: str, out: Path, device: str) -> float:
    letters = {letter: index for index, letter in enumerate(sorted(set(text)))}
    ids = torch.tensor([letters[letter] for letter in text], device=device)
    cut = round(len(ids) * (1 - run.val_fraction))
    windows, held_out = ids[:cut].unfold(0, run.context + 1, 1), ids[cut:]
    model = Gpt(run, len(letters)).to(device)
    weights = list(model.parameters())
    groups = [
        {"params": [w for w in weights if w.ndim > 1], "weight_decay": run.weight_decay},
        {"params": [w for w in weights if w.ndim == 1], "weight_decay": 0.0},
    ]
    optimizer = torch.optim.AdamW(groups, betas=(run.beta1, run.beta2), fused=True)
    precision = torch.autocast(device, torch.bfloat16, enabled=run.precision == "mixed")

    best = math.inf
    for step in range(1, run.steps + 1):
        for group in optimizer.param_groups:
            group["lr"] = rate_at(step, run)
        optimizer.zero_grad()
        with precision:
            loss = loss_of(model, windows[torch.randint(len(windows), (run.batch,), device=device)])
        torch.autograd.backward(loss)
        nn.utils.clip_grad_norm_(weights, run.clip)
        optimizer.step()
        if step % run.eval_every != 0 and step != run.steps:
            continue
        with torch.no_grad(), precision:
            held_out_loss = evaluate(model.eval(), held_out, run)
            # cuDNN, the default, would first compile a plan for each length of the sample.
            with sdpa_kernel([SDPBackend.FLASH_ATTENTION, SDPBackend.MATH]):
                sample(model, held_out[:8], run)
        model.train()
        if held_out_loss < best:
            best = held_out_loss
            torch.save(model.state_dict(), out / "best.pt")
        torch.save([model.state_dict(), optimizer.state_dict()], out / "last.pt")
    return best


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("record", type=Path, metavar="run.json")
    parser.add_argument("data", type=Path)
    parser.add_argument("--device", default="cuda")
    args = parser.parse_args()
    torch.manual_seed(0)
    run = SimpleNamespace(**json.loads(args.record.read_text(encoding="utf-8"))["config"])
    best = train(run, args.data.read_text(encoding="utf-8"), args.record.parent, args.device)
    print(json.dumps({"best_val_loss": best}))


if __name__ == "__main__":
    main()
