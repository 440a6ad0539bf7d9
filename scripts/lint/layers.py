"""Checks that each folder includes only the layers above it, and public headers only each other."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

from includes import ROOT, Include, includes_of
from portability import portability_faults

# A folder under src/ may include itself and those before it.
LAYERS = [
    "core",
    "driver",
    "backend",
    "autograd",
    "ops",
    "sci",
    "io",
    "text",
    "nn",
    "optim",
    "distributed",
    "models",
    "generate",
    "train",
    "serve",
    "c_api",
]

# The C++ standard library's headers have no folder and no extension. c_api.h needs two of C's.
STANDARD_HEADER = re.compile(r"[a-z_]+|stddef\.h|stdint\.h")


def layer_of(path: Path, root: Path) -> str | None:
    """src/io/json.h and include/weft/io/hub.h are both in "io", and weft/tensor.h in "core"."""
    match path.relative_to(root).parts:
        case ("include", "weft", "weft.h"):
            return None  # includes every layer
        case ("src", folder, _, *_) | ("include", "weft", folder, _, *_):
            return folder
        case ("include", "weft", name):
            return Path(name).stem if Path(name).stem in LAYERS else "core"
    return None


def fault_of(file: Path, include: Include, root: Path) -> str | None:
    if file.is_relative_to(root / "include"):
        public = include.path and include.path.is_relative_to(root / "include")
        if not public and not STANDARD_HEADER.fullmatch(include.name):
            return "a public header may include only public and standard headers"
    own = layer_of(file, root)
    if own in LAYERS and include.path:
        allowed = LAYERS[: LAYERS.index(own) + 1]
        if layer_of(include.path, root) not in allowed:
            return f"{own} may include only {', '.join(allowed)}"
    return None


def faults(root: Path) -> Iterator[str]:
    yield from portability_faults(root)
    files = [file for top in ("include", "src") for file in (root / top).rglob("*")]
    for file in sorted(file for file in files if file.suffix in (".h", ".cpp")):
        name = file.relative_to(root)
        if layer_of(file, root) not in LAYERS and file.name != "weft.h":
            yield f"{name}: its folder is not among the layers in scripts/lint/layers.py"
        for include in includes_of(file, root):
            if fault := fault_of(file, include, root):
                yield f"{name}:{include.line}: includes {include.name}, but {fault}"


if __name__ == "__main__":
    sys.exit("\n".join(faults(Path(sys.argv[1]).resolve() if sys.argv[1:] else ROOT)) or 0)
