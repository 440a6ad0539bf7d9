"""Quantized blocks, against the `gguf` package and llama.cpp's quantizer."""

import os
import subprocess
from pathlib import Path

import gguf
import numpy as np
import pytest
from conftest import Weft
from safetensors.numpy import load_file

WRITTEN_ALIKE = ["q4_0", "q5_0", "q8_0"]
SEARCHED = ["q4_k", "q6_k"]
ONLY_READ = ["q4_1", "q5_1", "q2_k", "q3_k", "q5_k", "iq4_nl"]


def type_of(name):
    return gguf.GGMLQuantizationType[name.upper()]


@pytest.fixture(scope="module")
def shown(tmp_path_factory):
    folder = tmp_path_factory.mktemp("blocks")
    program = Weft().program.parent / "tests" / "test_ops"
    command = [program, "--gtest_filter=Quantize.IsShownToTheOracle"]
    subprocess.run(command, env=os.environ | {"WEFT_ORACLE_DIR": str(folder)}, check=True)
    return load_file(folder / "blocks.safetensors")


@pytest.mark.parametrize("name", WRITTEN_ALIKE + SEARCHED + ONLY_READ)
def test_values_are_those_of_gguf(shown, name):
    expected = gguf.dequantize(shown[f"{name}.random"], type_of(name))
    np.testing.assert_array_equal(shown[f"{name}.values"], expected)


def test_q8_k_follows_its_definition(shown):
    blocks = shown["q8_k.random"].view([("d", "<f4"), ("qs", "i1", 256), ("bsums", "<i2", 16)])
    expected = blocks["d"][..., None] * blocks["qs"]
    np.testing.assert_array_equal(shown["q8_k.values"], expected.reshape(len(blocks), -1))


@pytest.mark.parametrize("name", WRITTEN_ALIKE)
def test_bytes_are_those_of_gguf(shown, name):
    expected = gguf.quantize(shown["x"], type_of(name))
    np.testing.assert_array_equal(shown[f"{name}.written"], expected)


def quantized_by_llama_cpp(x, name, folder):
    writer = gguf.GGUFWriter(folder / "f32.gguf", "llama")
    writer.add_context_length(8)
    writer.add_embedding_length(x.shape[1])
    writer.add_block_count(1)
    writer.add_head_count(1)
    writer.add_layer_norm_rms_eps(1e-5)
    writer.add_tensor("blk.0.ffn_up.weight", x)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    program = Path(os.environ["WEFT_LLAMA_CPP"]) / "llama-quantize"
    command = [program, "--pure", folder / "f32.gguf", folder / "out.gguf", name, "1"]
    subprocess.run(command, check=True)
    (tensor,) = gguf.GGUFReader(folder / "out.gguf").tensors
    assert tensor.tensor_type == type_of(name)
    return tensor.data


@pytest.mark.parametrize("name", SEARCHED)
def test_error_is_below_that_of_llama_cpp(shown, name, tmp_path):
    x = shown["x"]

    def error(blocks):
        return np.mean(((gguf.dequantize(blocks, type_of(name)) - x) / x.std(1)[:, None]) ** 2)

    assert error(shown[f"{name}.written"]) < error(quantized_by_llama_cpp(x, name, tmp_path))
