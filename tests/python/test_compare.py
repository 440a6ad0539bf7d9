"""`weft compare`, the reports' plots, and a program with its own architecture."""

import json
import re
import shutil
import signal
import statistics
import time
from pathlib import Path
from xml.etree import ElementTree

import pytest
from safetensors.numpy import load_file

TINY = ["--data", "text.txt", "--device", "cpu", "--threads", 1, "--tokenizer", "char"]
TINY += ["--layers", 2, "--heads", 2, "--width", 16, "--context", 16, "--batch", 4]
TINY += ["--steps", 20, "--eval-every", 10, "--lr", 0.01]
TEXT = "the weft goes over the warp, and then under it.\n" * 40


@pytest.fixture(autouse=True)
def workspace(weft, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    weft.env["WEFT_CACHE_DIR"] = str(tmp_path / "cache")
    Path("text.txt").write_text(TEXT)


def compare(arch, *flags, out="out", seeds=1):
    return ["compare", "--out", out, "--arch", arch, "--seeds", seeds, *TINY, *flags]


def rows(run):
    return [json.loads(line) for line in Path(run, "metrics.jsonl").read_text().splitlines()]


def by_name(results):
    return {variant["name"]: variant for variant in results["variants"]}


def files(folder):
    found = (path for path in Path(folder).rglob("*") if path.is_file())
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in found}


def plots(page):
    """By title. Without its doctype and meta tags, a page is well-formed XML."""
    text = re.sub("<(!doctype|meta) .*>", "", Path(page).read_text(encoding="utf-8"))
    root = ElementTree.fromstring(text.replace("<details open>", "<details>"))
    assert not any(re.search(r"\b(nan|inf)\b", v) for x in root.iter() for v in x.attrib.values())
    return {svg.find("g/text").text: svg for svg in root.iter("svg")}


def test_figures_are_those_of_ordinary_runs(weft):
    results = weft.json(*compare("gpt2,ddl-cc", "--seed", 5, out="<b>&", seeds=3))
    assert results == json.loads(Path("<b>&/compare.json").read_text())
    assert (results["format"], results["version"]) == ("weft-compare", 1)
    weft("train", "--out", "alone", "--arch", "ddl-cc", "--seed", 6, *TINY)
    assert rows("alone") == rows("<b>&/ddl-cc-seed6")

    table = weft(*compare("gpt2,ddl-cc", "--seed", 5, out="<b>&", seeds=3)).stdout.splitlines()
    for variant, line in zip(results["variants"], table[1:], strict=True):
        runs = [Path("<b>&", run["folder"]) for run in variant["runs"]]
        losses = [[row["val_loss"] for row in rows(run) if "val_loss" in row] for run in runs]

        def spread(values):
            return {"mean": statistics.mean(values), "std": statistics.stdev(values)}

        best, last = spread([min(x) for x in losses]), spread([x[-1] for x in losses])
        assert variant["best_val_loss"] == pytest.approx(best)
        assert variant["val_loss"] == pytest.approx(last)
        first = {"step": 10, **spread([x[0] for x in losses])}
        assert variant["curve"] == [pytest.approx(first), pytest.approx({"step": 20, **last})]
        assert variant["parameters"] == weft.json("inspect", runs[0] / "last")["parameters"]
        assert variant["peak_bytes"]["mean"] > 16 * variant["parameters"]
        assert variant["tokens_per_second"]["mean"] > 0
        assert f"{best['mean']:.4f} ± {best['std']:.4f}" in line and line.endswith("3 of 3")

    shown = plots("<b>&/compare.html")
    curves = shown.pop("Validation loss by step")
    assert len(curves.findall("polyline")) == len(curves.findall("polygon")) == 2
    assert [len(plot.findall("rect")) for plot in shown.values()] == [2] * 5


def test_the_same_command_continues_and_more_can_be_added(weft):
    whole = weft.json(*compare("baseline,ddl", out="whole", seeds=2))
    assert "paused" in weft(*compare("baseline", "--stop-after", 7, seeds=2)).stderr
    weft(*compare("baseline"))
    finished = files("out/baseline-seed0")
    Path("text.txt").rename("moved.txt")
    parts = weft.json(
        *["moved.txt" if x == "text.txt" else x for x in compare("ddl,baseline", seeds=2)]
    )
    assert files("out/baseline-seed0") == finished
    assert [x["curve"] for x in parts["variants"]] == [x["curve"] for x in whole["variants"]]

    # The results outlive the runs' folders, and commands that leave them out.
    Path("moved.txt").rename("text.txt")
    shutil.rmtree("out/ddl-seed0")
    assert weft.json(*compare("ddl")) == parts


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_comparison_continues(weft, ending):
    flags = ["--steps", 300, "--eval-every", 50, "--layers", 1]
    log = Path("out/baseline-seed0/metrics.jsonl")
    with weft.start(*compare("baseline,ddl", *flags)) as process:
        while not log.exists() or log.read_bytes().count(b"\n") < 60:
            assert process.poll() is None
            time.sleep(0.002)
        process.send_signal(ending)
        process.communicate()
    assert process.returncode == (0 if ending == signal.SIGINT else -ending)
    assert not by_name(json.loads(Path("out/compare.json").read_text()))["ddl"]["finished_runs"]
    results = weft.json(*compare("baseline,ddl", *flags))
    assert [variant["finished_runs"] for variant in results["variants"]] == [1, 1]
    weft("train", "--out", "alone", "--arch", "baseline", *TINY, *flags)
    assert rows("alone") == rows(log.parent)


