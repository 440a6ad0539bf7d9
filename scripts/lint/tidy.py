"""Runs clang-tidy over every C++ source of the build, in batches and with a cache.

Most of a small source's time goes into parsing system headers. So many sources are included into
one translation unit, and a source that passed is not checked again until it, a project header that
it reaches, the flags or the checks change.
"""

import argparse
import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

from includes import ROOT, closure_of
from layers import LAYERS, layer_of

MAX_BATCH = 40
FLAGS = [
    "-std=c++20",
    "-w",  # compiler warnings are the build's job
    "-DHWY_COMPILE_ONLY_STATIC",  # Highway would repeat each kernel for every instruction set
]

# clang-format leaves namespace-level declarations, and nothing else, at the start of a line.
DECLARATION = re.compile(
    r"^(?:(?:class|struct|enum class|enum) (\w+)|[\w\[][^(={;\n]*[ &*](\w+) ?[(={;\[])", re.M
)
NOT_A_DECLARATION = re.compile(r"^(?:namespace|using namespace|using enum) .*", re.M)
DIRECTIVE = re.compile(r"^using namespace (?!weft;|std::)(.*);", re.M)
MACRO = re.compile(r"^#define (\w+)", re.M)
UNITED = re.compile(r'^#include "(.+\.cpp)"$', re.M)
COMPILE_ERROR = re.compile(r"^(.+?):\d+:\d+: error: .*\[clang-diagnostic-error\]$", re.M)


@dataclass(frozen=True)
class Source:
    path: Path
    flags: tuple[str, ...]
    names: frozenset[str]
    opened_namespaces: frozenset[str]
    macros: tuple[str, ...]

    def fits_with(self, other: "Source") -> bool:
        return self.opened_namespaces == other.opened_namespaces and not self.names & other.names

    def as_include(self) -> str:
        undefine = "".join(f"#undef {macro}\n" for macro in self.macros)
        return f'#include "{self.path}"  // NOLINT\n{undefine}'


def preprocessor_flags(command: str) -> Iterator[str]:
    words = iter(shlex.split(command))
    for word in words:
        if word == "-isystem":
            yield word + next(words)
        elif word.startswith(("-I", "-D")):
            yield word


def files_of(unit: Path, build: Path) -> list[Path]:
    """The C++ sources in a translation unit, which may be a unity build's list of them."""
    if not unit.is_relative_to(build):
        return [unit] if unit.suffix == ".cpp" else []
    return [Path(name).resolve() for name in UNITED.findall(unit.read_text(encoding="utf-8"))]


def read_sources(build: Path) -> Iterator[Source]:
    for entry in json.loads((build / "compile_commands.json").read_bytes()):
        for path in files_of(Path(entry["file"]).resolve(), build):
            text = path.read_text(encoding="utf-8")
            declarations = DECLARATION.findall(NOT_A_DECLARATION.sub("", text))
            yield Source(
                path,
                flags=tuple(preprocessor_flags(entry["command"])),
                names=frozenset("".join(groups) for groups in declarations),
                opened_namespaces=frozenset(DIRECTIVE.findall(text)),
                macros=tuple(MACRO.findall(text)),
            )


def web_only(sources: list[Source], sysroot: Path) -> list[Source]:
    """The sources that no native build has, with the flags that Emscripten would add."""
    target = (
        "--target=wasm32-emscripten",
        f"--sysroot={sysroot}",
        f"-isystem{sysroot}/include/compat",
    )
    return [
        replace(source, flags=source.flags + target)
        for source in sources
        if "web" in source.path.relative_to(ROOT).parts
    ]


def build_order(source: Source) -> tuple[int, Path]:
    """Low layers go first, or they would see overloads from the headers of higher ones."""
    layer = layer_of(source.path, ROOT)
    return LAYERS.index(layer) if layer in LAYERS else len(LAYERS), source.path


def pack(sources: list[Source]) -> list[list[Source]]:
    """Batches of sources that are unlikely to clash, the largest first."""
    batches: list[list[Source]] = []
    for source in sorted(sources, key=build_order):
        for batch in batches:
            if len(batch) < MAX_BATCH and all(map(source.fits_with, batch)):
                batch.append(source)
                break
        else:
            batches.append([source])
    return sorted(batches, key=len, reverse=True)


class Checker:
    def __init__(self, program: str, cache: Path) -> None:
        self.program = program
        self.cache = cache
        version = subprocess.check_output([program, "--version"])
        self.setup = version + (ROOT / ".clang-tidy").read_bytes() + Path(__file__).read_bytes()
        cache.mkdir(parents=True, exist_ok=True)

    def marker(self, source: Source) -> Path:
        """A file that exists once this very code has passed, in any checkout."""
        digest = hashlib.sha256(self.setup + " ".join(source.flags).replace(str(ROOT), "").encode())
        for path in sorted(closure_of(source.path)):
            digest.update(os.path.relpath(path, ROOT).encode() + path.read_bytes())
        return self.cache / digest.hexdigest()

    def run(self, batch: list[Source]) -> subprocess.CompletedProcess[str]:
        flags = dict.fromkeys(flag for source in batch for flag in source.flags)
        with tempfile.TemporaryDirectory() as folder:
            unit = Path(folder) / "batch.cpp"
            unit.write_text("".join(source.as_include() for source in batch))
            command = [self.program, "--quiet", f"--config-file={ROOT / '.clang-tidy'}", str(unit)]
            return subprocess.run([*command, "--", *FLAGS, *flags], capture_output=True, text=True)

    def check(self, batch: list[Source]) -> list[str]:
        """Returns the findings."""
        markers = [self.marker(source) for source in batch]  # before an edit can slip in
        result = self.run(batch)
        broken = {Path(name) for name in COMPILE_ERROR.findall(result.stdout)}
        if broken and len(batch) > 1:
            # The sources compile one by one, so some of them clash: try those apart.
            apart = [source for source in batch if source.path in broken]
            if len(apart) in (0, len(batch)):
                apart = batch[: len(batch) // 2]
            clash = next(line for line in result.stdout.splitlines() if COMPILE_ERROR.match(line))
            print(f"splitting a batch, which costs time: {clash}", flush=True)
            return self.check([s for s in batch if s not in apart]) + self.check(apart)
        if result.returncode != 0:
            return [result.stdout or result.stderr]
        for marker in markers:
            marker.touch()
        return []


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    parser.add_argument("--cache", type=Path, required=True)
    parser.add_argument("--program", default="clang-tidy-22")
    parser.add_argument("--web-sysroot", type=Path, help="Emscripten's, if the build is the web's")
    args = parser.parse_args()

    checker = Checker(args.program, args.cache)
    sources = list(read_sources(args.build.resolve()))
    if args.web_sysroot:
        sources = web_only(sources, args.web_sysroot)
    changed = [source for source in sources if not checker.marker(source).exists()]
    batches = pack(changed)
    print(
        f"checking {len(changed)} of {len(sources)} sources in {len(batches)} batches", flush=True
    )
    passed = bool(sources)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for findings in pool.map(checker.check, batches):
            print(*findings, sep="", end="", flush=True)
            passed = passed and not findings
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
