"""Deep Delta Learning in PyTorch, term by term from its equations."""

import torch
import torch.nn.functional as F

REGIMES = [
    "near_identity",
    "interpolating",
    "near_projection",
    "near_reflection",
    "strong_reflection",
]


def delayed(x, lag):
    """x[:, t - lag], with zeros before the start."""
    return torch.cat([torch.zeros_like(x[:, :lag]), x], 1)[:, : x.shape[1]]


def causal_taps(x, weight):
    taps = weight.shape[-1]
    return sum(weight[..., s] * delayed(x, taps - 1 - s) for s in range(taps))


def shares(beta, edges):
    bins = torch.bucketize(beta.flatten(), torch.tensor(edges, dtype=beta.dtype), right=True)
    return torch.bincount(bins, minlength=len(edges) + 1) / beta.numel()


class Reference:
    """`weights` has the names of Weft's parameters. A pass leaves its diagnostics in `metrics`."""

    def __init__(self, config, weights):
        self.config, self.settings, self.w = config, config["settings"], weights
        self.name = config["model_type"]
        self.metrics, self.previous_k = {}, None

    def norm(self, x, path):
        scale = (x.square().mean(-1, True) + self.settings["norm_epsilon"]).rsqrt()
        return self.w[f"{path}.weight"] * x * scale

    def rope(self, x):  # (B, H, T, D)
        half = int(x.shape[-1] * self.settings["rope_ratio"]) // 2
        speeds = self.settings["rope_base"] ** (-torch.arange(half, dtype=x.dtype) / half)
        angle = torch.arange(x.shape[2])[:, None] * speeds
        a, b, rest = x[..., :half], x[..., half : 2 * half], x[..., 2 * half :]
        cos, sin = angle.cos(), angle.sin()
        return torch.cat([a * cos - b * sin, a * sin + b * cos, rest], -1)

    def attention(self, c, block):
        path, heads = f"{block}.self_attn", self.config["num_attention_heads"]
        q, k, v = (
            x.unflatten(-1, (heads, -1)).transpose(1, 2)
            for x in F.linear(c, self.w[f"{path}.qkv_proj.weight"]).chunk(3, -1)
        )
        q, k = self.norm(self.rope(q), f"{path}.q_norm"), self.norm(self.rope(k), f"{path}.k_norm")
        mixed = F.scaled_dot_product_attention(q, k, v, is_causal=True)
        return F.linear(mixed.transpose(1, 2).flatten(2), self.w[f"{path}.o_proj.weight"])

    def mlp(self, c, block):
        gate, up = F.linear(c, self.w[f"{block}.mlp.gate_up_proj.weight"]).chunk(2, -1)
        return F.linear(F.silu(gate) * up, self.w[f"{block}.mlp.down_proj.weight"])

    def expand(self, e):
        state = e[..., None].expand(*e.shape, self.settings.get("d_v", 1))
        return causal_taps(state, self.w["expand.weight"]) if self.name.endswith("-ec") else state

    def compress(self, state, path):
        if self.name in ("baseline", "ddl"):
            return state[..., 0]
        weight = self.w[f"{path}.weight"]
        if "-cc" not in self.name:
            return causal_taps(state, weight) @ self.w[f"{path}.read"]
        if self.settings["cc_form"] == "paper":
            return (weight * state).sum(-1)
        # Unfolded: a convolution along the channels, and then the read vector.
        width, channels = weight.shape
        before = (channels - 1) // 2
        padded = F.pad(state.flatten(0, 1), (before, channels - 1 - before))
        convolved = F.conv1d(padded, weight[:, None], groups=width)
        return (convolved @ self.w[f"{path}.read"]).view(state.shape[:3])

    def gate(self, c, path):
        if self.settings["gate"] == "two-layer":
            bias = self.w[f"{path}.gate_hidden_bias"] if self.settings["gate_hidden_bias"] else None
            c = F.linear(c, self.w[f"{path}.gate_hidden_weight"], bias).tanh()
        return 2 * F.linear(c, self.w[f"{path}.gate_weight"], self.w[f"{path}.gate_bias"]).sigmoid()

    def value(self, x, c, path):
        if self.settings["value"] == "constant":
            return x.new_full((*x.shape[:2], self.settings["d_v"]), 2)
        weight = self.w[f"{path}.value_weight"]
        if self.settings["value"] == "linear":
            return F.linear(c, weight)
        return 4 * F.linear(x, weight, self.w[f"{path}.value_bias"]).sigmoid()

    def sublayer(self, state, layer, kind, norm):
        block = f"layers.{layer}"
        path = f"{block}.{kind}_delta"
        x = self.compress(state, f"{block}.compress")
        c = self.norm(x, f"{block}.{norm}")
        h = getattr(self, kind)(c, block)
        if self.name == "baseline":
            return state + h[..., None]
        if self.settings["mapping"] == "v-map":
            v, h = self.value(h, h, path), F.linear(c, self.w[f"{path}.direction.weight"])
        else:
            v = self.value(x, c, path)
        k = (h / (h.square().sum(-1, True) + self.settings["k_epsilon"] ** 2).sqrt())[..., None]
        beta = self.gate(c, path)[..., None]
        after = (torch.eye(h.shape[-1]) - beta * k @ k.mT) @ state + beta * k @ v[..., None, :]
        self.measure(f"layer{layer}/{kind}", beta.detach(), k.detach(), (after - state).detach())
        return after

    def measure(self, place, beta, k, change):
        found = {
            "beta_mean": beta.mean(),
            "beta_std": beta.std(correction=0),
            "eigenvalue": (1 - beta).mean(),
            "determinant": ((1 - beta) ** change.shape[-1]).mean(),
            "correction": torch.linalg.matrix_norm(change).mean(),
        }
        found |= zip(
            ["beta_low", "beta_middle", "beta_high"], shares(beta, [0.5, 1.5]), strict=True
        )
        found |= zip(REGIMES, shares(beta, [0.3, 0.7, 1.3, 1.7]), strict=True)
        if self.previous_k is not None:
            found["k_cosine"] = (k.mT @ self.previous_k).mean()
        self.previous_k = k
        self.metrics |= {f"{name}/{place}": value for name, value in found.items()}

    def logits(self, ids):
        table = self.w["embed_tokens.weight"]
        state = self.expand(table[ids])
        for layer in range(self.config["num_hidden_layers"]):
            state = self.sublayer(state, layer, "attention", "input_layernorm")
            state = self.sublayer(state, layer, "mlp", "post_attention_layernorm")
        return F.linear(self.norm(self.compress(state, "compress"), "norm"), table)
