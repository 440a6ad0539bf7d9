// What the CPU back end asks of the operating system.
#pragma once

#include <cstddef>
#include <string>

namespace weft::cpu {

/// The cores that this process may use, within its affinity mask and its cgroup's quota.
int available_cores();

std::string processor_name();

/// A hint, which saves page faults and TLB misses in a large block.
void prefer_huge_pages(std::byte* data, size_t bytes);

}  // namespace weft::cpu
