// How a launcher takes the tiles that tune() found, and offers its own for a search.
#pragma once

#include <bit>
#include <cstring>
#include <functional>

#include "backend/gpu/runtime/context.h"

namespace weft::gpu {

struct Contest {
  std::string problem;
  std::vector<std::string> tiles;  ///< their names; the first is the shipped one
  Tensor out;                      ///< is left alone: runs write to a tensor laid out like it
  std::function<void(size_t tile, const Tensor& out)> run;
};

/// Checks and times every tile, reports to the context's search, and returns the winner's index.
size_t hold_contest(Context& context, const Contest& contest);

template <class Tiling>
TileSettings settings_of(const Tiling& tiling) {
  static_assert(std::has_unique_object_representations_v<Tiling> &&
                sizeof(Tiling) <= sizeof(TileSettings));
  TileSettings settings{};
  std::memcpy(settings.data(), &tiling, sizeof tiling);
  return settings;
}

/// The problem's winner if it is among list_tilings(), and otherwise `shipped`. Under tune(), a new
/// problem is searched first with run(tiling, out), which must be harmless to repeat.
template <class Tiling, class Name, class List, class Run>
Tiling tuned(Context& context, const Tiling& shipped, const Tensor& out, const Name& name_problem,
             const List& list_tilings, const Run& run) {
  Tuning& tuning = context.tuning;
  if (tuning.winners.empty() && tuning.search == nullptr) return shipped;
  const std::string problem = name_problem();
  if (tuning.search != nullptr && tuning.search->problems_met.insert(problem).second) {
    std::vector<Tiling> tilings = list_tilings();
    std::erase(tilings, shipped);
    tilings.insert(tilings.begin(), shipped);
    Contest contest{problem, {}, out, [&](size_t i, const Tensor& to) { run(tilings[i], to); }};
    for (const Tiling& tiling : tilings) contest.tiles.push_back(tiling.name());
    const size_t winner = hold_contest(context, contest);
    // Zeros match no tiling, which leaves the shipped choice to the problem's other sizes too.
    tuning.winners[problem] = winner == 0 ? TileSettings() : settings_of(tilings[winner]);
  }
  const auto found = tuning.winners.find(problem);
  if (found == tuning.winners.end()) return shipped;
  for (const Tiling& tiling : list_tilings()) {
    if (settings_of(tiling) == found->second) return tiling;
  }
  return shipped;
}

/// Sizes that follow the number of tokens share a problem up to each power of two.
inline int64_t size_class(int64_t size) {
  return static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(size)));
}

}  // namespace weft::gpu
