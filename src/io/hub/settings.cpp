#include "io/hub/settings.h"

#include <algorithm>
#include <cctype>
#include <cstdlib>

#include "core/fail.h"
#include "io/hub/http.h"
#include "io/platform.h"
#include "io/text_file.h"
#include "weft/io/hub.h"

namespace weft {
namespace {

namespace fs = std::filesystem;
using platform::environment;

/// Expands "~", which a .env file or a container's settings leave as it is.
fs::path path_variable(const char* name, const fs::path& fallback) {
  const std::string value = environment(name);
  if (value.empty()) return fallback;
  if (value == "~") return platform::home_folder();
  return value.starts_with("~/") ? platform::home_folder() / value.substr(2) : fs::path(value);
}

fs::path hub_home() {
  return path_variable(
      "HF_HOME",
      path_variable("XDG_CACHE_HOME", platform::home_folder() / ".cache") / "huggingface");
}

bool is_switched_on(const char* name) {
  std::string value = environment(name);
  for (char& c : value) c = static_cast<char>(std::toupper(static_cast<unsigned char>(c)));
  return value == "1" || value == "ON" || value == "YES" || value == "TRUE";
}

}  // namespace

fs::path hub_cache_folder() {
  return path_variable("HF_HUB_CACHE", path_variable("HUGGINGFACE_HUB_CACHE", hub_home() / "hub"));
}

std::string_view hub::download_ban() {
  if (!HttpClient::is_available()) return "this build of Weft cannot download (WEFT_CURL=OFF)";
  const bool is_offline =
      is_switched_on("HF_HUB_OFFLINE") || is_switched_on("TRANSFORMERS_OFFLINE");
  return is_offline ? "HF_HUB_OFFLINE forbids a download" : "";
}

std::string hub::endpoint() {
  const std::string url = trimmed(environment("HF_ENDPOINT"));
  return url.empty() ? "https://huggingface.co" : url.substr(0, url.find_last_not_of('/') + 1);
}

std::string hub::access_token() {
  if (is_switched_on("HF_HUB_DISABLE_IMPLICIT_TOKEN")) return "";
  std::string token = trimmed(environment("HF_TOKEN"));
  if (token.empty()) token = trimmed(environment("HUGGING_FACE_HUB_TOKEN"));
  const fs::path file = path_variable("HF_TOKEN_PATH", hub_home() / "token");
  if (std::error_code ignored; token.empty() && fs::is_regular_file(file, ignored)) {
    try {
      token = trimmed(decode_text(read_file_bytes(file, 16 << 10)));
    } catch (const InputError& error) {
      warn("going on without a token: {}", error.what());
    }
  }
  if (std::ranges::any_of(token, [](unsigned char c) { return c <= ' ' || c > '~'; })) {
    fail<ArgumentError>("hub", "the token in HF_TOKEN or {} is not one word of ASCII", file);
  }
  return token;
}

std::chrono::seconds hub::stall_limit() {
  const long seconds = std::strtol(environment("HF_HUB_DOWNLOAD_TIMEOUT").c_str(), nullptr, 10);
  return std::chrono::seconds(seconds > 0 ? std::min(seconds, 86'400L) : 30);
}

}  // namespace weft
