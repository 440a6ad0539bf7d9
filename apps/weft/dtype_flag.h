#pragma once

#include <optional>
#include <string>

#include "command.h"
#include "weft/dtype.h"

namespace weft::cli {

class DTypeFlag {
 public:
  void declare(Flags& flags) {
    flags.option("--dtype", name_, "The type of the matrices (default: f16, or bf16 as stored)")
        .choices({"f32", "f16", "bf16"})
        .value_name("TYPE");
  }
  std::optional<DType> value() const { return parse_dtype(name_); }

 private:
  std::string name_;
};

}  // namespace weft::cli
