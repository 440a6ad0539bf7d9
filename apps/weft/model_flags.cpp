#include "model_flags.h"

#include "weft/models/load.h"

namespace weft::cli {

void ModelFlags::declare(Flags& flags, const std::optional<std::string>& optional_model_help) {
  if (optional_model_help) {
    flags.option("MODEL", name_, *optional_model_help).value_name("");
  } else {
    flags.model(name_);
  }
  flags.option("--dtype", dtype_, "The type of the matrices (default: f16, or bf16 as stored)")
      .choices({"f32", "f16", "bf16"})
      .value_name("TYPE");
}

LoadedModel ModelFlags::load(const Context& context, ModelParts parts) const {
  const Device device = context.open_device();
  LoadedModel loaded{.files = open_model(name_, parts)};
  loaded.model = load_model(*loaded.files, {.device = device, .dtype = dtype()});
  return loaded;
}

}  // namespace weft::cli
