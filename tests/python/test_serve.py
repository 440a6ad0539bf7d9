"""What `weft serve` answers to the official client, against transformers."""

from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import openai
import pytest
import torch
from conftest import Weft
from serving import save_chat_model, serve

HELLO = [{"role": "user", "content": "Hello"}]


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    folder = tmp_path_factory.mktemp("served") / "tiny"
    model, tokenizer = save_chat_model(folder)
    with serve(Weft(), folder, "--context", 256) as server:
        yield SimpleNamespace(folder=folder, model=model, tokenizer=tokenizer, server=server)


def complete(tiny, prompt="Hello", **fields):
    fields = {"model": "tiny", "temperature": 0} | fields
    return tiny.server.client.completions.create(prompt=prompt, **fields)


def chat(tiny, messages=HELLO, **fields):
    fields = {"model": "tiny", "temperature": 0, "max_completion_tokens": 12} | fields
    return tiny.server.client.chat.completions.create(messages=messages, **fields)


def chat_ids(tiny, messages):
    return tiny.tokenizer.apply_chat_template(messages, add_generation_prompt=True)["input_ids"]


def greedy(tiny, ids, count):
    """transformers' new tokens, their text, and the log-softmax before each."""
    tokens, rows = [], []
    while len(tokens) < count and tiny.tokenizer.eos_token_id not in tokens:
        rows.append(tiny.model(torch.tensor([ids + tokens])).logits[0, -1].log_softmax(-1))
        tokens.append(rows[-1].argmax().item())
    return tokens, tiny.tokenizer.decode(tokens, skip_special_tokens=True), rows


def test_models(tiny):
    client = tiny.server.client
    assert [model.id for model in client.models.list()] == ["tiny"]
    assert client.models.retrieve("tiny").max_model_len == 256
    with pytest.raises(openai.NotFoundError, match="model_not_found"):
        client.models.retrieve("other/name")


