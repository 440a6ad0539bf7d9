#include "io/json.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <unordered_map>
#include <variant>

#include "core/fail.h"
#include "io/json_extent.h"
#include "io/text_file.h"
#include "weft/io/model_files.h"

namespace weft {
namespace {

using Array = std::vector<Json>;

class Object {
 public:
  const std::vector<Json::Member>& members() const { return members_; }

  const Json* find(std::string_view key) const {
    const size_t at = position(key);
    return at < members_.size() ? &members_[at].second : nullptr;
  }

  Json& slot(std::string key) {
    const size_t at = position(key);
    if (at == members_.size()) {
      members_.emplace_back(std::move(key), Json());
      while (members_.size() > scan_limit && index_.size() < members_.size()) {
        index_.emplace(members_[index_.size()].first, index_.size());
      }
    }
    return members_[at].second;
  }

 private:
  // Small objects are scanned. A vocabulary needs the index, or building it is quadratic.
  static constexpr size_t scan_limit = 16;

  size_t position(std::string_view key) const {
    if (index_.empty()) {
      return std::ranges::find(members_, key, &Json::Member::first) - members_.begin();
    }
    const auto found = index_.find(std::string(key));
    return found == index_.end() ? members_.size() : found->second;
  }

  std::vector<Json::Member> members_;
  std::unordered_map<std::string, size_t> index_;
};

std::string shortened(std::string_view text) {
  constexpr size_t limit = 200;
  return escape_controls(text.substr(0, limit)) + (text.size() > limit ? "..." : "");
}

void write_string(std::string& out, const std::string& text) {
  out += nlohmann::json(sanitize_utf8(text)).dump();
}

template <class Float>
void write_float(std::string& out, Float value) {
  const std::string digits = std::isfinite(value) ? fmt::format("{}", value) : "null";
  out += digits;
  // Python would read "1" back as an int.
  if (digits.find_first_not_of("-0123456789") == std::string::npos) out += ".0";
}

}  // namespace

struct Json::Node {
  // An int64_t is always negative, so that an integer has one form.
  std::variant<bool, int64_t, uint64_t, float, double, std::string, Array, Object> value;
};

struct Json::Place {
  std::shared_ptr<const Place> parent;
  std::variant<std::string, size_t> step;  // a key or an index; at the top, the source's name
};

/// Receives the parser's events.
class Json::Builder {
 public:
  explicit Builder(std::string_view source) : source_(source) {}

  Json& result() { return root_; }

  bool null() { return add({}); }
  bool boolean(bool value) { return add(value); }
  bool number_integer(int64_t value) { return add(value); }
  bool number_unsigned(uint64_t value) { return add(value); }
  bool number_float(double value, const std::string& /*text*/) { return add(value); }
  bool string(std::string& text) { return add(std::move(text)); }
  static bool binary(const nlohmann::json::binary_t& /*bytes*/) { return false; }
  bool key(std::string& text) { return key_ = std::move(text), true; }
  bool start_object(size_t /*size*/) { return open(object()); }
  bool start_array(size_t /*size*/) { return open(array()); }
  bool end_object() { return open_.pop_back(), true; }
  bool end_array() { return end_object(); }
  bool parse_error(size_t /*at*/, const std::string& /*token*/, const std::exception& error) {
    std::string_view reason = error.what();
    reason.remove_prefix(reason.find("] ") + 2);  // the parser's own error code
    fail<FormatError>(source_, "not valid JSON: {}", shortened(reason));
  }

 private:
  bool add(Json value) { return place(std::move(value)), true; }

  bool open(Json container) {
    open_.push_back(&place(std::move(container)));
    return true;
  }

  Json& place(Json value) {
    if (open_.empty()) {
      value.place_ = std::make_shared<Place>(Place{nullptr, std::string(source_)});
      return root_ = std::move(value);
    }
    const Json& parent = *open_.back();
    if (auto* items = std::get_if<Array>(&parent.node_->value)) {
      value.place_ = std::make_shared<Place>(Place{parent.place_, items->size()});
      return items->emplace_back(std::move(value));
    }
    value.place_ = std::make_shared<Place>(Place{parent.place_, key_});
    return std::get<Object>(parent.node_->value).slot(std::move(key_)) = std::move(value);
  }

