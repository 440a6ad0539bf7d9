#include "command.h"
#include "core/fail.h"
#include "io/text_file.h"
#include "model_flags.h"
#include "output.h"
#include "weft/models/adapter.h"

namespace weft::cli {
namespace {

class Merge final : public Command {
  void declare(Flags& flags) override {
    model_.declare(flags, {.dtype = "The type of the matrices (default: f16, or f32 as stored)"});
    flags.option("--out", out_, "A new folder for the merged model").value_name("DIR").required();
  }

  void run(const Context& context) override {
    const DType dtype = save_merged_model(*model_.open(), out_, model_.dtype());
    if (context.json)
      return print_json(Json::object({{"path", out_}, {"dtype", to_string(dtype)}}));
    print(message("wrote {} ({})\n", escape_controls(out_), dtype));
  }

  ModelFlags model_;
  std::string out_;
};

const Registration<Merge> merge_command("merge", "Add a LoRA adapter into its base's weights");

}  // namespace
}  // namespace weft::cli
