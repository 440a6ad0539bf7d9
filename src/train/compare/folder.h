// The files of a comparison.
#pragma once

#include <filesystem>

#include "io/platform.h"
#include "train/compare/record.h"

namespace weft::train {

class ComparisonFolder {
 public:
  /// Throws ArgumentError if a comparison here would overwrite something else.
  explicit ComparisonFolder(std::filesystem::path path);

  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path report() const { return path_ / "compare.html"; }
  bool has_record() const;

  /// What the folder holds, with the runs of `wanted` that it lacks. It keeps other processes out
  /// for as long as this object lives. Throws ArgumentError if the two do not agree.
  ComparisonRecord open(const ComparisonRecord& wanted);
  void write(const ComparisonRecord& record) const;

 private:
  std::filesystem::path record_file() const { return path_ / "compare.json"; }
  void check_agreement(const ComparisonRecord& earlier, const ComparisonRecord& wanted) const;
  void add_runs(ComparedVariant& variant, const ComparedVariant& wanted) const;

  std::filesystem::path path_;
  platform::File lock_;
};

}  // namespace weft::train
