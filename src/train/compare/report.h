#pragma once

#include <string>
#include <vector>

#include "weft/train/compare.h"

namespace weft::train {

/// A row of headings, and a row for each variant.
std::vector<std::vector<std::string>> comparison_table(
    const std::vector<ComparedVariant>& variants);

/// A page that needs no other file and runs no script.
std::string comparison_page(const std::string& name, const std::vector<ComparedVariant>& variants);

}  // namespace weft::train
