"""Several ranks under Open MPI and MPICH, against one process and against NumPy."""

import json
import os
import random
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
from conftest import ROOT
from measuring import LONG
from mock_hub import MockHub
from safetensors.numpy import load_file, save_file
from test_train import LINES, WORDS, assert_same_run, read_json, rows, wait_for_step

# Large enough for several buckets. The batch divides among neither 2 nor 4 ranks.
SMALL = ["--tokenizer", "char", "--layers", 2, "--heads", 2, "--width", 48, "--context", 16]
SMALL += ["--batch", 7, "--dropout", 0.1, "--warmup", 2, "--lr", 0.003, "--sample-tokens", 4]
# With passes of one shape, ranks find in Mesa's cache the shaders that one process compiled.
FEW_SHADERS = ["--micro-batch", 2, "--set", "sample_tokens=0", "--val-tokens", 129]
RANK_SCRIPT = Path(__file__).with_name("collectives_rank.py")
OPEN_MPI_FLAGS = ["--allow-run-as-root", "--oversubscribe", "--bind-to", "none"]
# Not the network's drivers, which take long to find that there is none, nor a pause before a kill.
OPEN_MPI_FLAGS += ["--mca", "pml", "ob1", "--mca", "btl", "self,vader"]
OPEN_MPI_FLAGS += ["--mca", "odls_base_sigkill_timeout", "0"]
BOTH = pytest.mark.parametrize("mpi", ["openmpi", "mpich"])


