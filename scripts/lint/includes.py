"""Reads the #include lines of the project's C++ files."""

import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SEARCHED = ("include", "src", "tests")

INCLUDE = re.compile(r'\s*#\s*include\s*[<"]([^>"]+)[>"]')


@dataclass(frozen=True)
class Include:
    line: int
    name: str
    path: Path | None  # None for a header from outside the project


@cache
def includes_of(file: Path, root: Path = ROOT) -> list[Include]:
    folders = [file.parent, *(root / name for name in SEARCHED)]
    found = []
    for number, line in enumerate(file.read_text(encoding="utf-8").splitlines(), start=1):
        if match := INCLUDE.match(line):
            candidates = (folder / match[1] for folder in folders)
            path = next((path.resolve() for path in candidates if path.is_file()), None)
            found.append(Include(number, match[1], path))
    return found


@cache
def closure_of(file: Path) -> frozenset[Path]:
    """The file, and every project header that it reaches."""
    reached, pending = {file}, [file]
    while pending:
        for include in includes_of(pending.pop()):
            if include.path and include.path not in reached:
                reached.add(include.path)
                pending.append(include.path)
    return frozenset(reached)
