// What loading MPI needs of the operating system.
#pragma once

#include <string>

namespace weft::distributed {

/// A library that stays loaded. Null if it cannot be, and `error` then says why.
void* load_library(const std::string& name, std::string& error);
/// Null if the library has no such symbol.
void* find_symbol(void* library, const char* name);

/// The status is 0 where the system does not tell it.
void call_at_exit(void (*function)(int status));

}  // namespace weft::distributed
