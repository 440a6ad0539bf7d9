#!/usr/bin/env python3
"""Writes a Llama GGUF file with seeded random weights and no tokenizer, for timing.

Each matrix is cut from a short cycle of valid random blocks, so 8 billion weights take seconds.
Needs numpy and gguf.
"""

import argparse
from dataclasses import dataclass
from pathlib import Path

import gguf
import numpy as np
from gguf import GGMLQuantizationType as Type

# As in a trained model, which keeps every activation far inside f16's range.
DEVIATION = 0.02
# A prime above any row count, so that no two rows of a matrix are equal.
CYCLE_BLOCKS = 131071


@dataclass(frozen=True)
class Shape:
    vocabulary: int
    width: int
    inner_width: int
    layers: int
    heads: int
    kv_heads: int
    tied: bool


SHAPES = {
    "1b": Shape(128256, 2048, 8192, layers=16, heads=32, kv_heads=8, tied=True),  # Llama 3.2 1B
    "8b": Shape(128256, 4096, 14336, layers=32, heads=32, kv_heads=8, tied=False),  # Llama 3 8B
    "tiny": Shape(1024, 256, 512, layers=3, heads=4, kv_heads=2, tied=False),
}
TYPES = {
    "q4_0": (Type.Q4_0, gguf.LlamaFileType.MOSTLY_Q4_0),
    "q4_k": (Type.Q4_K, gguf.LlamaFileType.MOSTLY_Q4_K_S),
    "q4_k_m": (Type.Q4_K, gguf.LlamaFileType.MOSTLY_Q4_K_M),
    "q8_0": (Type.Q8_0, gguf.LlamaFileType.MOSTLY_Q8_0),
}


def random_blocks(kind: Type, random: np.random.Generator) -> np.ndarray:
    """Random bytes, with scales that give the weights a mean of 0 and a deviation of DEVIATION."""
    blocks = random.integers(256, size=(CYCLE_BLOCKS, gguf.GGML_QUANT_SIZES[kind][1]), dtype="u1")
    halves = blocks.view(np.float16)

    def set_scales(scales: np.ndarray) -> None:
        halves[:, -1 if kind == Type.Q6_K else 0] = scales
        if kind == Type.Q4_K:
            halves[:, 1] = 7.5 * scales

    if kind == Type.Q4_K:
        # Each group's minimum equals its scale, which centres it.
        blocks[:, 8:12] = blocks[:, 4:8]
        blocks[:, 12:16] = (blocks[:, 12:16] & 15) * 17
    signs = np.ones(CYCLE_BLOCKS) if kind == Type.Q4_K else random.choice([-1, 1], CYCLE_BLOCKS)
    set_scales(signs)
    set_scales(signs * DEVIATION / gguf.dequantize(blocks[:1024], kind).std())
    return blocks


def list_tensors(shape: Shape, mix: str) -> dict[str, tuple[Type, tuple[int, ...]]]:
    """q4_k_m widens the tensors that llama-quantize does. The other mixes are of one type."""
    usual = TYPES[mix][0]
    wider = Type.Q6_K if mix == "q4_k_m" else usual
    width, inner = shape.width, shape.inner_width
    kv_width = width // shape.heads * shape.kv_heads
    gain, table = (Type.F32, (width,)), (shape.vocabulary, width)
    tensors = {"token_embd": (wider if shape.tied else usual, table), "output_norm": gain}
    if not shape.tied:
        tensors["output"] = (wider, table)
    eighth = shape.layers // 8
    for layer in range(shape.layers):
        widened = not eighth <= layer < 7 * shape.layers // 8 or (layer - eighth) % 3 == 2
        block = {
            "attn_norm": gain,
            "attn_q": (usual, (width, width)),
            "attn_k": (usual, (kv_width, width)),
            "attn_v": (wider if widened else usual, (kv_width, width)),
            "attn_output": (usual, (width, width)),
            "ffn_norm": gain,
            "ffn_gate": (usual, (inner, width)),
            "ffn_up": (usual, (inner, width)),
            "ffn_down": (wider if widened else usual, (width, inner)),
        }
        tensors |= {f"blk.{layer}.{name}": tensor for name, tensor in block.items()}
    return {f"{name}.weight": tensor for name, tensor in tensors.items()}


def write_model(path: Path, shape: Shape, mix: str, seed: int) -> None:
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_file_type(TYPES[mix][1])
    writer.add_quantization_version(gguf.GGML_QUANT_VERSION)
    writer.add_vocab_size(shape.vocabulary)
    writer.add_context_length(8192)
    writer.add_embedding_length(shape.width)
    writer.add_feed_forward_length(shape.inner_width)
    writer.add_block_count(shape.layers)
    writer.add_head_count(shape.heads)
    writer.add_head_count_kv(shape.kv_heads)
    writer.add_layer_norm_rms_eps(1e-5)
    writer.add_rope_freq_base(500000.0)
    writer.add_tokenizer_model("none")

    tensors = list_tensors(shape, mix)
    for name, (kind, sizes) in tensors.items():
        packed = gguf.quant_shape_to_byte_shape(sizes, kind)
        writer.add_tensor_info(name, packed, np.dtype("u1"), int(np.prod(packed)), kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_ti_data_to_file()

    random = np.random.default_rng(seed)
    kinds = sorted({kind for kind, _ in tensors.values()} - {Type.F32})
    cycles = {kind: random_blocks(kind, random) for kind in kinds}
    for kind, sizes in tensors.values():
        if kind == Type.F32:
            writer.write_tensor_data(random.normal(1, DEVIATION, sizes).astype(np.float32))
        else:
            cycle = np.roll(cycles[kind], random.integers(CYCLE_BLOCKS), axis=0)
            writer.write_tensor_data(np.resize(cycle, gguf.quant_shape_to_byte_shape(sizes, kind)))
    writer.close()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, metavar="F.gguf")
    parser.add_argument("--shape", choices=SHAPES, default="1b")
    parser.add_argument("--type", choices=TYPES, default="q4_0")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    write_model(args.out, SHAPES[args.shape], args.type, args.seed)


if __name__ == "__main__":
    main()
