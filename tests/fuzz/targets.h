// The parsers under test, for libFuzzer and for the replay in ctest. See docs/reliability.md.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace weft::fuzz {

using Seeds = std::vector<std::string>;

struct Target {
  std::string_view name;
  /// May throw Error. Any other exception is a finding.
  void (*run)(std::string_view input);
  /// Inputs for which `run` throws nothing.
  Seeds (*seeds)();
};

extern const Target safetensors_target, gguf_target, npy_target, idx_target, tokenizer_target,
    config_target, template_target, request_target, corpus_target;

std::span<const Target* const> targets();

}  // namespace weft::fuzz
