"""Fixtures for tests that drive the `weft` program."""

import json
import os
import signal
import subprocess
from pathlib import Path
from types import SimpleNamespace

import pytest

ROOT = Path(__file__).resolve().parents[2]

# A shell's background job starts with SIGINT ignored, and the tests of Ctrl-C would wait for ever.
signal.signal(signal.SIGINT, signal.default_int_handler)

# Tests in this process use a shader once, on small tensors, so lavapipe need not optimise it. The
# program runs whole models, and keeps the environment as it was.
UNOPTIMISED = {} if "GALLIVM_PERF" in os.environ else {"GALLIVM_PERF": "nopt"}
os.environ.update(UNOPTIMISED)


class Weft:
    """Runs the program at $WEFT_BIN in `self.env`."""

    def __init__(self):
        self.program = Path(os.environ.get("WEFT_BIN", ROOT / "build" / "weft")).resolve()
        self.env = {name: text for name, text in os.environ.items() if name not in UNOPTIMISED}

    def start(self, *args, env=None, **options):
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen(
            [self.program, *map(str, args)],
            env=self.env | {name: str(value) for name, value in (env or {}).items()},
            encoding="utf-8",
            **(streams | options),
        )

    def __call__(self, *args, status=0, **options):
        """Checks the exit status, and returns the finished process."""
        with self.start(*args, **options) as process:
            try:
                stdout, stderr = process.communicate(timeout=600)
            finally:
                process.kill()
        assert process.returncode == status, stderr
        return subprocess.CompletedProcess(args, status, stdout, stderr)

    def json(self, *args, **options):
        return json.loads(self(*args, "--json", **options).stdout)

    def error(self, *args, status=2, **options):
        """The one error message of a run that fails and prints no result."""
        result = self(*args, status=status, **options)
        errors = [line for line in result.stderr.splitlines() if line.startswith("error: ")]
        assert len(errors) == 1 and not result.stdout, result
        return errors[0]


@pytest.fixture
def weft():
    return Weft()


@pytest.fixture
def probe():
    """The same commands from tests/programs/probe.cpp."""
    program = Weft()
    program.program = program.program.parent / "tests" / "weft_probe"
    return program


@pytest.fixture(scope="session")
def smollm2():
    """SmolLM2-135M-Instruct: its hub `name`, and transformers' `tokenizer` and f32 `model`."""
    from transformers import AutoModelForCausalLM, AutoTokenizer  # slow, and few tests need it

    name = "HuggingFaceTB/SmolLM2-135M-Instruct"
    model = AutoModelForCausalLM.from_pretrained(name, dtype="float32")
    tokenizer = AutoTokenizer.from_pretrained(name)
    return SimpleNamespace(name=name, model=model.eval().requires_grad_(False), tokenizer=tokenizer)
