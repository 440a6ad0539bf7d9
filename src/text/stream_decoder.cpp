#include <utility>

#include "io/text_file.h"
#include "weft/text/tokenizer.h"

namespace weft {

StreamDecoder::StreamDecoder(Tokenizer tokenizer, const DecodeOptions& options)
    : tokenizer_(std::move(tokenizer)), options_(options) {}

std::string StreamDecoder::push(int32_t id) {
  if (id >= tokenizer_.vocab_size()) return {};
  pending_ += tokenizer_.decode({&id, 1}, options_);
  const bool is_left_out = !options_.special_tokens && tokenizer_.is_special(id);
  if (!is_left_out && !tokenizer_.token_bytes(id).empty()) options_.continuation = true;
  const size_t complete = pending_.size() - incomplete_utf8_suffix(pending_);
  std::string text = sanitize_utf8({pending_.data(), complete});
  pending_.erase(0, complete);
  return text;
}

std::string StreamDecoder::finish() { return sanitize_utf8(std::exchange(pending_, {})); }

}  // namespace weft
