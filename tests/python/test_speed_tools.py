"""weft tune, and the comparisons and traces of weft bench."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import ROOT, Weft

TINY = ["--set", "layers=1", "--set", "width=16", "--set", "heads=1", "--context", 16]
TINY_STEP = ["--train", "--preset", "shakespeare-cpu", "--batch", 1, *TINY]
ON_CPU = ["bench", *TINY_STEP, "--device", "cpu", "--repeats", 3]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    from transformers import GPT2Config, GPT2LMHeadModel

    folder = tmp_path_factory.mktemp("model")
    sizes = {"vocab_size": 32, "n_positions": 16, "n_embd": 16, "n_layer": 1, "n_head": 1}
    GPT2LMHeadModel(GPT2Config(**sizes, bos_token_id=0, eos_token_id=0)).save_pretrained(folder)
    return folder


@pytest.fixture(scope="module")
def report():
    return Weft().json(*ON_CPU)


def with_range(report, path, slowest, fastest):
    """Saves the report with its speeds scaled."""
    rate = report["tokens_per_second"]
    speeds = {"slowest": slowest * rate, "tokens_per_second": fastest * rate}
    path.write_text(json.dumps(report | speeds | {"fastest": fastest * rate}))
    return path


@pytest.mark.parametrize(
    ("slowest", "fastest", "verdict"),
    [(1e4, 2e4, "slower"), (1e-4, 2e4, "within noise"), (1e-5, 1e-4, "faster")],
)
def test_only_a_fall_beyond_the_noise_fails(weft, report, tmp_path, slowest, fastest, verdict):
    old = with_range(report, tmp_path / "old.json", slowest, fastest)
    result = weft(*ON_CPU, "--compare", old, "--json", status=int(verdict == "slower"))
    assert [row["verdict"] for row in json.loads(result.stdout)["comparison"]] == [verdict]
    assert ("slower beyond the noise" in result.stderr) == (verdict == "slower")


@pytest.mark.parametrize("kind", ["model", "kernels"])
def test_every_kind_of_report_compares(weft, model, tmp_path, kind):
    work = [model, "--prefill", 0] if kind == "model" else ["--kernels", "--filter", "gelu"]
    command = ["bench", *work, "--device", "cpu", "--repeats", 3]
    old = weft.json(*command)
    if kind == "model":
        old["decode"]["slowest"] *= 1e4
    else:
        old["kernels"][0]["slowest_seconds"] /= 1e4
    (tmp_path / "old.json").write_text(json.dumps(old), encoding="utf-16")  # as PowerShell's > does
    assert "slower" in weft(*command, "--compare", tmp_path / "old.json", status=1).stdout


def test_reports_that_cannot_be_compared(weft, report, tmp_path):
    old = tmp_path / "old.json"
    for content, complaint in [
        ([], "no timings"),
        (report | {"repeats": 1}, "to measure the noise"),
        (report | {"batch": 99}, "has other tests"),
    ]:
        old.write_text(json.dumps(content))
        assert complaint in weft.error(*ON_CPU, "--compare", old, "--json")
    assert "at least 3" in weft.error(*ON_CPU, "--compare", old, "--repeats", 2)


def test_a_trace_holds_each_dispatch_and_gives_a_roofline(weft, model, tmp_path):
    trace = tmp_path / "tiny.json"
    flags = ["--device", "gpu", "--dtype", "f32", "--repeats", 1, "--decode", 0, "--trace", trace]
    report = weft.json("bench", model, *flags)
    events = [event for event in json.loads(trace.read_text())["traceEvents"] if event["ph"] == "X"]
    kernels = [event for event in events if event["name"] != "submit"]
    assert len(kernels) == report["prefill"]["dispatches"]
    assert {event["cat"] for event in events} == {"prefill"}
    assert 0 <= kernels[0]["ts"] and kernels == sorted(kernels, key=lambda event: event["ts"])
    qkv = next(event["args"] for event in kernels if event["name"] == "gemm")
    assert qkv["flops"] == 2 * 16 * 16 * 48
    assert qkv["bytes"] == 4 * (16 * 16 + 16 * 48 + 48 + 16 * 48)

    script = [sys.executable, ROOT / "bench" / "roofline.py", trace, "--terabytes", "1e-6"]
    table = subprocess.run(script, capture_output=True, encoding="utf-8", check=True).stdout
    (row,) = (line.split(" | ") for line in table.splitlines() if "`gemm`" in line)
    assert (row[2], row[5]) == ("1", f"{qkv['bytes']:,.2f}")


def test_any_command_can_be_traced(weft, model, tmp_path):
    command = ["generate", model, "--ids", 1, "--max-tokens", 2, "--device", "gpu"]
    weft(*command, env={"WEFT_TRACE": tmp_path / "trace.json"})
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    assert {"matvec", "sample", "submit"} <= {event["name"] for event in events}
    assert "needs a GPU" in weft.error(*ON_CPU, "--trace", tmp_path / "cpu.json")


def test_tuning_keeps_the_results_and_can_be_undone(weft, model, tmp_path):
    weft.env |= {"WEFT_CACHE_DIR": str(tmp_path), "GALLIVM_PERF": "nopt"}
    weft.env |= {"WEFT_GPU_PROFILE": "full"}
    generate = ["generate", model, "--ids", "1,2,3,4,5,6,7,8,9", "--max-tokens", 1]
    result = weft("tune", model, "--device", "gpu", "--prefill", 9, "--json")
    tuned = json.loads(result.stdout)
    assert "the tile" not in result.stderr
    assert {kernel["problem"].split()[0] for kernel in tuned["kernels"]} == {"matmul", "attention"}
    assert max(kernel["tiles_tried"] for kernel in tuned["kernels"]) > 3
    assert len(Path(tuned["file"]).read_text().splitlines()) == 1 + len(tuned["kernels"])
    on_gpu, on_cpu = (weft.json(*generate, "--device", on)["steps"][0] for on in ("gpu", "cpu"))
    assert on_gpu["logit"] == pytest.approx(on_cpu["logit"], abs=2e-3)

    weft("tune", "--reset", "--device", "gpu")
    assert not Path(tuned["file"]).exists()
    assert "only a GPU" in weft.error("tune", model, "--device", "cpu")
