#include "model_flags.h"

#include "weft/io/adapter_files.h"
#include "weft/models/load.h"

namespace weft::cli {

void ModelFlags::declare(Flags& flags, const ModelHelp& help) {
  if (help.optional_model) {
    flags.option("MODEL", name_, *help.optional_model).value_name("");
  } else {
    flags.model(name_);
  }
  flags.option("--adapter", adapter_, "A LoRA adapter for MODEL: a PEFT folder or a hub name")
      .value_name("DIR");
  flags.option("--dtype", dtype_, help.dtype).choices({"f32", "f16", "bf16"}).value_name("TYPE");
}

std::shared_ptr<const ModelFiles> ModelFlags::open(ModelParts parts) const {
  if (!adapter_) return open_model(name_, parts);
  // Not open_model(), which would fetch the base that the adapter names.
  const auto adapter = ModelFiles::from_path(fetch_model(*adapter_, parts));
  return with_adapter(open_model(name_, parts), adapter);
}

LoadedModel ModelFlags::load(const Context& context, ModelParts parts) const {
  const Device device = context.open_device();
  LoadedModel loaded{.files = open(parts)};
  loaded.model = load(*loaded.files, device);
  return loaded;
}

std::unique_ptr<Transformer> ModelFlags::load(const ModelFiles& files, const Device& device) const {
  return load_model(files, {.device = device, .dtype = dtype()});
}

}  // namespace weft::cli
