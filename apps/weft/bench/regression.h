// weft bench --compare: a report beside an older one.
#pragma once

#include "io/json.h"

namespace weft::cli {

/// With fewer runs, the range says too little of the noise.
constexpr int least_repeats_to_compare = 3;

/// Throws InputError unless the file holds what `weft bench --json` printed, with enough repeats.
Json read_old_report(const std::filesystem::path& path);

/// [{"test", "old", "new", "ratio", "verdict"}] for the tests that both reports hold. Throws
/// ArgumentError if there are none.
Json compare_reports(const Json& old_report, const Json& new_report);
void print_comparison(const Json& comparison);

/// Throws Error, naming the tests that are slower.
void check_no_regression(const Json& comparison);

}  // namespace weft::cli