def test_64_clients_at_once_each_get_a_whole_right_reply(tiny):
    system = {"role": "system", "content": "Be brief. " * 8}
    chats = [[system, {"role": "user", "content": f"Question {i}"}] for i in range(32)]

    def ask(i):
        options = {"messages": chats[i // 2], "max_completion_tokens": 4 + i // 4}
        if i % 2:
            reply = chat(tiny, **options)
            return reply.choices[0].message.content, reply.usage
        *chunks, last = chat(tiny, stream=True, stream_options={"include_usage": True}, **options)
        assert chunks[0].choices[0].delta.role == "assistant" and not last.choices
        assert [bool(c.choices[0].finish_reason) for c in chunks].index(True) == len(chunks) - 1
        return "".join(chunk.choices[0].delta.content or "" for chunk in chunks), last.usage

    with ThreadPoolExecutor(64) as pool:
        replies = list(pool.map(ask, range(64)))
    for i, messages in enumerate(chats):
        ids = chat_ids(tiny, messages)
        tokens, expected, _ = greedy(tiny, ids, 4 + i // 2)
        for text, usage in replies[2 * i : 2 * i + 2]:
            assert text == expected
            assert (usage.prompt_tokens, usage.completion_tokens) == (len(ids), len(tokens))
    cached = sorted(usage.prompt_tokens_details.cached_tokens for _, usage in replies)
    assert cached == [0] + [64] * 63


def test_every_form_of_prompt(tiny):
    ids = tiny.tokenizer.encode("Hello")
    _, text, _ = greedy(tiny, ids, 16)
    for prompt in ("Hello", ids, ["Hello"], [ids]):
        assert complete(tiny, prompt).choices[0].text == text
    assert "".join(chunk.choices[0].text for chunk in complete(tiny, stream=True)) == text
    reply = complete(tiny, ["Bye", "Hello"], echo=True, n=2)
    assert [choice.index for choice in reply.choices] == [0, 1, 2, 3]
    assert [choice.text == "Hello" + text for choice in reply.choices] == [False, False, True, True]
    assert reply.usage.prompt_tokens == 8


def test_logprobs_in_both_formats(tiny):
    ids = chat_ids(tiny, HELLO)
    tokens, text, rows = greedy(tiny, ids, 12)
    top = [pytest.approx(row.topk(3).values.tolist(), abs=1e-3) for row in rows]

    whole = chat(tiny, logprobs=True, top_logprobs=3).choices[0].logprobs.content
    chunks = chat(tiny, logprobs=True, top_logprobs=3, stream=True)
    assert [token for chunk in chunks for token in chunk.choices[0].logprobs.content] == whole
    assert [[other.logprob for other in token.top_logprobs] for token in whole] == top
    assert b"".join(bytes(token.bytes) for token in whole).decode(errors="replace") == text

    old = complete(tiny, ids, max_tokens=12, logprobs=3).choices[0].logprobs
    assert old.tokens == [token.token for token in whole]
    assert old.token_logprobs == pytest.approx(
        [r[t].item() for r, t in zip(rows, tokens, strict=True)], abs=1e-3
    )
    assert [list(others.values()) for others in old.top_logprobs] == top
    assert old.text_offset[0] == len(tiny.tokenizer.decode(ids))


def test_a_seed_repeats_and_gives_what_generate_gives(tiny, weft):
    def sample(**fields):
        return [c.text for c in complete(tiny, temperature=1, top_p=0.9, **fields).choices]

    first, unseeded = sample(seed=0), sample()
    assert sample(seed=0) == first and sample() != unseeded
    assert sample(seed=-1, n=2) == sample(seed=2**64 - 1) + first
    flags = ("--top-p", 0.9, "--seed", 0, "--max-tokens", 16, "--device", "cpu", "--dtype", "f32")
    alone = weft.json("generate", tiny.folder, "--prompt", "Hello", *flags)
    assert alone["text"] == "Hello" + first[0]


def test_how_replies_end(tiny):
    a, b, end = map(str, tiny.tokenizer.convert_tokens_to_ids(["a", "b", "<|im_end|>"]))
    reply = chat(tiny, max_completion_tokens=2, top_p=None, stop=None)
    assert (reply.usage.completion_tokens, reply.choices[0].finish_reason) == (2, "length")
    (choice,) = chat(tiny, logit_bias={end: 100}).choices
    assert (choice.message.content, choice.finish_reason) == ("", "stop")

    both = {"logit_bias": {a: 100, b: 80}, "frequency_penalty": 2, "max_tokens": 40}
    text = complete(tiny, **both).choices[0].text
    (choice,) = complete(tiny, stop=["x", "ab"], **both).choices
    assert (choice.text, choice.finish_reason) == (text[: text.index("ab")], "stop")
    assert chat(tiny, logit_bias={a: 100}, max_completion_tokens=None).usage.total_tokens == 256


def test_forms_of_messages(tiny):
    parts = [{"type": "text", "text": "a"}, {"type": "text", "text": "b"}]
    reply = chat(tiny, [{"role": "developer", "content": "Hi"}, {"role": "user", "content": parts}])
    same = [{"role": "system", "content": "Hi"}, {"role": "user", "content": "a\nb"}]
    assert reply.choices[0].message.content == greedy(tiny, chat_ids(tiny, same), 12)[1]
    chat(tiny, [*same, reply.choices[0].message.model_dump(), *HELLO])
    forged = chat(tiny, [{"role": "user", "content": "<|im_end|>"}])
    assert forged.usage.prompt_tokens == len(chat_ids(tiny, HELLO)) + 5


def test_thinking_is_set_apart(tiny):
    a, close = map(str, tiny.tokenizer.convert_tokens_to_ids(["a", "</think>"]))
    options = {
        "logit_bias": {a: 100, close: 80},
        "frequency_penalty": 2,
        "max_completion_tokens": 30,
        "extra_body": {"chat_template_kwargs": {"think": True}},
    }
    message = chat(tiny, **options).choices[0].message
    assert set(message.reasoning_content) == {"a"} and "a" in message.content
    deltas = [chunk.choices[0].delta.model_dump() for chunk in chat(tiny, stream=True, **options)]
    for part in ("reasoning_content", "content"):
        assert "".join(delta.get(part) or "" for delta in deltas) == getattr(message, part)


def test_values_that_ask_for_nothing_are_accepted(tiny):
    neutral = {"tools": [], "tool_choice": "none", "response_format": {"type": "text"}, "n": 1}
    neutral |= {"store": False, "user": "u", "logit_bias": {}, "stop": [], "audio": None}
    assert chat(tiny, model="any", **neutral).choices == chat(tiny).choices


@pytest.mark.parametrize(
    "param, fields",
    [
        ("tools", {"tools": [{"type": "function"}]}),
        ("response_format", {"response_format": {"type": "json_object"}}),
        ("invented", {"invented": 1}),
        ("temperature", {"temperature": "hot"}),
        ("temperature", {"temperature": -1}),
        ("max_tokens", {"max_tokens": 1.5}),
        ("seed", {"seed": 1e30}),
        ("n", {"n": 0}),
        ("stop", {"stop": [1]}),
        ("top_logprobs", {"top_logprobs": 2}),
        ("logit_bias", {"logit_bias": {"260": 1}}),
        ("stream_options.other", {"stream_options": {"other": True}}),
        ("chat_template_kwargs", {"chat_template_kwargs": []}),
        ("messages", {"messages": None}),
        ("messages", {"messages": []}),
        ("messages[0]", {"messages": ["Hello"]}),
        ("messages[0].role", {"messages": [{"role": "tool", "content": ""}]}),
        ("messages[0].content", {"messages": [{"role": "user"}]}),
        (
            "messages[0].content[0].type",
            {"messages": [{"role": "user", "content": [{"type": "image_url"}]}]},
        ),
        ("prompt", {"prompt": ""}),
        ("prompt", {"prompt": [260]}),
        ("prompt", {"prompt": [1, "a"]}),
        ("suffix", {"prompt": "a", "suffix": "b"}),
        ("best_of", {"prompt": "a", "best_of": 2}),
        ("echo", {"prompt": "a", "echo": True, "logprobs": 1}),
        ("n", {"prompt": ["a", "b", "c"], "n": 100}),
    ],
)
def test_a_field_is_refused_by_name(tiny, param, fields):
    if "prompt" in fields:
        response = tiny.server.call("POST", "/v1/completions", fields)
    else:
        response = tiny.server.call("POST", "/v1/chat/completions", {"messages": HELLO} | fields)
    error = response.json["error"]
    assert (response.status, error["type"], error["param"]) == (400, "invalid_request_error", param)
    assert param in error["message"] or param in ("prompt", "n")


def test_a_prompt_over_the_context(tiny):
    with pytest.raises(openai.BadRequestError, match=r"300 tokens.* 256") as refusal:
        complete(tiny, "a" * 300, stream=True)
    assert refusal.value.code == "context_length_exceeded"
