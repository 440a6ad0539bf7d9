"""scripts/run and the layering check, in a small stand-in project."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

SCRIPTS = Path(__file__).resolve().parents[2] / "scripts"

# Its build fails if two run at once, and its program prints the files that it is given.
STAND_IN = """
cmake_minimum_required(VERSION 3.22)
project(stand_in NONE)
option(WEFT_GPU "" OFF)
add_custom_command(OUTPUT weft COMMAND mkdir busy COMMAND sleep 0.5 COMMAND rmdir busy
                   COMMAND cp ${PROJECT_SOURCE_DIR}/program weft)
add_custom_target(weft_cli DEPENDS weft)
"""


def write(path, text, mode=0o644):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(mode)


@pytest.fixture
def start(tmp_path):
    """Starts scripts/run from another folder. Its installers only record what they are asked."""
    project = tmp_path / "a project"
    shutil.copytree(SCRIPTS, project / "scripts")
    write(project / "CMakeLists.txt", STAND_IN)
    write(project / "program", '#!/bin/sh\nexec cat "$@"\n', 0o755)
    write(project / "src/driver/native/bridge/Cargo.toml", 'rust-version = "1.87"\n')
    tools = {"sudo": 'exec "$@"', "cargo": "", "rustc": "echo rustc ${RUST:-1.100.0}"}
    for name in ("apt-get", "micromamba"):
        tools[name] = f'echo {name} "$@" >>"{tmp_path}/installs"'
    for name, body in tools.items():
        write(tmp_path / "bin" / name, f"#!/bin/sh\n{body}\n", 0o755)
    base = os.environ | {
        "PATH": f"{tmp_path / 'bin'}:{os.environ['PATH']}",
        "XDG_CACHE_HOME": str(tmp_path / "cache"),
        "WEFT_NO_SETUP": "",
    }

    def start(*args, **env):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        command = ["a project/scripts/run", *args]
        return subprocess.Popen(command, cwd=tmp_path, env=base | env, text=True, **pipes)

    return start


def test_runs_share_a_build_and_keep_paths_and_streams(start, tmp_path):
    write(tmp_path / "my file", "from a file, ")
    for process in [start("my file", "-") for _ in range(3)]:
        stdout, stderr = process.communicate("from a pipe")
        assert (stdout, process.returncode) == ("from a file, from a pipe", 0), stderr
    assert start("my file").communicate()[0] == "from a file, "


def test_names_what_it_could_not_install(start, tmp_path):
    process = start(PKG_CONFIG_LIBDIR=str(tmp_path), PKG_CONFIG_PATH="")
    stdout, stderr = process.communicate()
    assert (stdout, process.returncode) == ("", 1)
    assert "libhwy 1.0.3 (libhwy-dev)" in stderr
    installs = (tmp_path / "installs").read_text().split()
    assert "libhwy-dev" in installs and "cmake" not in installs


def test_replaces_an_old_rust(start, tmp_path):
    start(RUST="1.63.0").communicate()
    assert "--channel conda-forge rust>=1.87" in (tmp_path / "installs").read_text()


@pytest.mark.parametrize(
    ("file", "included", "complaint"),
    [
        ("src/text/a.cpp", '"io/json.h"', None),
        ("src/core/a.cpp", '"io/json.h"', "core may include only core"),
        ("src/ops/a.cpp", '"weft/io/hub.h"', "ops may include only"),
        ("src/core/a.cpp", '"../io/json.h"', "core may include only core"),
        ("src/new/a.cpp", "<vector>", "not among the layers"),
        ("include/weft/io/a.h", "<vector>", None),
        ("include/weft/io/a.h", '"io/json.h"', "a public header"),
        ("include/weft/a.h", "<fmt/core.h>", "a public header"),
        ("src/io/posix/a.cpp", "<unistd.h>", None),
        ("src/io/a.cpp", "<unistd.h>", "a.cpp:1: unistd.h belongs in a posix/"),
        ("apps/weft/a.cpp", "<vector>\n#ifdef _WIN32", "a.cpp:2: _WIN32 belongs in"),
    ],
)
def test_layering(tmp_path, file, included, complaint):
    write(tmp_path / "src/io/json.h", "")
    write(tmp_path / "include/weft/io/hub.h", "")
    write(tmp_path / file, f"#include {included}\n")
    command = [sys.executable, SCRIPTS / "lint/layers.py", tmp_path]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == (1 if complaint else 0)
    assert (complaint or "") in result.stderr
