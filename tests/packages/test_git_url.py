"""FetchContent from a git URL, with every optional dependency dropped."""

import os
import re
import shutil

import pytest
from outside import BUILD, PROMPT, ROOT, TEXT, TOOLS, build_consumer, libraries_of, run, settings_of

DROPPED = re.compile("curl|crypto|ssl|httplib|blas|lapack|edit|weft_bridge|cargo")


@pytest.fixture(scope="module")
def fetch(tmp_path_factory):
    """Builds a consumer from a commit of the working tree."""
    folder = tmp_path_factory.mktemp("git")
    origin, clone = folder / "origin", folder / "clone"
    git = ["git", "-c", "user.name=test", "-c", "user.email=", "--git-dir", origin]
    run("git", "init", "--bare", "--initial-branch=main", origin, env=TOOLS)
    for step in (["add", "--all"], ["commit", "--message", "The working tree"]):
        run(*git, "--work-tree", ROOT, *step, cwd=ROOT, env=TOOLS)

    main = settings_of(BUILD)
    settings = {
        "URL": origin.as_uri(),
        "CLONE": clone,
        "WEFT_CURL": "OFF",
        "WEFT_GPU": "OFF",
        "WEFT_BLAS": "OFF",
        # The rest makes the compiler's work the main build's, which ccache has.
        "CMAKE_CXX_COMPILER_LAUNCHER": shutil.which("ccache") or "",
        "CMAKE_CXX_FLAGS_RELEASE": main[f"CMAKE_CXX_FLAGS_{main['CMAKE_BUILD_TYPE'].upper()}"],
    } | {name: main[name] for name in ("CMAKE_CXX_FLAGS", "WEFT_UNITY", "WEFT_WARNINGS_AS_ERRORS")}
    # Make, unlike Ninja, compiles in Weft's own build folder.
    env = os.environ | {"CCACHE_BASEDIR": clone, "CMAKE_GENERATOR": "Unix Makefiles"}

    def fetch(language):
        shutil.rmtree(clone, ignore_errors=True)
        return build_consumer(folder / language, env, LANGUAGE=language, **settings)

    return fetch


@pytest.fixture(scope="module")
def out(fetch):
    return fetch("CXX")


def test_it_generates_from_a_folder_and_from_the_cache(out, model, tmp_path):
    assert run(out / "generate", model, PROMPT, "auto") == TEXT
    repository, commit = tmp_path / "models--someone--tiny", "a" * 40
    shutil.copytree(model, repository / "snapshots" / commit)
    (repository / "refs").mkdir()
    (repository / "refs/main").write_text(commit)
    env = {"HF_HUB_CACHE": tmp_path}
    assert run(out / "generate", "someone/tiny", PROMPT, "cpu", env=env) == TEXT


def test_it_says_what_it_lacks(out, model, tmp_path):
    env = {"HOME": tmp_path, "HF_ENDPOINT": "no URL"}
    said = run(out / "generate", "someone/tiny", PROMPT, "cpu", env=env, status=1)
    assert "cannot download (WEFT_CURL=OFF)" in said
    assert "WEFT_GPU=OFF" in run(out / "generate", model, PROMPT, "gpu", status=1)


def test_dropped_libraries_are_neither_sought_nor_linked(out):
    assert not DROPPED.search(" ".join(libraries_of(out / "generate")))
    linked = (out / "CMakeFiles/generate.dir/link.txt").read_text().split()
    assert not DROPPED.search(" ".join(os.path.basename(word) for word in linked))
    sought = [name for name in settings_of(out) if name not in ("WEFT_CURL", "WEFT_BLAS")]
    assert not re.search("CURL|OPENSSL|HTTPLIB|LAPACK|Eigen|Boost|CLI11|CARGO", " ".join(sought))


def test_it_leaves_the_parent_alone(out, tmp_path):
    assert settings_of(out)["CMAKE_BUILD_TYPE"] == ""
    assert not [name for name in settings_of(out) if name.startswith("CPACK_")]
    assert "-W" not in (out / "CMakeFiles/generate.dir/flags.make").read_text()
    assert not (out / "compile_commands.json").exists()
    assert all(name.startswith("weft") for name in (out / "targets.txt").read_text().split(";"))
    assert "Total Tests: 0" in run("ctest", "--show-only", cwd=out, env=TOOLS)
    run("cmake", "--install", out, "--prefix", tmp_path, env=TOOLS)
    assert [path.name for path in tmp_path.rglob("*") if path.is_file()] == ["generate"]


def test_a_c_project_fetches_it(fetch, model):
    assert run(fetch("C") / "generate", model, PROMPT, "cpu") == TEXT
