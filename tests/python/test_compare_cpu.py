"""A dry run of bench/compare_cpu.py."""

import json
import runpy
from pathlib import Path

SCRIPT = Path(__file__).parents[2] / "bench" / "compare_cpu.py"


def test_every_work_is_timed_beside_its_peer(weft, tmp_path, monkeypatch):
    saved = tmp_path / "results.json"
    flags = ["--tiny", "--threads", 1, "--repeats", 1, "--prefill", 16, "--decode", 0]
    flags += ["--weft", weft.program, "--llama-bench", f"{weft.env['WEFT_LLAMA_CPP']}/llama-bench"]
    monkeypatch.syspath_prepend(SCRIPT.parent)
    monkeypatch.setattr("sys.argv", list(map(str, [SCRIPT, *flags, "--json", saved])))
    runpy.run_path(str(SCRIPT), run_name="__main__")
    results = json.loads(saved.read_text())
    works = ["gpt2-f16 prefill", "llama-q4_0 prefill", "shakespeare-cpu"]
    assert [result["work"] for result in results] == works
    assert all(result["weft"][0] > 0 and result["peer"][0] > 0 for result in results)
