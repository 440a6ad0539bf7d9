// Language models and their adapters.
#include "binding.h"
#include "model_files.h"
#include "weft/generate/score.h"
#include "weft/io/hub.h"
#include "weft/models/adapter.h"
#include "weft/models/create.h"
#include "weft/models/load.h"

namespace weft::python {
namespace {

OpenedFiles open_files(const std::filesystem::path& model, bool weights) {
  return {open_model_files(model.string(),
                           {.parts = weights ? ModelParts::all : ModelParts::tokenizer,
                            .on_progress = [](const DownloadProgress&) { check_signals(); }})};
}

Fields evaluate_ids(const Transformer& model, const std::vector<int32_t>& ids,
                    std::optional<int64_t> context, std::optional<int64_t> max_windows) {
  const EvalResult result = [&] {
    const WithoutGil released;
    return evaluate(model, ids,
                    {.context = context,
                     .max_windows = max_windows,
                     .on_progress = [](int64_t, int64_t) { check_signals(); }});
  }();
  return fields("loss", result.loss, "perplexity", result.perplexity, "tokens", result.tokens);
}

void bind_adapters(nb::class_<Transformer, nn::Module>& type) {
  type.def(
          "add_adapter",
          [](Transformer& model, int64_t rank, std::optional<double> alpha, double dropout,
             const std::vector<std::string>& targets,
             uint64_t seed) { add_adapter(model, {rank, alpha, dropout, targets, seed}); },
          "rank"_a, "alpha"_a.none(), "dropout"_a, "targets"_a, "seed"_a, no_gil)
      .def(
          "load_adapter",
          [](Transformer& model, const std::filesystem::path& folder, bool trainable) {
            load_adapter(model, *ModelFiles::from_path(resolve_model(folder.string())),
                         trainable ? AdapterUse::training : AdapterUse::inference);
          },
          no_gil)
      .def("save_adapter", save_adapter, no_gil)
      .def("merge_adapter", merge_adapter, no_gil);
}

const Family models_family("models", [](nb::module_& module) {
  nb::class_<OpenedFiles>(module, "Files").def_static("open", open_files, no_gil);

  nb::class_<Transformer, nn::Module> type(module, "Transformer");
  type.def("architecture", &Transformer::architecture)
      .def("context_length", [](const Transformer& model) { return model.context_length(); })
      .def("vocab_size", [](const Transformer& model) { return model.vocab_size(); })
      .def("device", &Transformer::device)
      .def(
          "logits",
          [](const Transformer& model, const Tensor& ids, const MaybeTensor& mask) {
            return model.logits(ids, or_undefined(mask));
          },
          "ids"_a, "mask"_a.none(), no_gil)
      .def("loss", &Transformer::loss, no_gil)
      .def("save", &Transformer::save, no_gil)
      .def("evaluate", evaluate_ids, "ids"_a, "context"_a.none(), "max_windows"_a.none());
  bind_adapters(type);

  module.def(
      "load",
      [](const OpenedFiles& from, const Device& device, std::optional<DType> dtype) {
        return load_model(*from.files, {device, dtype});
      },
      "files"_a, "device"_a, "dtype"_a.none(), no_gil);
  nb::class_<ModelSizes>(module, "Sizes")
      .def(nb::init<int64_t, int64_t, int64_t, int64_t, int64_t, ModelSettings>());
  module.def("create", create_model, no_gil);
});

}  // namespace
}  // namespace weft::python
