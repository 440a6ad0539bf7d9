"""The package as a whole: its stubs, its command, threads, and the interpreter's exit."""

import ast
import gc
import json
import os
import subprocess
import sys
import threading
from pathlib import Path

import pytest
import tomllib
import weft

PACKAGE = Path(weft.__file__).parent


def run_python(*arguments):
    environment = os.environ | {"PYTHONPATH": str(PACKAGE.parent)}
    return subprocess.run(
        [sys.executable, *arguments], env=environment, capture_output=True, text=True, timeout=120
    )


def assert_declared(body, namespace):
    declared = {node.name: node for node in body if hasattr(node, "name")}
    for name, value in vars(namespace).items():
        if isinstance(value, type) and not name.startswith("_"):  # enums keep types of their own
            assert_declared(declared[name].body, value)
        elif isinstance(value, property) or type(value).__module__ == "nanobind":
            assert name in declared or hasattr(object, name), f"{namespace.__name__}.{name}"


def test_the_stubs_cover_the_extension():
    assert (PACKAGE / "py.typed").exists()
    families = {name: x for name, x in vars(weft._core).items() if isinstance(x, type(weft))}
    for name, module in (families | {"__init__": weft._core}).items():
        text = (PACKAGE / "_core" / f"{name}.pyi").read_text()
        assert "::" not in text, "a C++ type is not bound"
        assert_declared(ast.parse(text).body, module)


def test_the_version_is_the_projects():
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
    assert weft.__version__ == project["version"]


def test_the_command():
    assert json.loads(run_python("-m", "weft", "devices", "--json").stdout) == weft.devices()
    assert run_python("-m", "weft", "no-such-command").returncode == 2


def test_other_threads_run_during_an_op():
    x, go, ran = weft.ones((600, 600)), threading.Event(), threading.Event()
    thread = threading.Thread(target=lambda: go.wait() and ran.set())
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)  # so the GIL changes hands only where it is released
    try:
        thread.start()
        go.set()
        assert any(x @ x is None or ran.is_set() for _ in range(200))
    finally:
        sys.setswitchinterval(interval)
        thread.join()


EXIT_WITH_WORK_PENDING = """
import ctypes, threading, numpy, weft
x = weft.tensor([1.0, 2.0], "gpu", requires_grad=True)
pending = weft.autograd.custom_gradient(lambda a: a + a, lambda g, *_: g)(x)
ctypes.pythonapi.Py_IncRef(ctypes.py_object(x + x))  # never freed
borrowed = weft.from_dlpack(numpy.ones((64, 64)))
def spin():
    while True:
        borrowed @ borrowed
threading.Thread(target=spin, daemon=True).start()
"""


def test_exit_with_gpu_tensors_and_a_daemon_thread():
    result = run_python("-c", EXIT_WITH_WORK_PENDING)
    assert (result.returncode, result.stderr) == (0, "")


def test_device_settings():
    weft.set_cpu_threads(3)
    assert weft.cpu_threads() == 3
    weft.set_cpu_threads(0)
    gc.collect()
    before, held = weft.memory_in_use("cpu"), weft.zeros(2**18)
    assert weft.memory_in_use("cpu") >= before + 4 * held.size
    weft.set_max_memory("cpu", 1)
    try:
        with pytest.raises(MemoryError):
            held + held
    finally:
        weft.set_max_memory("cpu", 0)
    weft.synchronize("cpu")
