"""A tiny chat model, and `weft serve` running on it."""

import contextlib
import http.client
import json
import socket
import time

import openai
from tiny_llama import save_tiny_llama
from tokenizers import Tokenizer, decoders, models, pre_tokenizers
from transformers import PreTrainedTokenizerFast

TEMPLATE = (
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n"
    "{% if think %}<think>\n{% endif %}{% endif %}"
)


def save_chat_model(folder):
    """One token a byte, so that random replies hold broken UTF-8. Returns transformers' pair."""
    alphabet = sorted(pre_tokenizers.ByteLevel.alphabet())
    bytewise = Tokenizer(models.BPE({c: i for i, c in enumerate(alphabet)}, []))
    bytewise.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    bytewise.decoder = decoders.ByteLevel()
    bytewise.add_special_tokens(["<|im_start|>", "<|im_end|>"])
    bytewise.add_tokens(["<think>", "</think>"])
    tokenizer = PreTrainedTokenizerFast(
        tokenizer_object=bytewise, eos_token="<|im_end|>", chat_template=TEMPLATE
    )
    tokenizer.save_pretrained(folder)
    model = save_tiny_llama(
        folder,
        vocab_size=len(tokenizer),
        max_position_embeddings=200_000,
        initializer_range=0.3,
        bos_token_id=None,
        eos_token_id=tokenizer.eos_token_id,
    )
    return model, tokenizer


class Server:
    def __init__(self, process, key):
        self.process = process
        line = process.stdout.readline()
        assert line, process.stderr.read()
        self.port = json.loads(line)["port"]
        self.client = openai.OpenAI(
            base_url=f"http://127.0.0.1:{self.port}/v1",
            api_key=key,
            max_retries=0,
            timeout=60,
            http_client=openai.DefaultHttpxClient(trust_env=False),
        )

    def call(self, method, path, body=None, headers=None):
        """The response, with its body parsed as `json`."""
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.port, 60)) as link:
            link.request(
                method, path, json.dumps(body) if isinstance(body, dict) else body, headers or {}
            )
            response = link.getresponse()
            response.json = json.loads(response.read().decode() or "null")
            return response

    def send(self, data):
        """An open socket that has sent these bytes."""
        link = socket.create_connection(("127.0.0.1", self.port), 60)
        link.sendall(data)
        return link

    def await_load(self, running, waiting):
        deadline = time.monotonic() + 120
        while True:
            health = self.call("GET", "/health").json
            if (health["running"], health["waiting"]) == (running, waiting):
                return health
            assert time.monotonic() < deadline, health
            time.sleep(0.01)


@contextlib.contextmanager
def serve(weft, folder, *flags, key="unused", env=None, device="cpu"):
    common = ("--port", 0, "--json", "--device", device, "--threads", 1, "--dtype", "f32")
    with weft.start("serve", folder, *common, *flags, env=env) as process:
        try:
            server = Server(process, key)
            with server.client:
                yield server
        finally:
            process.kill()
