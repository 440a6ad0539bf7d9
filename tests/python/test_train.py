"""`weft train`: settings, data, checkpoints and the ways that a run ends."""

import gzip
import json
import math
import os
import pty
import random
import resource
import signal
import time

import pytest

TINY = ["--tokenizer", "char", "--layers", 1, "--heads", 2, "--width", 32, "--context", 16]
TINY += ["--batch", 4, "--dropout", 0.1, "--warmup", 4, "--lr", 0.01]
WORDS = ["the", "cat", "sat", "on", "a", "naïve", "mat", "and", "dog", "ran"]
LINES = [" ".join(random.Random(i).choices(WORDS, k=8)) for i in range(80)]
RECORDS = "".join(json.dumps({"text": line}, ensure_ascii=False) + "\n" for line in LINES)


@pytest.fixture(autouse=True)
def workspace(weft, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    weft.env["WEFT_CACHE_DIR"] = str(tmp_path / "cache")
    (tmp_path / "text.txt").write_text("\n".join(LINES), encoding="utf-8")


def train(out, *flags, data="text.txt", device="cpu"):
    return ["train", "--data", data, "--out", out, "--device", device, *TINY, *flags]


def rows(run):
    return [json.loads(line) for line in (run / "metrics.jsonl").read_text().splitlines()]


def read_json(path):
    return json.loads(path.read_text(encoding="utf-8"))


def assert_same_run(a, b):
    names = ["metrics.jsonl", "samples.jsonl", "best/model.safetensors", "last/trainer.json"]
    for name in [*names, "last/model.safetensors", "last/optimizer.safetensors"]:
        assert (a / name).read_bytes() == (b / name).read_bytes(), name


def wait_for_step(process, run, step):
    log = run / "metrics.jsonl"
    while not log.exists() or log.read_bytes().count(b"\n") < step:
        assert process.poll() is None, "the run ended too soon"
        time.sleep(0.001)


@pytest.mark.parametrize("optimizer", ["adamw", "muon", "momentum"])
def test_a_short_run_lowers_the_loss(weft, tmp_path, optimizer):
    summary = weft.json(*train("run", "--steps", 100, "--optimizer", optimizer))
    log = rows(tmp_path / "run")
    assert [row["step"] for row in log] == list(range(1, 101))
    assert summary["val_loss"] == log[-1]["val_loss"] < 0.85 * log[0]["loss"]
    assert summary["best_val_loss"] == min(row.get("val_loss", math.inf) for row in log)
    assert summary["train_loss"] == log[-1]["loss"] and summary["tokens_per_second"] > 0
    assert weft.json("eval", "run/best", "--file", "text.txt")["loss"] < 0.85 * log[0]["loss"]


@pytest.mark.parametrize("device,precision", [("cpu", "f32"), ("gpu", "f32"), ("gpu", "mixed")])
def test_resume_is_byte_equal(weft, tmp_path, device, precision):
    flags = ["--steps", 8, "--eval-every", 4, "--micro-batch", 2, "--precision", precision]
    weft(*train("whole", *flags, device=device))
    paused = train("parts", *flags, "--stop-after", 3, device=device)
    assert weft.json(*paused)["steps"] == 3
    assert weft.json(*paused, "--resume")["steps"] == 8
    assert read_json(tmp_path / "parts/run.json")["config"]["precision"] == precision
    assert_same_run(tmp_path / "whole", tmp_path / "parts")


def test_kills_and_ctrl_c_change_nothing(weft, tmp_path):
    flags = ["--steps", 150, "--save-every", 3, "--eval-every", 20]
    run = tmp_path / "broken"
    weft(*train("whole", *flags))
    for step in range(10, 80, 11):
        with weft.start(*train(run, *flags), *(["--resume"] if step > 10 else [])) as process:
            wait_for_step(process, run, step)
            process.kill()
        weft("inspect", run / "last")

    with weft.start(*train(run, *flags), "--resume", "--json") as process:
        wait_for_step(process, run, 95)
        process.send_signal(signal.SIGINT)
        summary = json.loads(process.communicate()[0])
    assert process.returncode == 0 and summary["status"] == "paused"
    assert summary["steps"] == read_json(run / "last/trainer.json")["step"] == len(rows(run))

    weft("train", "--out", run, "--resume", "--device", "cpu", cwd=run)
    assert_same_run(tmp_path / "whole", run)


def test_a_failed_write_keeps_the_old_checkpoint(weft, tmp_path):
    def limit_file_size():
        size = (tmp_path / "run/last/model.safetensors").stat().st_size + 1000
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))  # the optimizer's file is larger

    weft(*train("whole", "--steps", 8))
    weft(*train("run", "--steps", 8, "--stop-after", 3))
    resume = train("run", "--resume")
    assert "cannot write" in weft.error(*resume, status=1, preexec_fn=limit_file_size)
    assert read_json(tmp_path / "run/last/trainer.json")["step"] == 3
    weft(*resume)
    assert_same_run(tmp_path / "whole", tmp_path / "run")


@pytest.mark.parametrize("what,rate,decay", [("gradient", 1000, 1), ("loss", 0.01, 1e13)])
def test_divergence_keeps_the_last_good_checkpoint(weft, tmp_path, what, rate, decay):
    flags = ["--lr", rate, "--weight-decay", decay, "--steps", 200, "--save-every", 1]
    assert f"the {what} is not finite" in weft.error(*train("run", *flags), status=1)
    assert all(math.isfinite(row["loss"]) for row in rows(tmp_path / "run"))
    assert read_json(tmp_path / "run/run.json")["summary"]["status"] == "diverged"
    assert math.isfinite(
        weft.json("eval", "run/last", "--file", "text.txt", "--dtype", "f32")["loss"]
    )


