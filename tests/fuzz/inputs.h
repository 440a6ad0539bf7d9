// What the targets share.
#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "weft/io/model_files.h"
#include "weft/models/transformer.h"
#include "weft/text/tokenizer.h"

namespace weft::fuzz {

/// Several files in one input, each after a line "@@ NAME".
using Parts = std::map<std::string, std::string>;
std::string join_parts(const Parts& parts);
Parts split_parts(std::string_view input);

std::shared_ptr<const ByteSource> as_source(std::string_view bytes);
std::shared_ptr<const ModelFiles> as_files(const Parts& parts);

using Writer = std::function<void(const std::filesystem::path&)>;
std::string written_file(const Writer& write);
Parts written_folder(const Writer& write);

std::string little_endian(uint64_t value, int bytes);

/// Small ones of several dtypes and ranks, one of them empty.
std::vector<std::pair<std::string, Tensor>> sample_tensors();
/// Reads every byte, so that a sanitizer sees a tensor that is larger than its memory.
void touch(const Tensor& tensor);

inline constexpr std::string_view sample_text =
    "<s>The cat's  the hat, 1234 e\u0301\u4E16\n</s> the";
/// Byte-level BPE, with the special tokens "</s>" and "<s>".
const Tokenizer& sample_tokenizer();
/// A SentencePiece tokenizer.model.
std::string sample_sentencepiece();
/// Encodes the text in each mode, and decodes that and the first and last ids.
void exercise(const Tokenizer& tokenizer, std::string_view text);

std::unique_ptr<Transformer> sample_model(std::string_view architecture, int64_t vocab_size);
/// One pass over two tokens.
void exercise(const Transformer& model);

}  // namespace weft::fuzz
