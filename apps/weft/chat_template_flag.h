// --chat-template, for the commands that lay out conversations.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "flags.h"
#include "io/text_file.h"
#include "weft/text/chat_template.h"

namespace weft::cli {

class ChatTemplateFlag {
 public:
  void declare(Flags& flags) {
    flags.option("--chat-template", value_, "A Jinja template to use instead of the model's own")
        .value_name("FILE|TEXT");
  }

  /// Nothing if the flag was not given. A value without a Jinja tag names a file.
  std::optional<std::string> source() const {
    if (!value_) return std::nullopt;
    const bool has_tag =
        value_->find("{{") != std::string::npos || value_->find("{%") != std::string::npos;
    return has_tag ? *value_ : read_text_file(*value_, ChatTemplate::max_source_bytes);
  }

  ChatTemplate load(const ModelFiles& files, const Tokenizer& tokenizer) const {
    return ChatTemplate::load(files, tokenizer, source());
  }

 private:
  std::optional<std::string> value_;
};

}  // namespace weft::cli
