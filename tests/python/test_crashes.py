"""Runs that are killed, or meet a full disk, and then resume to the bytes of an unbroken run."""

import collections
import json
import os
import random
import resource
import shutil
import subprocess
import time
from pathlib import Path

import pytest
from measuring import LONG

WORDS = ["the", "cat", "sat", "on", "a", "naïve", "mat", "and", "dog", "ran"]
COMMON = ["--context", 16, "--batch", 4, "--warmup", 4, "--lr", 0.01, "--sample-tokens", 8]
COMMON += ["--steps", 24, "--save-every", 2, "--eval-every", 3, "--device", "cpu", "--threads", 1]
SIZES = ["--layers", 1, "--heads", 2, "--width", 32]
KINDS = {
    "gpt2": [*SIZES, "--tokenizer", "char", "--dropout", 0.1],
    "llama": [*SIZES, "--tokenizer", "bpe:280", "--arch", "llama", "--optimizer", "muon"],
    "lora": ["--from", "base/last", "--lora", 2, "--lora-dropout", 0.1, "--micro-batch", 2],
}


class Runs:
    """One kind of run in the working directory, and the files that it must end with."""

    def __init__(self, weft, kind, seed):
        self.weft, self.flags = weft, ["train", "--data", "text.txt", *COMMON]
        self.random = random.Random(seed)
        Path("text.txt").write_text(" ".join(self.random.choices(WORDS, k=800)), encoding="utf-8")
        weft.env["WEFT_CACHE_DIR"] = "cache"
        if kind == "lora":
            weft(*self.flags, *KINDS["gpt2"], "--out", "base")
        self.flags += KINDS[kind]
        start = time.monotonic()
        weft(*self.command(Path("whole")))
        self.seconds = time.monotonic() - start
        self.expected = contents(Path("whole"))

    def command(self, run):
        """A run that ended before it wrote run.json has nothing to resume."""
        return [*self.flags, "--out", run, *(["--resume"] if (run / "run.json").exists() else [])]

    def check_and_remove(self, run):
        found = contents(run)
        assert found.keys() == self.expected.keys()
        assert [name for name in found if found[name] != self.expected[name]] == []
        shutil.rmtree(run)
        shutil.rmtree(self.weft.env["WEFT_CACHE_DIR"])


def contents(run):
    """Every file, hidden ones too, without the speed that two of them state."""
    files = {str(p.relative_to(run)): p.read_bytes() for p in run.rglob("*") if p.is_file()}
    record = json.loads(files["run.json"])
    del record["summary"]["tokens_per_second"]
    return files | {"run.json": record, "report.html": files["report.html"].endswith(b"</html>\n")}


def moment_of_death(run):
    if not (run / "run.json").exists():
        return "before the run began"
    return "saving" if [*run.glob(".*.new"), *run.glob(".weft-*")] else "starting or training"


@pytest.fixture
def runs(request, weft, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    kind = getattr(request, "param", "gpt2")
    return Runs(weft, kind, seed=kind)


@pytest.mark.parametrize("runs", KINDS, indirect=True)
def test_kills(weft, runs):
    kills, finished, run = collections.Counter(), 0, Path("run")
    wanted = 70 if LONG else 5
    while kills.total() < wanted or run.exists():
        with weft.start(*runs.command(run)) as process:
            try:
                wait = runs.random.uniform(0, runs.seconds / 2) if kills.total() < wanted else 600
                errors = process.communicate(timeout=wait)[1]
            except subprocess.TimeoutExpired:
                process.kill()
                errors = process.communicate()[1]
        if process.returncode < 0:
            assert process.returncode == -9, errors
            kills[moment_of_death(run)] += 1
            continue
        assert process.returncode == 0, errors
        runs.check_and_remove(run)
        finished += 1
    print(f"\n{kills.total()} kills in {finished} runs: {dict(kills)}", end=" ")


def test_a_half_written_file_is_cleared_away(weft, runs):
    weft(*runs.command(run := Path("run")), "--stop-after", 5)
    (run / ".weft-0123456789abcdef.tmp").write_text("{")
    with open(run / "metrics.jsonl", "a") as log:
        log.write('{"step": 6, "lo')
    weft(*runs.command(run))
    runs.check_and_remove(run)


def test_each_file_in_turn_cannot_grow(weft, runs):
    """A limit on the size of a file needs no root, and cuts a write short as a full disk does."""
    run, refused = Path("run"), set()
    for limit in (100 * 2**n for n in range(20)):

        def impose(limit=limit):
            resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))

        with weft.start(*runs.command(run), preexec_fn=impose) as process:
            errors = process.communicate(timeout=600)[1]
        if process.returncode == 0:
            break
        assert process.returncode == 1 and "cannot write: File too large" in errors, errors
        refused.add(errors.rpartition("error: ")[2])
    assert len(refused) >= 3, refused
    runs.check_and_remove(run)


if disk := os.environ.get("WEFT_TEST_SMALL_DISK"):

    @pytest.mark.parametrize("runs", KINDS, indirect=True)
    def test_a_full_disk(weft, runs):
        """The variable names an empty file system of about 2 MiB. A file takes most of it."""
        run, filler, failures = Path(disk, "run"), Path(disk, "filler"), collections.Counter()
        weft.env["WEFT_CACHE_DIR"] = f"{disk}/cache"
        needed = 2 * sum(path.stat().st_size for path in Path("whole").rglob("*"))
        while failures.total() < 20:
            if runs.random.random() < 0.7:
                weft(*runs.command(run), "--stop-after", runs.random.randrange(1, 20))
            room = runs.random.randrange(needed // runs.random.choice([1, 4, 16]))
            filler.write_bytes(bytes(max(0, shutil.disk_usage(disk).free - room)))
            with weft.start(*runs.command(run)) as process:
                errors = process.communicate(timeout=600)[1]
            filler.unlink()
            if process.returncode != 0:
                assert process.returncode == 1 and "No space left" in errors, errors
                failures[Path(errors.rpartition("error: [")[2].partition("]")[0]).name] += 1
                weft(*runs.command(run))
            runs.check_and_remove(run)
        print(f"\n{failures.total()} full disks: {dict(failures)}", end=" ")
