#include "weft/io/adapter_files.h"

#include <algorithm>

#include "core/fail.h"
#include "io/json.h"

namespace weft {
namespace {

constexpr std::string_view tokenizer_config = "tokenizer_config.json";

class AdaptedFiles final : public ModelFiles {
 public:
  AdaptedFiles(std::shared_ptr<const ModelFiles> base, std::shared_ptr<const ModelFiles> adapter)
      : ModelFiles(message("{} on {}", adapter->name(), base->name())),
        base_(std::move(base)),
        adapter_(std::move(adapter)),
        has_inline_template_(adapter_->contains(tokenizer_config) &&
                             read_json(*adapter_, tokenizer_config).contains("chat_template")) {}

  bool contains(std::string_view file) const override { return owner_of(file).contains(file); }

 private:
  const ModelFiles& owner_of(std::string_view file) const {
    // A file of the base's would otherwise take precedence.
    if (has_inline_template_ && file.starts_with("chat_template.")) return *adapter_;
    const bool is_the_base = file == "config.json" || file.starts_with("model");
    return !is_the_base && adapter_->contains(file) ? *adapter_ : *base_;
  }
  std::shared_ptr<const ByteSource> open_existing(std::string_view file) const override {
    return owner_of(file).open(file);
  }

  std::shared_ptr<const ModelFiles> base_, adapter_;
  bool has_inline_template_;
};

}  // namespace

std::string adapter_base_name(const ModelFiles& adapter) {
  const Json config = read_json(adapter, adapter_config_file);
  const Json field = config["base_model_name_or_path"];
  std::string name = field.value_or("");
  if (name.empty()) field.reject("names no base; give the base as MODEL, and this as --adapter");
  const std::string revision = config["revision"].value_or("");
  if (std::error_code ignored; revision.empty() || std::filesystem::exists(name, ignored)) {
    return name;
  }
  return name.insert(std::min(name.find(':'), name.size()), "@" + revision);
}

std::shared_ptr<const ModelFiles> with_adapter(std::shared_ptr<const ModelFiles> base,
                                               std::shared_ptr<const ModelFiles> adapter) {
  if (!holds_adapter(*adapter)) {
    fail<NotFoundError>(adapter->name(), "this is not a PEFT adapter: {} is missing",
                        adapter_config_file);
  }
  if (holds_adapter(*base)) {
    fail<UnsupportedError>(base->name(), "this has an adapter already; merge it before adding {}",
                           adapter->name());
  }
  return std::make_shared<AdaptedFiles>(std::move(base), std::move(adapter));
}

}  // namespace weft
