"""Finds what ties a file outside the platform folders to one system, processor or compiler."""

import re
from collections.abc import Iterator
from pathlib import Path

from includes import includes_of

CHECKED = ("apps", "examples", "include", "python/src", "src")
PLATFORM_FOLDERS = {"posix", "windows", "web"}

PORTABLE_HEADER = re.compile(
    r"[a-z_]+"  # the C++ library
    r"|(assert|errno|inttypes|limits|math|std(arg|bool|def|int|io|lib)|string|time)\.h"
    r"|(boost|CLI|curl|Eigen|fmt|hwy|nanobind|nlohmann|openssl|unsupported/Eigen)/.*"
    r"|(histedit|httplib|lapacke|pcre2|utf8proc|zlib)\.h"
    r"|.*\.wgsl"  # in a kernel's text
)
UNPORTABLE_NAME = re.compile(
    r"\b(_WIN(32|64)|_M_(X64|AMD64|IX86|ARM\w*)"
    r"|__(linux|unix|APPLE|MACH|ANDROID|FreeBSD|GLIBC|MINGW\d+|CYGWIN|EMSCRIPTEN|wasm\w*)(__)?"
    r"|__(x86_64|amd64|i386|aarch64|arm|arm64|riscv|ARM_\w+|SSE\w*|AVX\w*)(__)?"
    r"|__builtin_\w+|__u?int128(_t)?|M_(PI\w*|E|LN2|LN10|SQRT\w+))\b"
)
# MSVC takes 16,380 bytes in a string literal, and each kernel is embedded as one.
MAX_KERNEL_BYTES = 16_000


def source_faults(file: Path, root: Path) -> Iterator[tuple[int, str]]:
    text = file.read_text(encoding="utf-8")
    for include in includes_of(file, root):
        if include.path:
            is_portable = include.path.parent.name not in PLATFORM_FOLDERS
        else:
            is_optional = f"__has_include(<{include.name}>)" in text
            is_portable = is_optional or PORTABLE_HEADER.fullmatch(include.name) is not None
        if not is_portable:
            yield include.line, include.name
    for number, line in enumerate(text.splitlines(), start=1):
        if match := UNPORTABLE_NAME.search(line.partition("//")[0]):
            yield number, match[0]


def portability_faults(root: Path) -> Iterator[str]:
    for file in sorted(file for top in CHECKED for file in (root / top).rglob("*")):
        name = file.relative_to(root)
        if file.suffix == ".wgsl" and file.stat().st_size > MAX_KERNEL_BYTES:
            yield f"{name}: over {MAX_KERNEL_BYTES} bytes; move a part into an include"
        if file.suffix in (".c", ".cpp", ".h") and file.parent.name not in PLATFORM_FOLDERS:
            for line, what in source_faults(file, root):
                yield f"{name}:{line}: {what} belongs in a posix/, windows/ or web/ folder"
