#include "weft/io/idx.h"

#include <zlib.h>

#include "fuzz/inputs.h"
#include "fuzz/targets.h"

namespace weft::fuzz {
namespace {

void run_idx(std::string_view input) { touch(read_idx(*as_source(input))); }

std::string gzipped(const std::string& bytes) {
  return written_file([&](const std::filesystem::path& path) {
    gzFile file = gzopen(path.string().c_str(), "wb");
    gzwrite(file, bytes.data(), static_cast<unsigned>(bytes.size()));
    gzclose(file);
  });
}

Seeds idx_seeds() {
  const std::string images = std::string{0, 0, 8, 3, 0, 0, 0, 2, 0, 0, 0, 1, 0, 0, 0, 3} + "abcdef";
  const std::string floats = std::string{0, 0, 13, 1, 0, 0, 0, 2} + "abcdefgh";
  return {images, floats, gzipped(images),
          gzipped(floats.substr(0, 6)) + gzipped(floats.substr(6))};
}

}  // namespace

const Target idx_target{"idx", run_idx, idx_seeds};

}  // namespace weft::fuzz
