#pragma once

#include <string>
#include <vector>

namespace weft::distributed {

/// What the environment says of the mpirun or srun that started this process.
struct Launcher {
  static Launcher detect();

  int ranks = 1;
  /// The MPI libraries that may go with it, likeliest first.
  std::vector<std::string> libraries;
};

}  // namespace weft::distributed
