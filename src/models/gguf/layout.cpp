#include "models/gguf/layout.h"

#include <cstring>

#include "core/storage.h"
#include "core/view.h"

namespace weft::gguf {
namespace {

/// A module's name in each format, with "#" for the block's number.
struct Names {
  std::string_view gguf, transformers;
};

constexpr Names llama_names[] = {
    {"token_embd", "embed_tokens"},
    {"output_norm", "norm"},
    {"output", "lm_head"},
    {"rope_freqs", "rope_freqs"},
    {"blk.#.attn_norm", "layers.#.input_layernorm"},
    {"blk.#.attn_q", "layers.#.self_attn.q_proj"},
    {"blk.#.attn_k", "layers.#.self_attn.k_proj"},
    {"blk.#.attn_v", "layers.#.self_attn.v_proj"},
    {"blk.#.attn_q_norm", "layers.#.self_attn.q_norm"},
    {"blk.#.attn_k_norm", "layers.#.self_attn.k_norm"},
    {"blk.#.attn_output", "layers.#.self_attn.o_proj"},
    {"blk.#.ffn_norm", "layers.#.post_attention_layernorm"},
    {"blk.#.ffn_gate", "layers.#.mlp.gate_proj"},
    {"blk.#.ffn_up", "layers.#.mlp.up_proj"},
    {"blk.#.ffn_down", "layers.#.mlp.down_proj"},
};

constexpr Names gpt2_names[] = {
    {"token_embd", "wte"},
    {"position_embd", "wpe"},
    {"output_norm", "ln_f"},
    {"output", "lm_head"},
    {"blk.#.attn_norm", "h.#.ln_1"},
    {"blk.#.attn_qkv", "h.#.attn.c_attn"},
    {"blk.#.attn_output", "h.#.attn.c_proj"},
    {"blk.#.ffn_norm", "h.#.ln_2"},
    {"blk.#.ffn_up", "h.#.mlp.c_fc"},
    {"blk.#.ffn_down", "h.#.mlp.c_proj"},
};

std::optional<std::string> translate(std::string_view name, bool is_gpt2,
                                     std::string_view Names::* from, std::string_view Names::* to) {
  if (!name.ends_with(".weight") && !name.ends_with(".bias")) return std::nullopt;
  const size_t dot = name.rfind('.');
  std::string module(name.substr(0, dot)), block;
  if (module.find('#') != std::string::npos) return std::nullopt;
  for (size_t at = 1; at < module.size() && block.empty(); ++at) {
    if (module[at - 1] != '.') continue;
    block = module.substr(at, module.find_first_not_of("0123456789", at) - at);
    if (!block.empty()) module.replace(at, block.size(), "#");
  }
  using Table = std::span<const Names>;
  for (const Names& names : is_gpt2 ? Table(gpt2_names) : Table(llama_names)) {
    if (names.*from != module) continue;
    std::string result(names.*to);
    if (!block.empty()) result.replace(result.find('#'), 1, block);
    return result.append(name.substr(dot));
  }
  return std::nullopt;
}

}  // namespace

TensorLayout::TensorLayout(const Json& config) : is_gpt2_(config["model_type"] == Json("gpt2")) {
  const std::string type = config["model_type"].as_string();
  if (type == "llama" || type == "mistral") paired_head_size_ = config["head_dim"].as<int64_t>();
}

std::optional<std::string> TensorLayout::from_gguf(std::string_view name) const {
  return translate(name, is_gpt2_, &Names::gguf, &Names::transformers);
}

std::optional<std::string> TensorLayout::to_gguf(std::string_view name) const {
  return translate(name, is_gpt2_, &Names::transformers, &Names::gguf);
}

int64_t TensorLayout::paired_rows(std::string_view gguf_name) const {
  const auto has = [&](std::string_view part) { return gguf_name.find(part) != std::string::npos; };
  return has(".attn_q.") || has(".attn_k.") ? paired_head_size_ : 1;
}

Tensor reorder_rows(const Tensor& rows, int64_t head_size, RowOrder order) {
  if (head_size == 1 || rows.numel() == 0) return rows;
  const Tensor source = view::contiguous(rows);
  Tensor result = Tensor::empty(rows.shape(), rows.dtype());
  const size_t row_bytes = byte_size(rows.dtype(), rows.numel() / rows.size(0));
  for (int64_t paired = 0; paired < rows.size(0); ++paired) {
    const int64_t in_head = paired % head_size;
    const int64_t halved = paired - in_head + in_head % 2 * (head_size / 2) + in_head / 2;
    const bool to_gguf = order == RowOrder::gguf;
    std::memcpy(host_pointer(result) + (to_gguf ? paired : halved) * row_bytes,
                host_pointer(source) + (to_gguf ? halved : paired) * row_bytes, row_bytes);
  }
  return result;
}

}  // namespace weft::gguf
