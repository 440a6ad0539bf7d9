#include "serve/fields.h"

#include <algorithm>

namespace weft::serve {
namespace {

constexpr size_t longest_quoted_name = 100;

}  // namespace

Fields::Fields(Json object) : object_(std::move(object)) {
  if (object_.is_object()) return;
  const std::string field = object_.field();
  throw ApiError(400, (field.empty() ? "the body" : "'" + field + "'") + " must be a JSON object",
                 field);
}

Json Fields::take(std::string_view name) {
  taken_.emplace_back(name);
  return object_[name];
}

void Fields::allow_only(std::string_view name, std::initializer_list<Json> neutral) {
  const Json value = take(name);
  if (value.is_null() || std::ranges::find(neutral, value) != neutral.end()) return;
  refuse(name, "is not supported, except as " + neutral.begin()->dump(), "unsupported_value");
}

void Fields::finish() const {
  for (const auto& [name, value] : object_.members()) {
    if (!value.is_null() && std::ranges::find(taken_, name) == taken_.end()) {
      refuse(name.substr(0, longest_quoted_name), "is not supported", "unsupported_parameter");
    }
  }
}

void Fields::refuse(std::string_view name, std::string_view complaint,
                    const std::string& code) const {
  const std::string parent = object_.field();
  const std::string field = message("{}{}{}", parent, parent.empty() ? "" : ".", name);
  throw ApiError(400, message("'{}' {}", field, complaint), field, code);
}

}  // namespace weft::serve
