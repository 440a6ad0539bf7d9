// What the commands that train have in common.
#pragma once

#include "call.h"

namespace weft::web {

/// Streams the steps that are due, and gives the last. A cancelled call still reports the few that
/// the device had been given. `learner` is part of an object of the call.
template <class Learner, class Describe>
Task stream_steps(Call& call, Learner& learner, Describe describe) {
  Json last;
  while (true) {
    co_await call.until([&] {
      if (call.cancelled()) learner.pause();
      return learner.poll();
    });
    if (learner.done()) co_return last;
    last = describe(learner.step());
    call.emit(last);
  }
}

}  // namespace weft::web
