#include "command.h"
#include "core/fail.h"
#include "output.h"
#include "weft/io/model_summary.h"

namespace weft::cli {
namespace {

/// One damaged model must not hide the others, so its fault becomes part of its entry.
Json describe_cached(const CachedModel& model) {
  Json entry = Json::object({{"name", model.name},
                             {"commit", model.commit},
                             {"path", model.path.string()},
                             {"bytes", model.bytes},
                             {"architecture", nullptr},
                             {"parameters", nullptr},
                             {"dtype", nullptr},
                             {"status", "complete"}});
  try {
    const ModelSummary summary = summarize_model(*ModelFiles::from_path(model.path));
    if (!summary.architecture.empty()) entry.set("architecture", summary.architecture);
    entry.set("parameters", summary.parameters).set("dtype", summary.dtype);
  } catch (const NotFoundError& error) {
    entry.set("status", "partial").set("problem", error.what());
  } catch (const UnsupportedError& error) {
    entry.set("status", "unsupported").set("problem", error.what());
  } catch (const Error& error) {
    entry.set("status", "damaged").set("problem", error.what());
  }
  return entry;
}

class Models final : public Command {
  void declare(Flags& flags) override {
    flags.option("--pull", pulls_, "First download this hub model, or update it; may repeat")
        .value_name("NAME");
    flags.option("--names", names_only_, "Print only the names, without reading the models");
  }

  void run(const Context& context) override {
    for (const std::string& name : pulls_) {
      resolve_model(name, {.on_progress = download_reporter(), .update = true});
    }
    if (names_only_) return print_names(context);
    Json list = Json::array();
    for (const CachedModel& model : cached_models()) list.push_back(describe_cached(model));
    if (context.json) return print_json(list);
    if (list.items().empty()) return print_status(message("no models in {}", hub_cache_folder()));

    std::vector<std::vector<std::string>> rows = {
        {"NAME", "ARCHITECTURE", "PARAMETERS", "DTYPE", "SIZE", "STATUS"}};
    for (const Json& entry : list.items()) {
      const auto parameters = entry["parameters"].as_optional<int64_t>();
      rows.push_back({entry["name"].as_string(), entry["architecture"].value_or("-"),
                      parameters ? with_commas(*parameters) : "-", entry["dtype"].value_or("-"),
                      format_bytes(entry["bytes"].as<uint64_t>()), entry["status"].as_string()});
    }
    print_table(rows, "llrlrl");
  }

  static void print_names(const Context& context) {
    Json names = Json::array();
    for (const CachedModel& model : cached_models()) names.push_back(model.name);
    if (context.json) return print_json(names);
    for (const Json& name : names.items()) print(name.as_string() + "\n");
  }

  std::vector<std::string> pulls_;
  bool names_only_ = false;
};

const Registration<Models> models_command("models", "List the models in the Hugging Face cache");

}  // namespace
}  // namespace weft::cli
