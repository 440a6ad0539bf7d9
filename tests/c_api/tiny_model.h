#pragma once

#include <string>

#include "support/models.h"
#include "weft/text/tokenizer_training.h"

namespace weft::test {

inline constexpr char joining_template[] =
    "{% for m in messages %}{{ m.content }}{{ ';' if m.role != 'assistant' }}{% endfor %}";

/// A token for each of tiny_config()'s 67 ids: the characters from '0' on.
inline Tokenizer tiny_tokenizer() {
  std::string characters;
  for (char c = '0'; characters.size() < 67; ++c) characters += c;
  const auto trainer = TokenizerTrainer::characters();
  trainer->add(characters);
  return trainer->finish();
}

}  // namespace weft::test
