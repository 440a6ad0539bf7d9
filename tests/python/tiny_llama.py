"""Small random Llama-family models, written by transformers."""

import torch
from transformers import AutoConfig, AutoModelForCausalLM

SIZES = {
    "vocab_size": 67,
    "max_position_embeddings": 64,
    "hidden_size": 64,
    "intermediate_size": 96,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "initializer_range": 0.1,
}


def save_tiny_llama(folder, model_type="llama", dtype=torch.float32, shard="1GB", **fields):
    """Returns the saved model in f32. Gains and biases are random too, so that losing one shows.

    `fields` add to the config, or replace SIZES. Every row divides into blocks of 32.
    """
    torch.manual_seed(0)
    config = AutoConfig.for_model(model_type, **(SIZES | fields))
    model = AutoModelForCausalLM.from_config(config).eval().requires_grad_(False)
    for weight in model.parameters():
        if weight.ndim == 1:
            weight += 0.1 * torch.randn_like(weight)
    # Module.to() would round the rotary frequencies as well.
    for weight in model.parameters():
        weight.data = weight.data.to(dtype)
    model.save_pretrained(folder, max_shard_size=shard)
    return model.float()
