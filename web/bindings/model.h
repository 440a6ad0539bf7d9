#pragma once

#include <memory>
#include <optional>

#include "call.h"
#include "weft/io/model_files.h"
#include "weft/models/transformer.h"
#include "weft/text/tokenizer.h"

namespace weft::web {

struct Model : Object {
  /// Throws NotFoundError if there is none.
  const Tokenizer& required_tokenizer() const;

  std::shared_ptr<Transformer> network;
  std::optional<Tokenizer> tokenizer;
  /// Its name, and its chat template if it has one. The files that it was loaded from are not
  /// kept open, and a model that was made here has an empty list.
  std::shared_ptr<const ModelFiles> files;
};

bool has_stored_weights(const ModelFiles& files);
/// Nothing if there is none, or if its file is damaged.
std::optional<std::string> own_chat_template(const ModelFiles& files);

/// {handle, info}, from which JavaScript makes a ModelHandle.
Json add_model(const std::shared_ptr<Model>& model);

}  // namespace weft::web