@pytest.fixture(autouse=True)
def workspace(weft, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    weft.env |= {"WEFT_CACHE_DIR": str(tmp_path / "cache"), "GALLIVM_PERF": "nopt"}
    weft.env |= {
        "WEFT_GPU_PROFILE": "subgroups",
        "LP_NATIVE_VECTOR_WIDTH": "128",
    }  # compiles sooner
    weft.env |= {"PYTHONPATH": str(ROOT / "build" / "python")}
    (tmp_path / "text.txt").write_text("\n".join(LINES), encoding="utf-8")


@contextmanager
def launch(weft, mpi, *commands):
    """One command a rank."""
    launcher = shutil.which(f"mpirun.{mpi}")
    assert launcher, f"mpirun.{mpi} is missing; scripts/test installs it"
    words = [launcher, *(OPEN_MPI_FLAGS if mpi == "openmpi" else [])]
    for rank, command in enumerate(commands):
        words += [*([":"] if rank else []), "-n", "1", *map(str, command)]
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(words, env=weft.env, encoding="utf-8", **streams) as process:
        try:
            yield process
        finally:
            process.terminate()


def finish(weft, mpi, *commands, status=0):
    with launch(weft, mpi, *commands) as process:
        stdout, stderr = process.communicate(timeout=300)
    assert process.returncode == status, stdout + stderr
    return stdout, stderr


def summary_of(weft, mpi, ranks, arguments):
    stdout, stderr = finish(weft, mpi, *[[weft.program, *arguments, "--json"]] * ranks)
    assert stderr.count("\ntraining: ") == 1, "one rank prints"
    return json.loads(stdout)


def error_of(weft, mpi, *arguments_by_rank, status=2):
    commands = [[weft.program, *arguments] for arguments in arguments_by_rank]
    stderr = finish(weft, mpi, *commands, status=status)[1]
    errors = [line for line in stderr.splitlines() if line.startswith("error: ")]
    assert len(errors) == 1, stderr
    return errors[0]


def train(out, *flags, device="cpu"):
    return ["train", "--data", "text.txt", "--out", out, "--device", device, *SMALL, *flags]


def assert_follows(run, alone, tolerance=1e-4):
    found, expected = rows(Path(run)), rows(Path(alone))
    assert [row.keys() for row in found] == [row.keys() for row in expected]
    print(
        run,
        "differs by",
        max(abs(a["loss"] - b["loss"]) for a, b in zip(found, expected, strict=True)),
    )
    for row, wanted in zip(found, expected, strict=True):
        assert row == pytest.approx(wanted, abs=tolerance)


def rank_pids(launcher, program):
    """The launcher's descendants that run the program, by rank."""
    found, parents = {}, [launcher.pid]
    for parent in parents:
        for children in Path(f"/proc/{parent}/task").glob("*/children"):
            parents += map(int, children.read_text().split())
        if Path(f"/proc/{parent}/exe").resolve() == program:
            entries = Path(f"/proc/{parent}/environ").read_text().split("\0")
            variables = dict(entry.split("=", 1) for entry in entries if "=" in entry)
            found[int(variables.get("OMPI_COMM_WORLD_RANK") or variables["PMI_RANK"])] = parent
    return found


@pytest.mark.parametrize("mpi,ranks", [("openmpi", 2), ("mpich", 3)])
def test_collectives(weft, mpi, ranks):
    stdout, _ = finish(weft, mpi, *[[sys.executable, RANK_SCRIPT, "check_everything"]] * ranks)
    assert stdout.split() == [str(ranks), "passed"]


def test_collectives_without_a_launcher(weft):
    command = [sys.executable, RANK_SCRIPT, "check_everything"]
    assert subprocess.check_output(command, env=weft.env, text=True) == "1 passed\n"


def test_an_exception_ends_the_ranks_that_wait(weft):
    script = [sys.executable, RANK_SCRIPT, "raise_while_others_wait"]
    assert "rank 1 gives up" in finish(weft, "openmpi", script, script, status=1)[1]


def test_training_from_python(weft):
    finish(weft, "mpich", *[[sys.executable, RANK_SCRIPT, "train"]] * 2)
    assert read_json(Path("run/run.json"))["summary"]["ranks"] == 2


@pytest.mark.parametrize("device", ["cpu", "gpu"])
def test_ranks_follow_one_process(weft, device):
    steps = 40 if LONG else {"cpu": 12, "gpu": 4}[device]
    flags = ["--steps", steps, "--eval-every", 6, "--precision", "f32"]
    flags += FEW_SHADERS if device == "gpu" else []
    weft(*train("alone", *flags, device=device))
    jobs = [("openmpi", 2), ("mpich", 4), ("mpich", 2), ("openmpi", 4)]
    for mpi, ranks in jobs[:2] if device == "gpu" and not LONG else jobs:
        out = f"{mpi}{ranks}"
        summary = summary_of(weft, mpi, ranks, train(out, *flags, device=device))
        assert summary["ranks"] == ranks and summary["communication"]["wait_seconds"] > 0
        assert_follows(out, "alone")


@pytest.mark.parametrize("device", ["cpu", "gpu"])
def test_buckets_are_summed_during_backward(weft, device):
    # Passes that last longer than the system may keep a thread waiting.
    size = FEW_SHADERS if device == "gpu" else ["--set", "context=256", "--micro-batch", 2]
    # Rank 0 has two passes and rank 1 has one, so rank 1's buckets are there in time.
    flags = [*size, "--set", "layers=6", "--set", "batch=5", "--steps", 4, "--precision", "f32"]
    summary = summary_of(weft, "openmpi", 2, train("run", *flags, device=device))
    assert 0 < summary["communication"]["overlapped_share"] < 1


@pytest.mark.parametrize(
    "flags",
    [
        ["--micro-batch", 1, "--checkpoint-activations", "--freeze", "h.0", "--optimizer", "muon"],
        ["--arch", "ddl", "--micro-batch", 3],
    ],
)
def test_accumulation_frozen_weights_and_a_models_own_metrics(weft, flags):
    weft(*train("alone", "--steps", 6, *flags))
    summary_of(weft, "openmpi", 2, train("ranks", "--steps", 6, *flags))
    assert_follows("ranks", "alone")


def test_an_adapter_on_chat_weighs_ranks_by_their_tokens(weft):
    draw = random.Random(0)
    with open("chat.jsonl", "w") as file:
        for length in draw.choices([1, 1, 6], k=30):
            texts = {"user": "the cat", "assistant": " ".join(draw.choices(WORDS[:5], k=length))}
            messages = [{"role": role, "content": text} for role, text in texts.items()]
            print(json.dumps({"messages": messages}), file=file)
    Path("chat.jinja").write_text("{% for m in messages %}{{ m.content + '\\n' }}{% endfor %}")
    weft(*train("base", "--steps", 1, "--set", "context=32"))
    tune = ["train", "--from", "base/last", "--data", "chat.jsonl", "--chat-template", "chat.jinja"]
    tune += ["--lora", 2, "--lora-dropout", 0.1, "--batch", 5, "--steps", 6, "--lr", 0.01]
    tune += ["--device", "cpu", "--out"]
    alone = weft.json(*tune, "alone")
    summary = summary_of(weft, "openmpi", 3, [*tune, "ranks"])
    assert summary["initial_val_loss"] == pytest.approx(alone["initial_val_loss"], abs=1e-4)
    assert_follows("ranks", "alone")


def mixed_precision_skips_the_same_steps(weft):
    flags = ["--steps", 6, "--precision", "mixed", *FEW_SHADERS]
    weft(*train("alone", *flags, "--stop-after", 1, device="gpu"))
    state = load_file("alone/last/optimizer.safetensors")
    save_file(state | {"loss_scale": np.array(2**24, "f4")}, "alone/last/optimizer.safetensors")
    shutil.copytree("alone", "ranks")
    weft(*train("alone", *flags, "--resume", device="gpu"))
    summary_of(weft, "openmpi", 2, train("ranks", *flags, "--resume", device="gpu"))
    skipped = [[row.get("skipped") for row in rows(Path(run))] for run in ("alone", "ranks")]
    assert skipped[0] == skipped[1] and any(skipped[0]) and not skipped[0][-1]
    losses = [[row["loss"] for row in rows(Path(run))] for run in ("alone", "ranks")]
    assert losses[1] == pytest.approx(losses[0], abs=2e-3)


if LONG:  # lavapipe takes long to compile a second set of shaders
    test_mixed_precision_skips_the_same_steps = mixed_precision_skips_the_same_steps


def test_a_run_resumes_on_other_numbers_of_ranks(weft):
    weft(*train("alone", "--steps", 9))
    summary_of(weft, "openmpi", 3, train("run", "--steps", 9, "--stop-after", 3))
    weft(*train("run", "--resume", "--stop-after", 6))
    summary_of(weft, "mpich", 2, ["train", "--out", "run", "--resume", "--device", "cpu"])
    assert_follows("run", "alone")


@BOTH
def test_a_killed_rank_ends_the_job_and_an_interrupted_one_pauses_it(weft, mpi):
    flags = ["--steps", 100, "--save-every", 4, "--eval-every", 50, "--json"]
    summary_of(weft, mpi, 2, train("whole", *flags))
    run = Path("run")
    for step, victim, sign in [
        (9, 1, signal.SIGKILL),
        (20, 0, signal.SIGKILL),
        (30, 1, signal.SIGINT),
    ]:
        command = [weft.program, *train(run, *flags), *(["--resume"] if step > 9 else [])]
        with launch(weft, mpi, command, command) as job:
            wait_for_step(job, run, step)
            pids = rank_pids(job, weft.program)
            os.kill(pids[victim], sign)
            stdout, stderr = job.communicate(timeout=60)
        if sign == signal.SIGKILL:
            assert job.returncode != 0 and "signal 9" in stdout + stderr
        else:
            assert job.returncode == 0 and json.loads(stdout)["status"] == "paused"
    summary_of(weft, mpi, 2, train(run, *flags, "--resume"))
    assert_same_run(Path("whole"), run)


@BOTH
def test_an_error_on_any_rank_is_reported_once(weft, mpi):
    usual = train("run", "--steps", 4)
    no_gpu = train("run", "--steps", 4, device="gpu:9")
    assert "[rank 1] [gpu] there is no adapter" in error_of(weft, mpi, usual, no_gpu, status=1)
    assert "batch of 1 has no row" in error_of(weft, mpi, *[[*usual, "--set", "batch=1"]] * 2)
    assert not Path("run").exists()
    diverging = [*usual, "--set", "lr=1e30", "--set", "clip=0", "--set", "optimizer=sgd"]
    assert "is not finite" in error_of(weft, mpi, diverging, diverging, status=1)
    assert read_json(Path("run/run.json"))["summary"]["status"] == "diverged"


def test_one_rank_halves_its_micro_batch(weft):
    flags = ["--steps", 4, "--set", "batch=32", "--set", "context=64", "--micro-batch", 16]
    weft(*train("alone", *flags))
    command = [weft.program, *train("ranks", *flags)]
    stderr = finish(weft, "openmpi", [*command, "--max-memory", "4M"], command)[1]
    assert "out of memory, so the micro-batch is now" in stderr
    assert_follows("ranks", "alone")


def test_ranks_take_the_gpus_in_turn(weft):
    if manifest := weft.env.get("VK_DRIVER_FILES"):  # a second copy of lavapipe is a second GPU
        drivers = f"{manifest}:{Path(shutil.copy(manifest, 'second.json')).resolve()}"
        weft.env |= {"VK_DRIVER_FILES": drivers, "VK_ICD_FILENAMES": drivers}
    kinds = [device["kind"] for device in weft.json("devices")[1:]]
    gpus = kinds.count(kinds[0])
    command = [weft.program, "train", "--out", "run", "--device", "gpu"]
    stderr = finish(weft, "openmpi", *[command] * (gpus + 1), status=2)[1]
    assert f"ranks 0, {gpus}: gpu:0 " in stderr and "2 ranks share one GPU" in stderr
    assert all(f"rank {index}: gpu:{index} " in stderr for index in range(1, gpus))


def test_a_model_is_downloaded_once(weft, tmp_path):
    weft(*train("base", "--steps", 1))
    hub = MockHub()
    try:
        hub.publish({path.name: path.read_bytes() for path in Path("base/best").iterdir()})
        weft.env = {key: value for key, value in weft.env.items() if not key.startswith("HF_")}
        tune = ["train", "--from", hub.name, "--data", "text.txt", "--steps", 1, "--device", "cpu"]
        weft.env |= {"HF_ENDPOINT": hub.url, "HF_HOME": str(tmp_path / "one")}
        weft(*tune, "--out", "alone")
        alone = [each.file for each in hub.requests if each.method == "GET"]
        weft.env["HF_HOME"] = str(tmp_path / "three")
        summary_of(weft, "openmpi", 3, [*tune, "--out", "ranks"])
    finally:
        hub.close()
    assert "model.safetensors" in alone
    assert [each.file for each in hub.requests if each.method == "GET"] == 2 * alone


def test_ranks_without_their_mpi_do_not_train_alone(weft):
    launched = {"PMI_SIZE": 2, "WEFT_MPI_LIBRARY": "libno-such-mpi.so"}
    assert "MPI does not load" in weft.error(*train("run"), status=1, env=launched)
    launched["WEFT_MPI_LIBRARY"] = "libm.so.6"
    assert "neither Open MPI nor" in weft.error(*train("run"), status=1, env=launched)
    assert "one process" in weft.error("compare", "--out", "run", env=launched)
    weft.env["WEFT_MPI_LIBRARY"] = "libmpich.so.12"
    stderr = finish(weft, "openmpi", *[[weft.program, *train("run")]] * 2, status=1)[1]
    assert "the launcher started 2 ranks, but libmpich.so.12 sees 1" in stderr
    assert not Path("run").exists()
