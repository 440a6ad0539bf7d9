"""Language models in Python: generation, chat, adapters and training runs."""

import _thread
import threading

import numpy as np
import pytest
import torch
import weft
from tiny_llama import save_tiny_llama

TEXT = "the quick brown fox jumps over the lazy dog. " * 200
PROMPT = [5, 9, 2]
SIZES = {"layers": 1, "heads": 2, "width": 16, "context": 16}
TEMPLATE = "{% for m in messages %}{{ m.role }} {{ m.content }}. {% endfor %}{{ cue }}"


@pytest.fixture(scope="module")
def llama(tmp_path_factory):
    folder = tmp_path_factory.mktemp("llama")
    return folder, save_tiny_llama(folder)


def interrupted(call, ready=lambda: True):
    """Presses Ctrl-C from another thread during the call."""

    def press():
        while not finished.wait(0.05):
            if ready():
                return _thread.interrupt_main()

    finished = threading.Event()
    threading.Thread(target=press).start()
    try:
        with pytest.raises(KeyboardInterrupt):
            call()
    finally:
        finished.set()


def test_logits_loss_and_generation_match_transformers(llama):
    folder, oracle = llama
    model, ids = weft.load_model(folder, dtype="f32"), torch.tensor([PROMPT])
    expected = oracle(ids, labels=ids)
    np.testing.assert_allclose(model([PROMPT]).numpy(), expected.logits, atol=1e-4)
    assert model.evaluate(PROMPT).loss == pytest.approx(expected.loss.item(), abs=1e-4)
    result = model.generate(PROMPT, max_tokens=8, end_ids=[], temperature=0, top_k=3)
    assert result.tokens == oracle.generate(ids, max_new_tokens=8, eos_token_id=None)[0].tolist()
    stream = weft.load_model(folder, dtype="f32").stream(np.array(PROMPT), max_tokens=8, end_ids=[])
    assert list(stream) == result.steps and result.finish_reason == "length"
    draws = [
        model.generate(PROMPT, top_p=0.9, seed=seed, max_tokens=9).tokens for seed in (1, 1, 2)
    ]
    assert draws[0] == draws[1] != draws[2]


def test_bad_requests_and_ctrl_c(llama):
    model = weft.load_model(llama[0])
    with pytest.raises(ValueError, match="no tokenizer"):
        model.generate("text")
    with pytest.raises(TypeError, match="max_new_tokens"):
        model.generate(PROMPT, max_new_tokens=1)
    with pytest.raises(IndexError):
        model.generate([67])
    interrupted(lambda: model.generate(PROMPT, max_tokens=10**6, end_ids=[]))
    interrupted(lambda: model.evaluate(PROMPT * 200_000, context=2))


def test_an_adapter_trains_saves_and_merges(llama, tmp_path):
    model = weft.load_model(llama[0], dtype="f32")
    model.add_adapter(2, targets=["v_proj"])
    before = model.loss([PROMPT], [PROMPT]).item()
    optimizer = weft.optim.Adam(model, 0.03)
    for _ in range(10):
        optimizer.minimize(lambda: model.loss([PROMPT], [PROMPT]))
    after = model.loss([PROMPT], [PROMPT]).item()
    assert after < before - 0.5
    model.save_adapter(tmp_path, llama[0])
    merged = weft.load_model(llama[0], dtype="f32")
    merged.load_adapter(tmp_path)
    merged.merge_adapter()
    for each in (merged, weft.load_model(tmp_path, dtype="f32")):
        assert each.loss([PROMPT], [PROMPT]).item() == pytest.approx(after, abs=1e-3)


def test_tokenizers_and_chat(tmp_path):
    tokenizer = weft.train_tokenizer([TEXT], 270)
    assert tokenizer.decode(tokenizer.encode("the fox ☃")) == "the fox ☃"
    model = weft.create_model("llama", vocab_size=270, **SIZES | {"context": 256})
    model.tokenizer = tokenizer
    model.save(tmp_path)
    assert weft.load_tokenizer(tmp_path).encode(TEXT) == tokenizer.encode(TEXT)

    template = weft.ChatTemplate(TEMPLATE, tokenizer)
    chat = model.chat("be", template=template, variables={"cue": ">"}, max_tokens=5)
    reply = chat.ask("hi")
    prompt = template.encode(chat.messages[:2], cue=">")
    assert (
        tokenizer.decode(prompt)
        == template.render(chat.messages[:2], cue=">")
        == "system be. user hi. >"
    )
    assert reply.tokens == model.generate(prompt, max_tokens=5).tokens[len(prompt) :]
    next(chat.stream("dropped after one piece"))
    assert "".join(chat.stream("again")) == chat.messages[-1]["content"] == chat.reply.content


def test_a_run_is_interrupted_resumes_and_generates(tmp_path):
    (tmp_path / "corpus.txt").write_text(TEXT)
    settings = SIZES | {"data": [tmp_path / "corpus.txt"], "tokenizer": "char", "device": "cpu"}
    settings |= {"cache_dir": tmp_path / "cache", "batch": 8, "lr": 0.02, "bias": True}
    summary = weft.train(out=tmp_path / "short", steps=150, **settings)
    assert (summary.status, summary.steps) == ("finished", 150)
    result = weft.load_model(tmp_path / "short/last").generate("the quick", stop="fox")
    assert (result.text, result.continuation) == ("the quick brown ", " brown ")

    out = tmp_path / "long"
    metrics = out / "metrics.jsonl"
    interrupted(
        lambda: weft.train(out=out, steps=10**5, **settings),
        ready=lambda: metrics.exists() and metrics.stat().st_size > 0,
    )
    with weft.TrainingRun(out=out, resume=True, device="cpu") as run:
        steps = run.summary.steps
        run.step()
    assert 0 < steps == run.summary.steps - 1 and run.summary.status == "paused"
    assert [row["step"] for row in run.history] == list(range(1, steps + 2))
