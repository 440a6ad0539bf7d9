"""The wheel, in a fresh virtual environment."""

import json
import os
import sys
from pathlib import Path

import pytest
from outside import PROMPT, TEXT, generate, libraries_of, package, run

PROGRAM = """
import json, sys, weft
text = weft.load_model(sys.argv[1], device="cpu").generate(sys.argv[2], max_tokens=16).text
x = weft.linalg.solve(weft.tensor([[2.0, 0], [1, 4]]), weft.tensor([6.0, 11]))
print(json.dumps([text, x.tolist(), weft.__file__]))
"""


@pytest.fixture(scope="module")
def venv(tmp_path_factory):
    folder = tmp_path_factory.mktemp("venv")
    run(sys.executable, "-m", "venv", "--without-pip", folder)
    pip = [sys.executable, "-m", "pip", "--python", folder / "bin/python"]
    env = {name: text for name, text in os.environ.items() if name != "PYTHONPATH"}
    run(*pip, "install", "--no-compile", package("weft-*manylinux*.whl"), env=env)
    return folder


def test_the_module_and_the_command_generate(venv, model):
    text, solution, file = json.loads(run(venv / "bin/python", "-c", PROGRAM, model, PROMPT))
    assert (text, solution) == (TEXT, [3, 2])
    assert Path(file).is_relative_to(venv)
    assert generate(venv / "bin/weft", model) == TEXT


def test_it_brings_its_libraries_and_their_licences(venv):
    (folder,) = venv.glob("lib/*/site-packages/weft")
    libraries = libraries_of(next(folder.glob("_core*.so")))
    # The manylinux standard promises zlib.
    assert {name for name, path in libraries.items() if not path.is_relative_to(venv)} <= {
        "libz.so.1"
    }
    for pattern in ("nanobind.txt", "robin_map.txt", "system/libcurl*", "rust/naga-*"):
        assert "Copyright" in next((folder / "licenses").glob(pattern)).read_text()
    assert (folder / "_core/__init__.pyi").exists()