def test_a_run_given_as_a_model_says_where_its_models_are(weft):
    weft(*train("run", "--steps", 1))
    assert "best/" in weft.error("generate", "run", "--prompt", "the")


def test_another_run_is_never_overwritten(weft, tmp_path):
    weft(*train("run", "--steps", 4, "--stop-after", 2))
    before = rows(tmp_path / "run")
    assert "--resume" in weft.error(*train("run"))
    assert "seed" in weft.error(*train("run", "--resume", "--seed", 1))
    (tmp_path / "other.txt").write_text("the cat sat " * 50)
    assert "not the text" in weft.error(*train("run", "--resume", data="other.txt"))
    assert "no run" in weft.error(*train("nothing", "--resume"))
    assert rows(tmp_path / "run") == before

    with weft.start(*train("live", "--steps", 10**6)) as process:
        try:
            wait_for_step(process, tmp_path / "live", 1)
            assert "another process" in weft.error(*train("live", "--resume"))
        finally:
            process.kill()


def test_it_stops_early_without_a_new_best(weft):
    summary = weft.json(*train("run", "--lr", 0, "--eval-every", 2, "--patience", 3))
    assert (summary["status"], summary["best_step"], summary["steps"]) == ("stopped_early", 2, 8)


def test_flags_override_the_file_which_overrides_the_preset(weft, tmp_path):
    settings = {"preset": "shakespeare-char", "layers": 1, "width": 96, "batch": 9}
    (tmp_path / "c.json").write_text(json.dumps(settings), encoding="utf-8-sig")
    flags = ["--config", "c.json", "--batch", 2, "--set", "context=8", "--stop-after", 1]
    flags += ["--device", "cpu", "--precision", "mixed"]
    assert "trains in f32" in weft("train", "--data", "text.txt", "--out", "run", *flags).stderr
    expected = {"layers": 1, "width": 96, "batch": 2, "context": 8, "heads": 6, "dropout": 0.2}
    expected |= {"steps": 5000, "warmup": 100, "lr": 1e-3, "min_lr": 1e-4, "beta2": 0.99}
    assert read_json(tmp_path / "run/run.json")["config"].items() >= expected.items()


def test_sizes_are_chosen_and_printed_without_a_preset(weft):
    flags = ["--data", "text.txt", "--out", "run", "--device", "cpu", "--steps", 2]
    assert "2 layers, 2 heads, width 64" in weft("train", *flags).stderr


@pytest.mark.parametrize(
    "flags,cause",
    [
        (["--steps", 0], "steps"),
        (["--lr", "nan"], "finite number"),
        (["--heads", 5], "divide"),
        (["--set", "colour=red"], "not a setting"),
        (["--arch", "lstm"], "gpt2"),
        (["--preset", "huge"], "shakespeare-char"),
        (["--freeze", "wheels"], "matches no parameter"),
        (["--freeze", "*"], "no parameter is left"),
        (["--context", 100000], "too short"),
        (["--data", "missing.txt"], "missing.txt"),
        (["--from", "anything"], "layers"),
        (["--sample-prompt", "Z"], "Z"),
    ],
)
def test_bad_input_is_named_and_leaves_no_run(weft, tmp_path, flags, cause):
    assert cause in weft.error(*train("run", *flags))
    assert not (tmp_path / "run").exists()


def test_files_as_people_save_them_give_the_same_run(weft, tmp_path):
    files = {
        "bom.txt": "\n".join(LINES).encode("utf-8-sig"),
        "wide.txt": "\n".join(LINES).encode("utf-16"),
        "plain.jsonl": RECORDS.encode(),
        "windows.JSONL": RECORDS.replace("\n", "\r\n\r\n").encode("utf-16"),
        "packed.jsonl.gz": gzip.compress(RECORDS.encode()),
        "folder/a/1.txt": LINES[0].encode(),
        "folder/b.json": json.dumps(LINES[1:], indent=1).encode(),
        "folder/picture.png": b"\x89PNG\0\0\0",
    }
    for name, contents in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(contents)
    weft(*train("clean", "--steps", 2))
    for data in {name.split("/")[0] for name in files}:
        weft(*train(f"run-{data}", "--steps", 2, data=data))
        assert_same_run(tmp_path / "clean", tmp_path / f"run-{data}")

    (tmp_path / "bad.jsonl").write_text('{"text": "a"}\n\n{"body": "b"}\n')
    error = weft.error(*train("bad", data="bad.jsonl"))
    assert "line 3" in error and "'body'" in error


def test_samples_and_paths_stay_text(weft, tmp_path):
    text = "<script>\x1b]0;x\x07"
    (tmp_path / "text.txt").write_text(text * 50)
    reader, terminal = pty.openpty()
    flags = train("<b>run", "--steps", 3, "--sample-prompt", text)
    weft(*flags, stderr=terminal, env={"TERM": "xterm"})
    shown = os.read(reader, 1 << 16).decode()
    os.close(reader), os.close(terminal)
    assert "gradient norm" in shown and "\\x1b]0;x" in shown and "\x1b]" not in shown
    page = (tmp_path / "<b>run/report.html").read_text(encoding="utf-8")
    assert "<polyline" in page and "&#60;script" in page
    assert "<script" not in page and "<b>" not in page


def test_the_benchmark_writes_no_file(weft, tmp_path):
    flags = ["--preset", "shakespeare-cpu", "--batch", 2, "--context", 8, "--device", "cpu"]
    report = weft.json("bench", "--train", *flags, "--repeats", 2)
    assert report["slowest"] <= report["tokens_per_second"] <= report["fastest"]
    assert report["first_loss"] == pytest.approx(math.log(65), abs=0.2)
    assert os.listdir(tmp_path) == ["text.txt"]
