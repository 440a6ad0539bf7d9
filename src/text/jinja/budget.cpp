#include "text/jinja/budget.h"

#include "core/fail.h"

namespace weft::jinja {
namespace {

constexpr size_t bytes_per_step = 32;
constexpr size_t longest_complaint = 200;

thread_local Budget* current = nullptr;

// Names and values from the template can make `what` as long as it likes.
template <class E>
[[noreturn]] void fail_at(int line, std::string_view what) {
  fail<E>("chat template", "{}{}{}", line > 0 ? message("line {}: ", line) : "",
          what.substr(0, longest_complaint), what.size() > longest_complaint ? "..." : "");
}

}  // namespace

Budget::Budget() : outer_(current) { current = this; }
Budget::~Budget() { current = outer_; }

void Budget::at_line(int line) { current->line_ = line; }
int Budget::line() { return current->line_; }

void Budget::spend(uint64_t steps) {
  current->steps_ += steps;
  if (current->steps_ > max_steps) reject(message("it takes more than {} steps", max_steps));
}

void Budget::scan(size_t bytes) { spend(1 + bytes / bytes_per_step); }

void Budget::acquire(size_t bytes) {
  if (bytes > max_memory - current->bytes_) {
    reject(message("it needs more than {} of memory", format_bytes(max_memory)));
  }
  scan(bytes / 2);  // a container that grows by doubling has yet to fill the second half
  current->bytes_ += bytes;
}

void Budget::release(size_t bytes) noexcept { current->bytes_ -= bytes; }

Budget::Level::Level() {
  spend();
  if (current->levels_ == max_recursion) {
    reject(message("it recurses more than {} levels deep", max_recursion));
  }
  ++current->levels_;
}

Budget::Level::~Level() { --current->levels_; }

void reject(std::string_view what, int line) { fail_at<FormatError>(line, what); }

void refuse(std::string_view kind, std::string_view name, int line) {
  fail_at<UnsupportedError>(line, message("the {} '{}' is not supported", kind, name));
}

}  // namespace weft::jinja
