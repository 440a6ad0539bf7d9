"""LoRA and chat training, against peft and PyTorch."""

import codecs
import json
import shutil

import numpy as np
import peft
import pytest
import tokenizers
import torch
import transformers
from mock_hub import MockHub
from safetensors.torch import load_file
from transformers import AutoModelForCausalLM, AutoTokenizer

TEMPLATE = (
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)
IDS = [5, 80, 17, 200, 33, 9, 141]
VOCABULARY = 258
QUICK = ["--device", "cpu", "--threads", 1, "--sample-tokens", 0, "--batch", 4]
ONE_SGD_STEP = ["--optimizer", "sgd", "--lr", 1, "--min-lr", 1, "--clip", 0, "--weight-decay", 0]
ONE_SGD_STEP += ["--warmup", 0, "--steps", 1]


def conversation(*texts):
    return [{"role": ["user", "assistant"][i % 2], "content": t} for i, t in enumerate(texts)]


CHATS = [
    conversation("2+2?", "4"),
    [{"role": "system", "content": "Be brief."}, *conversation("Hi", "Héllo")],
    conversation("Sky?", "Blue", "Grass?", "Green"),
    conversation("Loom?", "It weaves.", "Thanks"),
    conversation("Sea?", "Blue too"),
]


def lines(chats):
    return "".join(json.dumps({"messages": chat}, ensure_ascii=False) + "\n" for chat in chats)


@pytest.fixture(scope="module")
def bases(tmp_path_factory):
    """Folders of tiny random models that share a byte-level tokenizer."""
    byte_level = tokenizers.pre_tokenizers.ByteLevel
    vocabulary = {token: i for i, token in enumerate(sorted(byte_level.alphabet()))}
    raw = tokenizers.Tokenizer(tokenizers.models.BPE(vocabulary, []))
    raw.pre_tokenizer = byte_level(add_prefix_space=False)
    raw.decoder = tokenizers.decoders.ByteLevel()
    raw.add_special_tokens(["<|im_start|>", "<|im_end|>"])
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=raw, eos_token="<|im_end|>")
    tokenizer.chat_template = TEMPLATE

    common = {"vocab_size": VOCABULARY, "hidden_size": 32, "num_attention_heads": 4}
    common |= {"max_position_embeddings": 96, "initializer_range": 0.2}
    common |= {"bos_token_id": None, "eos_token_id": VOCABULARY - 1}
    llama = common | {"intermediate_size": 64, "num_key_value_heads": 2}
    no_dropout = {"resid_pdrop": 0, "embd_pdrop": 0, "attn_pdrop": 0}
    configs = {
        "gpt2": transformers.GPT2Config(num_hidden_layers=2, **common, **no_dropout),
        "llama": transformers.LlamaConfig(num_hidden_layers=2, **llama),
        "deeper": transformers.LlamaConfig(num_hidden_layers=3, **llama),
        "wider": transformers.LlamaConfig(num_hidden_layers=2, **llama | {"hidden_size": 64}),
    }
    root = tmp_path_factory.mktemp("bases")
    for name, config in configs.items():
        torch.manual_seed(0)
        AutoModelForCausalLM.from_config(config).save_pretrained(root / name)
        tokenizer.save_pretrained(root / name)
    return {name: root / name for name in configs}


