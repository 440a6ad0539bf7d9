"""Small tokenizers with the exact pipeline of each model family, trained by the oracles."""

import functools
import io
import json

import sentencepiece
from tokenizer_support import END, LLAMA3_PATTERN, random_text
from tokenizers import (
    AddedToken,
    Regex,
    Tokenizer,
    decoders,
    models,
    normalizers,
    pre_tokenizers,
    processors,
    trainers,
)
from transformers.tokenization_utils_base import generate_merges

MARK = "▁"
TEMPLATE = "{% for message in messages %}{{ message.content + eos_token }}{% endfor %}"


def corpus():
    return random_text(seed=0, cases=3000).replace("\0", "").split(END)


def sample(seed, separator="</s>"):
    """It has what the corpus lacks, and starts with a letter."""
    extra = [MARK, "ж", "😀", "<s>", "<think>", " " * 11, "<0x41>"]
    return random_text(seed, cases=300, extra=extra).replace(END, separator)


@functools.cache
def sentencepiece_model(**changes):
    """The bytes of a tokenizer.model, by default with Llama's settings."""
    settings = {
        "model_type": "bpe",
        "vocab_size": 900,
        "byte_fallback": True,
        "split_digits": True,
        "allow_whitespace_only_pieces": True,
        "normalization_rule_name": "identity",
        "remove_extra_whitespaces": False,
    }
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(corpus()),
        model_writer=model,
        num_threads=1,
        minloglevel=2,
        **(settings | changes),
    )
    return model.getvalue()


def llama_pieces():
    """Each piece with its score."""
    model = sentencepiece.SentencePieceProcessor(model_proto=sentencepiece_model())
    return {model.id_to_piece(id): model.get_score(id) for id in range(len(model))}


def put_first(tokenizer, token):
    special = [(token, tokenizer.token_to_id(token))]
    tokenizer.post_processor = processors.TemplateProcessing(f"{token} $A", special_tokens=special)


def llama2(scheme=None, split=False, byte_fallback=True, normalized=False):
    """Without a scheme it has the legacy form."""
    scores = llama_pieces()
    vocab = {piece: id for id, piece in enumerate(scores)}
    merges = generate_merges(vocab, scores)
    tokenizer = Tokenizer(
        models.BPE(vocab, merges, unk_token="<unk>", fuse_unk=True, byte_fallback=byte_fallback)
    )
    if scheme:
        tokenizer.pre_tokenizer = pre_tokenizers.Metaspace(MARK, scheme, split)
    else:
        steps = [normalizers.Prepend(MARK), normalizers.Replace(" ", MARK)]
        tokenizer.normalizer = normalizers.Sequence(steps)
    steps = [decoders.Replace(MARK, " "), decoders.ByteFallback(), decoders.Fuse()]
    strip = [] if scheme == "never" else [decoders.Strip(" ", left=1)]
    tokenizer.decoder = decoders.Sequence(steps + strip)
    special = ("<unk>", "<s>", "</s>")
    tokenizer.add_special_tokens([AddedToken(text, normalized=normalized) for text in special])
    tokenizer.add_tokens([AddedToken("<think>", normalized=False)])
    put_first(tokenizer, "<s>")
    return tokenizer


@functools.cache
def byte_level_json():
    """Its merges cross every kind of boundary, so that a wrong split changes the ids."""
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False)
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(vocab_size=2000, initial_alphabet=alphabet)
    tokenizer.train_from_iterator(corpus(), trainer)
    return tokenizer.to_str()


def byte_level(*steps, use_regex=False):
    tokenizer = Tokenizer.from_str(byte_level_json())
    last = pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=use_regex)
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence([*steps, last])
    tokenizer.decoder = decoders.ByteLevel()
    tokenizer.add_special_tokens(["<s>", "</s>"])
    tokenizer.add_tokens([AddedToken("<think>", normalized=False)])
    return tokenizer


def llama3():
    tokenizer = byte_level(pre_tokenizers.Split(Regex(LLAMA3_PATTERN), "isolated"))
    tokenizer.model.ignore_merges = True
    put_first(tokenizer, "<s>")
    steps = [processors.ByteLevel(trim_offsets=False), tokenizer.post_processor]
    tokenizer.post_processor = processors.Sequence(steps)
    return tokenizer


def qwen():
    pattern = Regex(LLAMA3_PATTERN.replace("{1,3}", ""))
    tokenizer = byte_level(pre_tokenizers.Split(pattern, "isolated"))
    tokenizer.normalizer = normalizers.NFC()
    tokenizer.add_special_tokens([END])
    return tokenizer


def smollm():
    return byte_level(pre_tokenizers.Digits(individual_digits=True), use_regex=True)


def write(folder, tokenizer, **config):
    folder.mkdir(exist_ok=True)
    tokenizer.save(str(folder / "tokenizer.json"))
    entries = json.loads(tokenizer.to_str())["added_tokens"]
    defaults = {
        "tokenizer_class": "PreTrainedTokenizerFast",
        "bos_token": "<s>",
        "eos_token": "</s>",
        "added_tokens_decoder": {entry.pop("id"): entry for entry in entries},
        "chat_template": TEMPLATE,
    }
    (folder / "tokenizer_config.json").write_text(json.dumps(defaults | config))
    return folder