  std::string_view source_;
  Json root_;
  std::vector<Json*> open_;  // stable: a container does not grow while a child is open
  std::string key_;
};

Json Json::parse(std::string_view text, std::string_view source) {
  if (text.size() > max_bytes) {
    fail<FormatError>(source, "JSON is limited to {}", format_bytes(max_bytes));
  }
  const std::string utf8 = decode_text(std::string(text));
  if (utf8.empty()) fail<FormatError>(source, "not valid JSON: it is empty");
  // The parser would take it for the end of the text.
  if (utf8.find('\0') != std::string::npos) {
    fail<FormatError>(source, "not valid JSON: it holds a zero byte");
  }
  // Before anything is built: a value takes a hundred times the two bytes that can spell it.
  const JsonExtent extent = measure_json(utf8);
  if (extent.depth > max_depth) {
    fail<FormatError>(source, "JSON is nested more than {} levels deep", max_depth);
  }
  if (extent.values > max_values) {
    fail<FormatError>(source, "JSON holds more than {} values", max_values);
  }
  Builder builder(source);
  nlohmann::json::sax_parse(utf8, &builder);
  return std::move(builder.result());
}

Json read_json(const std::filesystem::path& path) {
  return Json::parse(read_file_bytes(path, Json::max_bytes), path.string());
}

Json read_json(const ModelFiles& files, std::string_view name) {
  return Json::parse(files.read_text(name), files.open(name)->name());
}

template <class T>
const T* Json::get() const {
  return node_ ? std::get_if<T>(&node_->value) : nullptr;
}

template <class T>
T& Json::edit() {
  if (!get<T>()) reject_type(std::is_same_v<T, Array> ? "an array" : "an object");
  if (node_.use_count() > 1) node_ = std::make_shared<Node>(*node_);
  return std::get<T>(node_->value);
}

Json::Json(std::string text) : node_(std::make_shared<Node>(Node{std::move(text)})) {}
void Json::assign(bool value) { node_ = std::make_shared<Node>(Node{value}); }
void Json::assign(uint64_t value) { node_ = std::make_shared<Node>(Node{value}); }
void Json::assign(float value) { node_ = std::make_shared<Node>(Node{value}); }
void Json::assign(double value) { node_ = std::make_shared<Node>(Node{value}); }
void Json::assign(int64_t value) {
  node_ = std::make_shared<Node>(value < 0 ? Node{value} : Node{static_cast<uint64_t>(value)});
}

Json Json::array(std::initializer_list<Json> items) {
  Json result;
  result.node_ = std::make_shared<Node>(Node{Array(items)});
  return result;
}

Json Json::object(std::initializer_list<Member> members) {
  Json result;
  result.node_ = std::make_shared<Node>(Node{Object()});
  for (const auto& [key, value] : members) result.set(key, value);
  return result;
}

Json& Json::set(std::string_view key, Json value) {
  edit<Object>().slot(std::string(key)) = std::move(value);
  return *this;
}

Json& Json::push_back(Json value) {
  edit<Array>().push_back(std::move(value));
  return *this;
}

bool Json::is_null() const { return !node_; }
bool Json::is_bool() const { return get<bool>(); }
bool Json::is_string() const { return get<std::string>(); }
bool Json::is_array() const { return get<Array>(); }
bool Json::is_object() const { return get<Object>(); }
bool Json::is_number() const {
  return get<int64_t>() || get<uint64_t>() || get<float>() || get<double>();
}

Json Json::operator[](std::string_view key) const {
  if (contains(key)) return *get<Object>()->find(key);
  Json missing;
  const auto parent = place_ ? place_ : std::make_shared<Place>(Place{nullptr, source()});
  missing.place_ = std::make_shared<Place>(Place{parent, std::string(key)});
  return missing;
}

bool Json::contains(std::string_view key) const {
  if (is_null()) return false;
  if (!is_object()) reject_type("an object");
  return get<Object>()->find(key) != nullptr;
}

const std::vector<Json::Member>& Json::members() const {
  if (!is_object()) reject_type("an object");
  return get<Object>()->members();
}

const std::vector<Json>& Json::items() const {
  if (!is_array()) reject_type("an array");
  return *get<Array>();
}

const std::string& Json::as_string() const {
  if (!is_string()) reject_type("a string");
  return *get<std::string>();
}

bool Json::as_bool() const {
  if (!is_bool()) reject_type("true or false");
  return *get<bool>();
}

double Json::as_double() const {
  if (const auto* value = get<double>()) return *value;
  if (const auto* value = get<float>()) return *value;
  if (const auto* value = get<uint64_t>()) return static_cast<double>(*value);
  if (const auto* value = get<int64_t>()) return static_cast<double>(*value);
  reject_type("a number");
}

uint64_t Json::integer_bits(int64_t lowest, uint64_t highest) const {
  if (const auto* value = get<uint64_t>()) {
    if (*value <= highest) return *value;
  } else if (const auto* negative = get<int64_t>()) {
    if (*negative >= lowest) return *negative;
  } else if (!is_number() || as_double() != std::floor(as_double())) {
    reject_type("an integer");
  } else if (const double whole = as_double(); std::abs(whole) <= 0x1p53 &&
                                               whole >= static_cast<double>(lowest) &&
                                               whole <= static_cast<double>(highest)) {
    return static_cast<int64_t>(whole);
  }
  reject_type(message("an integer from {} to {}", lowest, highest));
}

std::string Json::source() const {
  const Place* top = place_.get();
  while (top && top->parent) top = top->parent.get();
  return top ? std::get<std::string>(top->step) : "json";
}

std::string Json::field() const {
  std::string path;
  for (const Place* place = place_.get(); place && place->parent; place = place->parent.get()) {
    const auto* key = std::get_if<std::string>(&place->step);
    path.insert(0, key ? "." + *key : message("[{}]", std::get<size_t>(place->step)));
  }
  return path.starts_with('.') ? path.substr(1) : path;
}

void Json::reject(std::string_view complaint) const {
  const std::string path = field();
  if (path.empty()) fail<FormatError>(source(), "the top level {}", complaint);
  fail<FormatError>(source(), "'{}' {}", shortened(path), complaint);
}

void Json::reject_type(std::string_view expected) const {
  if (is_null()) reject(message("is missing or null, and must be {}", expected));
  const std::string found = is_array() ? "an array" : is_object() ? "an object" : shortened(dump());
  reject(message("must be {}, not {}", expected, found));
}

std::string Json::dump(int indent) const {
  std::string out;
  write(out, indent, 0);
  return out;
}

void Json::write(std::string& out, int indent, int depth) const {
  const auto write_list = [&](std::string_view brackets, const auto& entries, auto write_entry) {
    const auto new_line = [&](int level) { out.append("\n").append(indent * level, ' '); };
    out += brackets[0];
    for (const auto& entry : entries) {
      if (&entry != entries.data()) out += indent > 0 ? "," : ", ";
      if (indent > 0) new_line(depth + 1);
      write_entry(entry);
    }
    if (indent > 0 && !entries.empty()) new_line(depth);
    out += brackets[1];
  };
  if (is_null()) {
    out += "null";
  } else if (is_bool()) {
    out += as_bool() ? "true" : "false";
  } else if (is_string()) {
    write_string(out, as_string());
  } else if (is_array()) {
    write_list("[]", items(), [&](const Json& item) { item.write(out, indent, depth + 1); });
  } else if (is_object()) {
    write_list("{}", members(), [&](const Member& member) {
      write_string(out, member.first);
      out += ": ";
      member.second.write(out, indent, depth + 1);
    });
  } else if (const auto* natural = get<uint64_t>()) {
    out += std::to_string(*natural);
  } else if (const auto* negative = get<int64_t>()) {
    out += std::to_string(*negative);
  } else if (const auto* single = get<float>()) {
    write_float(out, *single);
  } else {
    write_float(out, as_double());
  }
}

bool Json::operator==(const Json& other) const {
  if (is_number() && other.is_number()) {
    if (get<float>() || other.get<float>()) return as<float>() == other.as<float>();
    if (get<double>() || other.get<double>()) return as_double() == other.as_double();
  }
  if (is_array() && other.is_array()) return items() == other.items();
  if (is_object() && other.is_object()) {
    return members().size() == other.members().size() &&
           std::ranges::all_of(members(), [&](const Member& member) {
             return other.contains(member.first) && other[member.first] == member.second;
           });
  }
  return dump() == other.dump();
}

}  // namespace weft
