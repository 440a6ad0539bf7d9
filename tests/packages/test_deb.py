"""The .deb, unpacked without being installed."""

import re

import pytest
from outside import TEXT, TOOLS, generate, package, run


@pytest.fixture(scope="module")
def usr(tmp_path_factory):
    folder = tmp_path_factory.mktemp("deb")
    run("dpkg-deb", "--extract", package("weft_*.deb"), folder, env=TOOLS)
    assert [path.name for path in folder.iterdir()] == ["usr"]
    return folder / "usr"


def test_it_generates(usr, model):
    assert generate(usr / "bin/weft", model) == TEXT


def test_files_are_where_debian_looks(usr):
    for name in (
        "include/weft/c_api.h",
        "lib/cmake/weft/weft-config.cmake",
        "lib/pkgconfig/weft.pc",
        "share/bash-completion/completions/weft",
        "share/doc/weft/copyright",
        "share/doc/weft/licenses/README.md",
        "share/fish/vendor_completions.d/weft.fish",
        "share/zsh/vendor-completions/_weft",
    ):
        assert (usr / name).stat().st_size > 0
    assert all(path.name.startswith("libweft") for path in usr.rglob("*.so*"))
    listing = run("dpkg-deb", "--contents", package("weft_*.deb"), env=TOOLS)
    assert {line.split()[1] for line in listing.splitlines()} == {"root/root"}


def test_it_depends_on_each_library_that_it_links(usr):
    field = run("dpkg-deb", "--field", package("weft_*.deb"), "Depends", env=TOOLS)
    depends = re.findall(r"(?:^|[,|] )([^\s,]+)", field)
    assert not any(name.endswith("-dev") or "weft" in name for name in depends)
    provided = run("dpkg-query", "--listfiles", *depends, env=TOOLS)
    headers = run("readelf", "-d", usr / "bin/weft", *usr.glob("lib/libweft*.so"), env=TOOLS)
    needed = set(re.findall(r"Shared library: \[(?!libweft)(.+)\]", headers))
    assert "libcurl.so.4" in needed
    assert [name for name in needed if f"/{name}\n" not in provided] == []
