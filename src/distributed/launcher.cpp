#include "distributed/launcher.h"

#include <algorithm>
#include <charconv>

#include "core/environment.h"

namespace weft::distributed {
namespace {

/// 0 if the variable holds none.
int count_in(const char* variable) {
  const std::string text = platform::environment(variable);
  int count = 0;
  std::from_chars(text.data(), text.data() + text.size(), count);
  return std::max(count, 0);
}

Launcher launcher_of_environment() {
  const std::vector<std::string> open_mpi = {"libmpi.so.40", "libmpi.40.dylib"};
  if (const int ranks = count_in("OMPI_COMM_WORLD_SIZE")) return {ranks, open_mpi};
  if (const int ranks = count_in("PMI_SIZE")) {
    return {ranks, {"libmpich.so.12", "libmpi.so.12", "libmpi.12.dylib"}};
  }
  // srun --mpi=pmix
  const int tasks = count_in("SLURM_STEP_NUM_TASKS");
  if (tasks > 0 && !platform::environment("PMIX_RANK").empty()) return {tasks, open_mpi};
  return {};
}

}  // namespace

Launcher Launcher::detect() {
  Launcher launcher = launcher_of_environment();
  const std::string chosen = platform::environment("WEFT_MPI_LIBRARY");
  if (!chosen.empty()) launcher.libraries = {chosen};
  return launcher;
}

}  // namespace weft::distributed
