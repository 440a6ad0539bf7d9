#pragma once

#include <string>
#include <vector>

#include "train/run_folder.h"

namespace weft::train {

/// A page that needs no other file and runs no script.
std::string html_report(const RunRecord& record, const RunSummary& summary,
                        const std::vector<StepMetrics>& history,
                        const std::vector<TrainingSample>& samples);

}  // namespace weft::train
