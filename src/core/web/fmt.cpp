// The web has no built fmt library. This makes the one function that the other files link to.
#define FMT_HEADER_ONLY
#define FMT_STATIC_THOUSANDS_SEPARATOR ','  // keeps std::locale out
#include <fmt/format.h>

namespace weft {

[[gnu::used]] std::string (*const fmt_vformat)(fmt::string_view, fmt::format_args) = fmt::vformat;

}  // namespace weft