def test_other_settings_data_and_files_are_refused_and_nothing_is_lost(weft):
    weft(*compare("ddl"))
    Path("out/gpt2-seed0").mkdir()
    before = files("out")
    assert "steps is 20, not 30" in weft.error(*compare("ddl", "--steps", 30))
    assert "model.gate is the default" in weft.error(
        *compare("ddl", "--set", "model.gate=two-layer")
    )
    assert "gpt2-seed0 is not part" in weft.error(*compare("gpt2"))
    Path("text.txt").write_text(TEXT + "the end")
    assert "other data" in weft.error(*compare("ddl"))
    assert files("out") == before
    record = Path("out/compare.json")
    record.write_text(record.read_text().replace('"version": 1', '"version": 2'))
    assert "version 2" in weft.error(*compare("ddl"))


def test_everything_is_checked_before_the_first_run(weft):
    for arch, flags, complaint in [
        ("baseline,dll", [], '"dll"'),
        ("ddl,ddl", [], "twice"),
        ("ddl-cc,ddl", ["--set", "model.d_v=2"], "without a compressor"),
        ("baseline", ["--set", "model.d_v=2"], "'d_v'"),
        ("ddl", ["--sweep", "gate=linear,cubic"], "cubic"),
        ("ddl", ["--sweep", "heads=2,3"], "divide"),
        ("ddl", ["--sweep", "context=16,9999"], "too short"),
        ("ddl", ["--sweep", "lr=0.1,"], "number"),
        ("ddl", ["--sweep", "lr"], "KEY=A,B"),
        ("ddl", ["--sweep", "rate=1,2"], "'rate'"),
        ("ddl", ["--sweep", "tokenizer=char,bpe"], "different tokens"),
        ("ddl", ["--seeds", 2**62], "limit"),
    ]:
        assert complaint in weft.error(*compare(arch, *flags))
    assert not Path("out").exists()


def test_sweeps_and_a_run_that_diverges(weft):
    command = compare("baseline,ddl-cc", "--sweep", "lr=1e30,0.01", "--sweep", "model.d_v=2,3")
    result = weft(*command, "--json")
    variants = by_name(json.loads(result.stdout))
    assert list(variants)[1:4] == [
        "baseline lr=0.01",
        "ddl-cc d_v=2 lr=1e30",
        "ddl-cc d_v=2 lr=0.01",
    ]
    assert [x["runs"][0]["status"] for x in variants.values()] == ["diverged", "finished"] * 3
    assert variants["baseline lr=1e30"]["val_loss"] is None
    assert "warning: baseline lr=1e30, seed 0 diverged" in result.stderr
    config = json.loads(Path("out/ddl-cc,d_v=3,lr=0.01-seed0/last/config.json").read_text())
    assert config["settings"]["d_v"] == 3
    assert len(plots("out/compare.html")["Validation loss by step"].findall("polyline")) == 3
    again = weft(*command)
    assert "0 of 1, 1 diverged" in again.stdout and "run 1 of" not in again.stderr


def test_a_run_that_runs_out_of_memory_is_reported(weft):
    command = compare("baseline", "--sweep", "width=512,16", "--max-memory", "40M")
    table = weft(*command, status=1).stdout.splitlines()
    assert table[1].endswith("0 of 1, 1 failed") and table[2].endswith("1 of 1")


def test_a_program_with_its_own_architecture(weft):
    plain = weft.program
    weft.program = plain.parent / "examples" / "write_only"
    train = ["train", "--arch", "write-only-cc-ec", *TINY, "--steps", 200, "--set", "model.d_v=2"]
    train += ["--eval-every", 50, "--dropout", 0]
    summary = weft.json(*train, "--out", "run")
    history = rows("run")
    assert summary["val_loss"] < 0.5 * history[0]["loss"]
    assert all(row["state_rms"] > 0 for row in history)
    weft(*train, "--out", "parts", "--stop-after", 7)
    weft(*train, "--out", "parts", "--resume")
    assert rows("parts") == history

    shown = plots("run/report.html")
    assert {"state_rms", "Regimes of beta: attention", "Regimes of beta: mlp"} < set(shown)
    assert "eigenvalue: mlp" not in shown
    cells = [tip.text for tip in shown["beta_mean: mlp"].iter("title")]
    assert cells == [
        f"step {row['step']}: {row[f'beta_mean/layer{layer}/mlp']:.4g}"
        for layer in range(2)
        for row in history[49::50]
    ]

    generate = ["generate", "run/last", "--device", "cpu", "--max-tokens", 6]
    assert weft.json(*generate, "--prompt", "the weft g")["text"] == "the weft goes ov"

    # At a rate of 0 the two differ in their rule alone.
    variants = by_name(weft.json(*compare("baseline,ddl,write-only", "--lr", 0, "--steps", 2)))
    assert variants["write-only"]["parameters"] == variants["ddl"]["parameters"]
    assert variants["write-only"]["val_loss"] != variants["ddl"]["val_loss"]
    control, full = (
        load_file(f"out/{x}-seed0/last/model.safetensors") for x in ("write-only", "ddl")
    )
    gate = "layers.1.mlp_delta.gate_weight"
    assert (control[gate] == full[f"model.{gate}"]).all()
    assert "state_rms" in rows("out/write-only-seed0")[0]

    weft.program = plain
    assert '"write-only-cc-ec"' in weft.error(*generate, "--prompt", "the")
