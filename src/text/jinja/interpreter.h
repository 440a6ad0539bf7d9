// Runs a template as transformers' sandboxed Jinja environment does.
#pragma once

#include <string>
#include <vector>

#include "text/jinja/syntax.h"
#include "text/jinja/value.h"

namespace weft::jinja {

struct Output {
  std::string text;
  /// The parts of `text` that came from variables with an origin, in order.
  std::vector<Span> spans;
  /// What {% generation %} blocks wrote.
  std::vector<Span> generated;
};

/// Needs a Budget on this thread, made before `variables` were.
Output render(const Node& root, Dict variables);

}  // namespace weft::jinja
