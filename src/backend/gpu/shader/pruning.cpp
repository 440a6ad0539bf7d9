#include "backend/gpu/shader/pruning.h"

#include <algorithm>
#include <map>
#include <vector>

#include "backend/gpu/shader/expression.h"

namespace weft::gpu {
namespace {

struct Declaration {
  std::string_view text;
  bool is_used;
};

/// The length of the first declaration, which ends at a semicolon or brace outside all braces.
size_t declaration_length(std::string_view wgsl) {
  int depth = 0;
  for (size_t at = 0; at < wgsl.size(); ++at) {
    depth += (wgsl[at] == '{' ? 1 : 0) - (wgsl[at] == '}' ? 1 : 0);
    if (depth == 0 && (wgsl[at] == ';' || wgsl[at] == '}')) return at + 1;
  }
  return wgsl.size();
}

/// The name that a function without attributes has; else empty.
std::string_view plain_function_name(std::string_view declaration) {
  declaration.remove_prefix(std::min(declaration.find_first_not_of(" \t\n"), declaration.size()));
  return declaration.ends_with('}') && take_name(declaration) == "fn" ? take_name(declaration) : "";
}

}  // namespace

std::string without_unused_functions(std::string_view wgsl) {
  std::vector<Declaration> declarations;
  std::multimap<std::string_view, size_t> functions;
  std::vector<std::string_view> unread;
  // A block comment could hide a brace.
  if (wgsl.find("/*") != std::string_view::npos) return std::string(wgsl);
  while (!wgsl.empty()) {
    const std::string_view text = wgsl.substr(0, declaration_length(wgsl));
    wgsl.remove_prefix(text.size());
    const std::string_view name = plain_function_name(text);
    if (name.empty()) {
      unread.push_back(text);
    } else {
      functions.emplace(name, declarations.size());
    }
    declarations.push_back({text, name.empty()});
  }

  while (!unread.empty()) {
    std::string_view text = unread.back();
    unread.pop_back();
    while (!text.empty()) {
      const std::string_view word = take_name(text);
      if (word.empty() && !text.empty()) text.remove_prefix(1);
      const auto [first, last] = functions.equal_range(word);
      for (auto function = first; function != last; ++function) {
        declarations[function->second].is_used = true;
        unread.push_back(declarations[function->second].text);
      }
      functions.erase(first, last);
    }
  }

  std::string result;
  for (const Declaration& declaration : declarations) {
    if (declaration.is_used) result += declaration.text;
  }
  return result;
}

}  // namespace weft::gpu