@pytest.fixture(autouse=True)
def workspace(weft, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    weft.env |= {"WEFT_CACHE_DIR": str(tmp_path / "cache"), "HF_HUB_OFFLINE": "1"}
    (tmp_path / "chat.jsonl").write_text(lines(CHATS), encoding="utf-8")


def train(base, out, *flags, data="chat.jsonl"):
    return ["train", "--from", base, "--data", data, "--out", out, *QUICK, *flags]


def make_adapter(base, folder="adapter", **settings):
    """Saves and returns peft's model, with an adapter that changes the logits."""
    torch.manual_seed(1)
    model = AutoModelForCausalLM.from_pretrained(base)
    defaults = {"r": 4, "lora_alpha": 2, "target_modules": "all-linear", "task_type": "CAUSAL_LM"}
    defaults |= {"init_lora_weights": False, "fan_in_fan_out": model.config.model_type == "gpt2"}
    model = peft.get_peft_model(model, peft.LoraConfig(**defaults | settings))
    model.save_pretrained(folder, save_embedding_layers=False)
    return model


def weft_logits(weft, *model):
    flags = ["--ids", ",".join(map(str, IDS)), "--max-tokens", 1, "--dtype", "f32"]
    weft("generate", *model, *flags, "--device", "cpu", "--logits-out", "logits.npy")
    return np.load("logits.npy")


@torch.no_grad()
def torch_logits(model):
    return model.eval()(torch.tensor([IDS])).logits[0, -1].numpy()


def masked_loss(model, base, chats, context=96):
    """The mean over the replies and the tokens that end them."""
    tokenizer = AutoTokenizer.from_pretrained(base)
    losses = []
    for chat in chats:
        ids, counted = [], []
        for turn in chat:
            parts = [f"<|im_start|>{turn['role']}\n", turn["content"] + "<|im_end|>", "\n"]
            for i, part in enumerate(map(tokenizer.encode, parts)):
                ids += part
                counted += [i == 1 and turn["role"] == "assistant"] * len(part)
        assert ids == tokenizer.apply_chat_template(chat)["input_ids"]
        ids, counted = torch.tensor(ids[: context + 1]), torch.tensor(counted[1 : context + 1])
        logits = model(ids[None, :-1]).logits[0]
        losses.append(torch.nn.functional.cross_entropy(logits, ids[1:], reduction="none")[counted])
    return torch.cat(losses).mean()


@pytest.mark.parametrize(
    "base,flags",
    [
        ("gpt2", []),
        ("gpt2", ["--lora-targets", "attn.c_proj,c_fc"]),
        ("llama", []),
        ("llama", ["--lora-targets", "q_proj,v_proj,up_proj", "--lora-alpha", 2.5]),
    ],
)
def test_peft_loads_a_trained_adapter_and_merging_keeps_it(weft, bases, tmp_path, base, flags):
    weft(*train(bases[base], "run", "--lora", 3, "--steps", 8, "--lr", 0.02, *flags))
    log = [json.loads(row) for row in (tmp_path / "run/metrics.jsonl").read_text().splitlines()]
    assert log[-1]["loss"] < 0.9 * log[0]["loss"]

    expected = torch_logits(peft.AutoPeftModelForCausalLM.from_pretrained("run/last"))
    assert np.abs(weft_logits(weft, bases[base]) - expected).max() > 0.1
    for model in [["run/last"], ["run/best"], [bases[base], "--adapter", "run/last"]]:
        np.testing.assert_allclose(weft_logits(weft, *model), expected, atol=1e-4)

    assert weft.json("merge", "run/last", "--out", "new/merged/")["dtype"] == "f32"
    merged = AutoModelForCausalLM.from_pretrained("new/merged")
    np.testing.assert_allclose(torch_logits(merged), expected, atol=1e-4)
    assert AutoTokenizer.from_pretrained("new/merged").chat_template == TEMPLATE


@pytest.mark.parametrize(
    "base,settings",
    [
        ("gpt2", {"target_modules": ["c_attn", "mlp.c_proj"], "use_rslora": True}),
        (
            "llama",
            {"rank_pattern": {"k_proj": 2, r"1\.mlp\..*": 6}, "alpha_pattern": {"v_proj": 9}},
        ),
        ("llama", {"target_modules": r".*\.0\..*(k|gate)_proj"}),
        ("llama", {"target_modules": ["q_proj", "down_proj"], "layers_to_transform": [1]}),
        (
            "llama",
            {"target_modules": ["v_proj", "o_proj"], "exclude_modules": ["0.self_attn.v_proj"]},
        ),
    ],
)
def test_an_adapter_from_peft_gives_its_logits(weft, bases, base, settings):
    model = make_adapter(bases[base], **settings)
    np.testing.assert_allclose(weft_logits(weft, "adapter"), torch_logits(model), atol=1e-4)
    # Through the cache too.
    expected = model.generate(torch.tensor([IDS]), max_new_tokens=6, do_sample=False)[0].tolist()
    flags = ["--ids", ",".join(map(str, IDS)), "--max-tokens", 6, "--dtype", "f32"]
    assert weft.json("generate", "adapter", *flags, "--device", "cpu")["tokens"] == expected


@pytest.mark.parametrize("base", ["gpt2", "llama"])
def test_an_adapters_loss_and_gradients_are_pytorchs(weft, bases, base):
    model = make_adapter(bases[base], rank_pattern={"k_proj": 2}, alpha_pattern={"c_fc": 3})
    flags = ["--lora", 4, "--micro-batch", 2, "--checkpoint-activations", *ONE_SGD_STEP]
    summary = weft.json(*train("adapter", "run", *flags))

    held_out = masked_loss(model, bases[base], CHATS[4:])
    assert summary["initial_val_loss"] == pytest.approx(held_out.item(), abs=1e-4)
    loss = masked_loss(model, bases[base], CHATS[:4])
    assert summary["train_loss"] == pytest.approx(loss.item(), abs=1e-4)
    loss.backward()
    torch.optim.SGD(model.parameters(), lr=1).step()
    saved = load_file("run/last/adapter_model.safetensors")
    torch.testing.assert_close(saved, peft.get_peft_model_state_dict(model), atol=1e-4, rtol=0)
    reloaded = peft.AutoPeftModelForCausalLM.from_pretrained("run/last")
    np.testing.assert_allclose(torch_logits(reloaded), torch_logits(model), atol=1e-3)


def test_full_fine_tuning_masks_cuts_and_leaves_out(weft, bases, tmp_path):
    late, unanswered = conversation("x" * 60, "No"), conversation("Anyone?")
    cut = conversation("Go", "y" * 60)
    (tmp_path / "chat.jsonl").write_text(lines([*CHATS[:2], late, cut, unanswered, CHATS[4]]))
    (tmp_path / "val.jsonl").write_text(lines([cut, CHATS[0], CHATS[1]]))
    flags = ["--context", 48, "--val-data", "val.jsonl", *ONE_SGD_STEP, "--json"]
    result = weft(*train(bases["llama"], "run", *flags))
    warnings = [line for line in result.stderr.splitlines() if "of 6 conversations" in line]
    for warning, words, line in zip(
        warnings, ["no role", "are cut", "ends before"], [5, 4, 3], strict=True
    ):
        assert words in warning and f"chat.jsonl line {line})" in warning

    model = AutoModelForCausalLM.from_pretrained(bases["llama"])
    held_out = masked_loss(model, bases["llama"], [cut, *CHATS[:2]], 48).item()
    assert json.loads(result.stdout)["initial_val_loss"] == pytest.approx(held_out, abs=1e-4)
    masked_loss(model, bases["llama"], [*CHATS[:2], cut, CHATS[4]], 48).backward()
    torch.optim.SGD(model.parameters(), lr=1).step()
    tuned = AutoModelForCausalLM.from_pretrained("run/last")
    torch.testing.assert_close(tuned.state_dict(), model.state_dict(), atol=1e-4, rtol=0)
    assert AutoTokenizer.from_pretrained("run/last").chat_template == TEMPLATE


def test_resume_is_byte_equal_however_the_data_is_saved(weft, bases, tmp_path):
    template = tmp_path / "own.jinja"
    template.write_text(
        TEMPLATE.replace("{{ m.role }}", "{{ m.role[0] }}").replace("assistant", "a")
    )
    flags = ["--lora", 2, "--lora-dropout", 0.2, "--steps", 8, "--eval-every", 4, "--warmup", 4]
    flags += ["--batch", 3, "--chat-template", template, "--sample-tokens", 4]
    weft(*train(bases["llama"], "whole", *flags))
    weft(*train(bases["llama"], "parts", *flags, "--stop-after", 3))
    assert AutoTokenizer.from_pretrained("parts/last").chat_template == template.read_text()
    template.unlink()
    untidy = "\r\n" + lines(CHATS).replace("\n", "\r\n \r\n").rstrip()
    (tmp_path / "chat.jsonl").write_bytes(codecs.BOM_UTF16_LE + untidy.encode("utf-16-le"))
    weft("train", "--out", "parts", "--resume", "--device", "cpu", "--threads", 1)
    files = [
        path for path in (tmp_path / "whole").rglob("*.*") if path.stem not in ("run", "report")
    ]
    assert len(files) > 10
    for path in files:
        twin = tmp_path / "parts" / path.relative_to(tmp_path / "whole")
        assert path.read_bytes() == twin.read_bytes(), path


def test_a_quantized_base_trains_merges_and_fine_tunes(weft, bases):
    weft("quantize", bases["llama"], "--type", "q4_0", "--out", "base.gguf")
    flags = ["--val-data", "chat.jsonl", "--steps", 8]
    for run, more in [("run", ["--lora", 4, "--lr", 0.02]), ("full", ["--lr", 0.003])]:
        summary = weft.json(*train("base.gguf", run, *flags, *more))
        assert summary["val_loss"] < 0.9 * summary["initial_val_loss"]
    assert {t["dtype"] for t in weft.json("inspect", "full/last")["tensors"]} == {"f32"}
    tensors = weft.json("inspect", "run/last")["tensors"]
    assert any(t["dtype"] == "q4_0" for t in tensors) and any(
        "lora_A" in t["name"] for t in tensors
    )

    expected = weft_logits(weft, "run/last")
    weft("merge", "base.gguf", "--adapter", "run/last", "--out", "merged", "--dtype", "f32")
    merged = AutoModelForCausalLM.from_pretrained("merged")
    np.testing.assert_allclose(torch_logits(merged), expected, atol=1e-4)
    assert AutoTokenizer.from_pretrained("merged").chat_template == TEMPLATE
    weft("quantize", "run/last", "--type", "f16", "--out", "merged.gguf")
    np.testing.assert_allclose(weft_logits(weft, "merged.gguf"), expected, atol=0.03)


def test_what_weft_lacks_is_refused_by_name(weft, bases, tmp_path):
    make_adapter(bases["llama"])
    path = tmp_path / "adapter/adapter_config.json"
    config = json.loads(path.read_text())
    for key, value in [
        ("use_dora", True),
        ("modules_to_save", ["lm_head"]),
        ("bias", "all"),
        ("lora_bias", True),
        ("trainable_token_indices", [3]),
        ("layer_replication", [[0, 2], [1, 2]]),
        ("init_lora_weights", "pissa"),
        ("peft_type", "IA3"),
        ("use_something_new", True),
        ("r", 0),
        ("target_modules", "(q_proj"),
        ("base_model_name_or_path", None),
    ]:
        path.write_text(json.dumps(config | {key: value}))
        assert f"'{key}'" in weft.error("generate", "adapter", "--ids", 1, "--device", "cpu")
    make_adapter(bases["llama"], target_modules=["q_proj", "embed_tokens"])
    assert "embeddings" in weft.error("generate", "adapter", "--ids", 1, "--device", "cpu")


def test_an_adapter_needs_its_own_base(weft, bases, tmp_path):
    shutil.copytree(bases["llama"], "moving")
    make_adapter(tmp_path / "moving", target_modules=["q_proj"])
    run = ["--ids", 1, "--device", "cpu"]
    for other in ["gpt2", "deeper", "wider"]:
        error = weft.error("generate", bases[other], "--adapter", "adapter", *run)
        assert "does not fit this model" in error and str(tmp_path / "moving") in error
    assert "already" in weft.error("generate", "adapter", "--adapter", "adapter", *run)
    assert "not a PEFT adapter" in weft.error("generate", "moving", "--adapter", "moving", *run)
    assert "no adapter" in weft.error("merge", "moving", "--out", "merged")
    assert "exists" in weft.error("merge", "adapter", "--out", "moving")
    assert weft.json("tokenize", "adapter", "--text", "<|im_end|>")["ids"] == [VOCABULARY - 1]
    shutil.rmtree("moving")
    assert "--adapter" in weft.error("generate", "adapter", *run)


def test_bad_chat_data_and_settings_say_what_is_wrong(weft, bases, tmp_path):
    (tmp_path / "strict.jinja").write_text(
        "{% if messages[0].role == 'tool' %}{{ raise_exception('no tools') }}{% endif %}" + TEMPLATE
    )
    for row, words in [
        ('{"messages": [', "line 3"),
        ('{"messages": []}', "empty"),
        ('{"messages": [{"content": "x"}]}', "messages[0].role"),
        ('{"messages": [{"role": "user", "content": 5}]}', "messages[0].content"),
        ('{"messages": [{"role": "user", "content": [{"type": "image"}]}]}', "type"),
        ('{"messages": [{"role": "assistant", "content": "x", "weight": 0}]}', "weight"),
        ('{"messages": [{"role": "tool", "content": "x"}]}', "no tools"),
        ('{"prompt": "x"}', "'messages'"),
        ('{"text": "x"}', "plain text"),
    ]:
        (tmp_path / "bad.jsonl").write_text(f"{lines(CHATS[:1])}\n{row}\n")
        flags = ["--chat-template", "strict.jinja"]
        error = weft.error(*train(bases["llama"], "run", *flags, data="bad.jsonl"))
        assert words in error and "bad.jsonl line 3" in error

    (tmp_path / "one.jsonl").write_text(lines(CHATS[:1]))
    assert "--val-data" in weft.error(*train(bases["llama"], "run", data="one.jsonl"))
    assert "need --lora" in weft.error(*train(bases["llama"], "run", "--lora-alpha", 4))
    assert "q_proj" in weft.error(*train(bases["llama"], "run", "--lora", 2, "--lora-targets", "q"))
    assert "--from" in weft.error("train", "--data", "chat.jsonl", "--out", "run", "--lora", 2)
    assert not (tmp_path / "run").exists()


def test_an_adapter_comes_from_the_hub(weft, bases, tmp_path):
    expected = torch_logits(make_adapter(bases["gpt2"]))
    hub = MockHub()
    try:
        hub.publish({path.name: path.read_bytes() for path in (tmp_path / "adapter").iterdir()})
        weft.env = {key: value for key, value in weft.env.items() if not key.startswith("HF_")}
        weft.env |= {"HF_ENDPOINT": hub.url, "HF_HOME": str(tmp_path / "home")}
        np.testing.assert_allclose(weft_logits(weft, hub.name), expected, atol=1e-4)
        assert weft.json("tokenize", hub.name, "--text", "<|im_end|>")["ids"] == [VOCABULARY - 1]
    finally:
        hub.close()
    assert [(m["architecture"], m["status"]) for m in weft.json("models")] == [
        ("adapter", "complete")
    ]
