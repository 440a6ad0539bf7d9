#include "distributed/system.h"

#include <dlfcn.h>

#include <cstdlib>

namespace weft::distributed {

void* load_library(const std::string& name, std::string& error) {
  // Open MPI's plug-ins look for its symbols among the global ones.
  void* library = ::dlopen(name.c_str(), RTLD_LAZY | RTLD_GLOBAL);
  if (library == nullptr) error = ::dlerror();
  return library;
}

void* find_symbol(void* library, const char* name) { return ::dlsym(library, name); }

void call_at_exit(void (*function)(int status)) {
  static void (*registered)(int) = nullptr;
  registered = function;
#ifdef __GLIBC__
  ::on_exit([](int status, void*) { registered(status); }, nullptr);
#else
  std::atexit([] { registered(0); });
#endif
}

}  // namespace weft::distributed
