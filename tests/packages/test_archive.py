"""The archive: its command, and projects that find it with CMake or pkg-config."""

import shlex
from pathlib import Path

import pytest
from mock_hub import MockHub
from outside import (
    GPU,
    PROMPT,
    ROOT,
    TEXT,
    TOOLS,
    build_consumer,
    configure_consumer,
    generate,
    libraries_of,
    run,
)


def test_the_command_generates_on_both_devices(prefix, model, tmp_path):
    (tmp_path / "link").symlink_to(prefix / "bin/weft")
    assert generate(prefix / "bin/weft", model) == TEXT
    assert generate(tmp_path / "link", model, "gpu", GPU) == TEXT


def test_the_command_downloads(prefix, model, tmp_path):
    hub = MockHub()
    hub.publish({path.name: path.read_bytes() for path in model.iterdir() if path.is_file()})
    try:
        env = {"HOME": tmp_path, "HF_ENDPOINT": hub.url}
        assert generate(prefix / "bin/weft", hub.name, env=env) == TEXT
    finally:
        hub.close()


def test_it_needs_only_the_base_system(prefix):
    for file in [prefix / "bin/weft", *prefix.glob("lib*/libweft*.so")]:
        libraries = libraries_of(file)
        assert libraries and all(path.is_relative_to(prefix) for path in libraries.values())
        assert all("weft" in name for name in libraries)
        assert "undefined symbol" not in run("ldd", "-r", file, env=TOOLS)


def test_no_setting_names_the_build_machine(prefix):
    settings = [*prefix.glob("lib*/cmake/weft/*"), *prefix.glob("lib*/pkgconfig/*")]
    texts = [path.read_text() for path in settings]
    for file in [prefix / "bin/weft", *prefix.glob("lib*/libweft*.so")]:
        texts.append(run("readelf", "-d", file, env=TOOLS))
    for text in texts:
        assert not any(path in text for path in (str(ROOT), "/usr/", str(Path.home())))


def test_it_has_the_licences_of_what_it_holds(prefix):
    folder = prefix / "share/doc/weft/licenses"
    assert "Apache" in next(folder.glob("rust/wgpu-core-*")).read_text()
    for name in ("libcurl", "libssl", "libhwy", "liblapacke", "libeigen", "nlohmann", "libcli11"):
        assert "Copyright" in next(folder.glob(f"system/{name}*")).read_text()


def test_a_cpp_project_finds_it(prefix, model, tmp_path):
    settings = {"VERSION": "0.1", "COMPONENTS": "sci;commands;gpu"}
    out = build_consumer(tmp_path, LANGUAGE="CXX", CMAKE_PREFIX_PATH=prefix, **settings)
    assert run(out / "generate", model, PROMPT, "cpu") == TEXT
    assert "no such folder" in run(out / "generate", "./absent", PROMPT, "cpu", status=1)
    assert run(out / "solve").split() == ["3", "2"]
    assert generate(out / "commands", model) == TEXT


def test_a_c_project_finds_it(prefix, model, tmp_path):
    out = build_consumer(tmp_path, TOOLS | {"CXX": "false"}, LANGUAGE="C", CMAKE_PREFIX_PATH=prefix)
    assert run(out / "generate", model, PROMPT, "cpu") == TEXT


@pytest.mark.parametrize(
    ("setting", "complaint"),
    [({"VERSION": "0.99"}, "0.99"), ({"COMPONENTS": "teleport"}, "component 'teleport'")],
)
def test_what_it_lacks_is_refused(prefix, tmp_path, setting, complaint):
    said = configure_consumer(tmp_path, status=1, LANGUAGE="C", CMAKE_PREFIX_PATH=prefix, **setting)
    assert complaint in " ".join(said.split())


def test_pkg_config_finds_it(prefix, model, tmp_path):
    folder = next(prefix.glob("lib*/pkgconfig"))
    flags = run(
        "pkg-config", "--cflags", "--libs", "weft", env=TOOLS | {"PKG_CONFIG_LIBDIR": folder}
    )
    source = Path(__file__).parent / "consumer/generate.c"
    rpath = f"-Wl,-rpath,{folder.parent}"
    run("cc", source, *shlex.split(flags), rpath, "-o", tmp_path / "generate", env=TOOLS)
    assert run(tmp_path / "generate", model, PROMPT, "cpu") == TEXT
