// Fusing elementwise ops into one kernel.
#pragma once

#include <functional>
#include <optional>
#include <type_traits>
#include <utility>

namespace weft {

/// Calls `work`. Its elementwise ops and casts wait until another op needs memory, or until it
/// returns, and then run as one kernel that stores only the results that are still in use. Their
/// gradients are fused in the same way. No other thread may read a result before it returns.
void fuse(const std::function<void()>& work);

/// A function that does what f does, inside `fuse`. f runs on every call, so it may capture
/// tensors, branch, use any op and meet new shapes and dtypes.
///
///   const auto softsign = compile([](const Tensor& x) { return x / (1 + abs(x)); });
template <class Function>
auto compile(Function f) {
  return [f = std::move(f)]<class... Arguments>(Arguments&&... arguments) {
    using Result = std::decay_t<std::invoke_result_t<const Function&, Arguments...>>;
    if constexpr (std::is_void_v<Result>) {
      fuse([&] { std::invoke(f, std::forward<Arguments>(arguments)...); });
    } else {
      std::optional<Result> result;
      fuse([&] { result.emplace(std::invoke(f, std::forward<Arguments>(arguments)...)); });
      return std::move(*result);
    }
  };
}

}  // namespace weft
