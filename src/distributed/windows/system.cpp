// Neither Open MPI nor MPICH runs on Windows.
#include "distributed/system.h"

namespace weft::distributed {

void* load_library(const std::string& /*name*/, std::string& error) {
  error = "Weft does not use MPI on Windows";
  return nullptr;
}

void* find_symbol(void* /*library*/, const char* /*name*/) { return nullptr; }

void call_at_exit(void (* /*function*/)(int status)) {}

}  // namespace weft::distributed
