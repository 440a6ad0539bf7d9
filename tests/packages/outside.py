"""Using Weft as a stranger would: from another folder, with nothing in the environment."""

import os
import re
import shutil
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build"

SENTENCE = "the quick brown fox jumps over a lazy dog. "
PROMPT = "the quick brown"
TEXT = SENTENCE[: len(PROMPT) + 16]

# What glibc and GCC's runtime bring to every system.
BASE_LIBRARY = re.compile(r"ld-linux|lib(c|m|mvec|dl|rt|pthread|resolv|util|gcc_s|stdc\+\+)\.so")

TOOLS = {"PATH": os.environ["PATH"]}
GPU = {name: text for name, text in os.environ.items() if name.startswith("VK_")}


def run(*command, env=None, status=0, cwd="/"):
    """Gives the standard output, or the standard error of a run that is meant to fail."""
    result = subprocess.run(
        [str(word) for word in command],
        env={name: str(text) for name, text in (env or {}).items()},
        cwd=cwd,
        capture_output=True,
        text=True,
        timeout=1800,
    )
    assert result.returncode == status, result.stdout + result.stderr
    return result.stderr if status else result.stdout


def generate(program, model, device="cpu", env=None):
    flags = ["--prompt", PROMPT, "--max-tokens", 16, "--device", device]
    return run(program, "generate", model, *flags, env=env).rstrip("\n")


def package(pattern):
    (path,) = Path(os.environ.get("WEFT_PACKAGES", BUILD / "packages")).glob(pattern)
    return path.resolve()


def libraries_of(program):
    """Where each library that it loads is, but for the base system's."""
    rows = re.findall(r"(\S+) => (.+?)(?: \(0x\w+\))?$", run("ldd", program, env=TOOLS), re.M)
    return {name: Path(path).resolve() for name, path in rows if not BASE_LIBRARY.match(name)}


def settings_of(build):
    return dict(re.findall(r"^([\w-]+):\w+=(.*)$", (build / "CMakeCache.txt").read_text(), re.M))


def configure_consumer(folder, env=TOOLS, status=0, **settings):
    shutil.copytree(Path(__file__).parent / "consumer", folder / "source")
    flags = [f"-D{name}={value}" for name, value in settings.items()]
    return run("cmake", "-S", "source", "-B", "out", *flags, cwd=folder, env=env, status=status)


def build_consumer(folder, env=TOOLS, **settings):
    configure_consumer(folder, env, **settings)
    run("cmake", "--build", folder / "out", "--parallel", 2, env=env)
    return folder / "out"
