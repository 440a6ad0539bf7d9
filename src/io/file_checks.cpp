#include "io/file_checks.h"

#include <algorithm>

#include "core/fail.h"

namespace weft {

bool stays_inside_folder(std::string_view name) {
  const auto is_unsafe = [](unsigned char c) { return c < 0x20 || c == '\\' || c == ':'; };
  const std::string framed = message("/{}/", name);
  return std::ranges::none_of(name, is_unsafe) && framed.find("//") == std::string::npos &&
         framed.find("/./") == std::string::npos && framed.find("/../") == std::string::npos;
}

void reject_lfs_pointer(const ByteSource& source) {
  constexpr uint64_t max_pointer_bytes = 1024;
  if (source.size() > max_pointer_bytes) return;
  if (source.read_string(0, source.size()).starts_with("version https://git-lfs")) {
    fail<FormatError>(source.name(),
                      "this is a Git LFS pointer, not the file itself; run 'git lfs pull' in its "
                      "folder, or give the model's hub name to download it");
  }
}

void fail_truncated(const ByteSource& source, uint64_t needed) {
  fail<FormatError>(source.name(),
                    "truncated: it has {} bytes and needs at least {}; a download may have been "
                    "cut short, so delete the file and download it again",
                    source.size(), needed);
}

std::string_view guess_contents(std::string_view start) {
  if (start.starts_with("PK\x03\x04") || start.starts_with("\x80\x02")) {
    return "it looks like a PyTorch pickle; save the model again with save_pretrained()";
  }
  if (start.starts_with("GGUF")) return "it looks like a GGUF file";
  if (start.starts_with('<')) return "it looks like a web page; download the raw file instead";
  return "it does not begin with a header";
}

}  // namespace weft
