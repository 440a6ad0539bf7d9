#include "fuzz/inputs.h"

#include <algorithm>
#include <bit>
#include <stdexcept>

#include "core/storage.h"
#include "support/files.h"
#include "weft/models/create.h"
#include "weft/ops/creation.h"
#include "weft/ops/layout.h"
#include "weft/text/tokenizer_training.h"

namespace weft::fuzz {
namespace {

constexpr std::string_view part_mark = "\n@@ ";

std::string proto_number(int field, char value) { return {static_cast<char>(field << 3), value}; }

std::string proto_bytes(int field, const std::string& bytes) {
  return std::string{static_cast<char>(field << 3 | 2), static_cast<char>(bytes.size())} + bytes;
}

}  // namespace

std::string join_parts(const Parts& parts) {
  std::string input;
  for (const auto& [name, bytes] : parts) {
    input.append(part_mark).append(name).append("\n").append(bytes);
  }
  return input;
}

Parts split_parts(std::string_view input) {
  Parts parts;
  for (size_t start = input.find(part_mark); start != std::string_view::npos;) {
    start += part_mark.size();
    const size_t end = input.find(part_mark, start);
    const std::string_view part = input.substr(start, end - start);
    if (const size_t line = part.find('\n'); line != std::string_view::npos) {
      parts.emplace(part.substr(0, line), part.substr(line + 1));
    }
    start = end;
  }
  return parts;
}

std::shared_ptr<const ByteSource> as_source(std::string_view bytes) {
  return ByteSource::from_memory("input", std::string(bytes));
}

std::shared_ptr<const ModelFiles> as_files(const Parts& parts) {
  std::map<std::string, std::shared_ptr<const ByteSource>> sources;
  for (const auto& [name, bytes] : parts) sources[name] = as_source(bytes);
  return ModelFiles::from_sources("input", std::move(sources));
}

std::string written_file(const Writer& write) {
  return written_folder([&](const std::filesystem::path& folder) { write(folder / "file"); })
      .at("file");
}

Parts written_folder(const Writer& write) {
  const test::TempDir folder;
  write(folder.path());
  Parts parts;
  for (const auto& file : std::filesystem::directory_iterator(folder.path())) {
    parts[file.path().filename().string()] = test::read_file(file.path());
  }
  return parts;
}

std::string little_endian(uint64_t value, int bytes) {
  std::string text;
  for (int i = 0; i < bytes; ++i) text += static_cast<char>(value >> 8 * i);
  return text;
}

std::vector<std::pair<std::string, Tensor>> sample_tensors() {
  return {{"a", ones({2, 3})},
          {"b", ones({2, 1, 2}, DType::f16)},
          {"c", ones({3}, DType::i64)},
          {"d", ones({0, 2}, DType::i8)}};
}

void touch(const Tensor& tensor) {
  const Tensor dense = contiguous(tensor);
  if (dense.numel() == 0) return;
  static std::string copy;
  copy.assign(host_pointer<char>(dense), byte_size(dense.dtype(), dense.numel()));
  if (dense.dtype() == DType::boolean &&
      copy.find_first_not_of("\0\1", 0, 2) != std::string::npos) {
    throw std::logic_error("a bool is neither 0 nor 1, which kernels count on");
  }
}

const Tokenizer& sample_tokenizer() {
  static const Tokenizer tokenizer = [] {
    const auto trainer =
        TokenizerTrainer::bpe({.vocab_size = 262, .special_tokens = {"</s>", "<s>"}});
    trainer->add("the cat in the hat sat on the mat");
    return trainer->finish();
  }();
  return tokenizer;
}

std::string sample_sentencepiece() {
  constexpr char normal = 1, unknown = 2, control = 3, user_defined = 4, float_score = 2 << 3 | 5;
  std::string model;
  float score = 0;
  const auto add = [&](char type, std::initializer_list<const char*> texts) {
    for (const char* text : texts) {
      model += proto_bytes(1, proto_bytes(1, text) + float_score +
                                  little_endian(std::bit_cast<uint32_t>(--score), 4) +
                                  proto_number(3, type));
    }
  };
  add(unknown, {"<unk>"});
  add(control, {"<s>", "</s>"});
  add(user_defined, {"12"});
  add(normal, {"he", "at", "\u2581t", "\u2581the", "\u2581", "t", "h", "e", "a"});
  return model + proto_bytes(2, proto_number(3, 2)) + proto_bytes(3, proto_number(4, 0));
}

void exercise(const Tokenizer& tokenizer, std::string_view text) {
  StreamDecoder stream(tokenizer);
  for (int32_t i = 0; i < std::min(tokenizer.vocab_size(), 16); ++i) {
    stream.push(i);
    stream.push(tokenizer.vocab_size() - 1 - i);
  }
  stream.finish();
  const TextRange half[] = {{0, text.size() / 2}};
  tokenizer.decode(tokenizer.encode(text, {.add_bos = true}));
  tokenizer.decode(tokenizer.encode(text, {.special_tokens = false, .continuation = true}),
                   {.special_tokens = false, .continuation = true});
  tokenizer.encode(text, {.plain_ranges = half});
}

std::unique_ptr<Transformer> sample_model(std::string_view architecture, int64_t vocab_size) {
  return create_model(
      architecture,
      {.vocab_size = vocab_size, .context_length = 8, .width = 4, .layers = 1, .heads = 1});
}

void exercise(const Transformer& model) {
  model.config_json();
  touch(model.logits(zeros({1, 2}, DType::i32)));
}

}  // namespace weft::fuzz
