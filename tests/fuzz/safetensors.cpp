#include "weft/io/safetensors.h"

#include "fuzz/inputs.h"
#include "fuzz/targets.h"

namespace weft::fuzz {
namespace {

// Few changes to a header keep its length, so a file may also be a header, a zero and the data.
std::string with_header_length(std::string file) {
  const size_t end = file.find('\0');
  if (!file.starts_with("{\"") || end == std::string::npos) return file;
  return little_endian(end, 8) + file.erase(end, 1);
}

void run_safetensors(std::string_view input) {
  Parts parts = split_parts(input);
  if (parts.empty()) parts["model.safetensors"] = input;
  for (auto& [name, bytes] : parts) bytes = with_header_length(bytes);
  const Safetensors file(*as_files(parts));
  for (const TensorInfo& info : file.tensors()) {
    touch(file.read(info.name));
    if (info.shape.rank() > 0 && info.shape[0] > 0) {
      touch(file.read_rows(info.name, info.shape[0] - 1, 1));
    }
  }
}

Seeds safetensors_seeds() {
  const std::string whole = written_file(
      [](const auto& path) { save_safetensors(path, sample_tensors(), {{"format", "pt"}}); });
  const auto shard = [](const std::string& name) {
    return "{\"" + name + R"(":{"dtype":"BF16","shape":[1,2],"data_offsets":[0,4]}})" + '\0' +
           "abcd";
  };
  std::string unframed = whole.substr(8);
  unframed.insert(unframed.find_first_not_of(' ', unframed.rfind("}}") + 2), 1, '\0');
  return {whole, unframed, shard("a"),
          join_parts({{"model.safetensors.index.json",
                       R"({"weight_map":{"a":"1.safetensors","b":"2.safetensors"}})"},
                      {"1.safetensors", shard("a")},
                      {"2.safetensors", shard("b")}})};
}

}  // namespace

const Target safetensors_target{"safetensors", run_safetensors, safetensors_seeds};

}  // namespace weft::fuzz
