#include "distributed/mpi.h"

#include <bit>
#include <cstdint>

#include "core/fail.h"
#include "distributed/system.h"
#include "weft/distributed.h"

namespace weft::distributed {
namespace {

/// The values of MPICH's ABI, which Intel MPI, MVAPICH and Cray's MPI share.
MpiConstants mpich_constants() {
  const auto handle = [](int number) { return MpiHandle{.number = number}; };
  return {.world = handle(0x44000000),
          .no_info = handle(0x1c000000),
          .errors_return = handle(0x54000001),
          .byte = handle(0x4c00010d),
          .f32 = handle(0x4c00040a),
          .f64 = handle(0x4c00080b),
          .i32 = handle(0x4c000439),
          .u32 = handle(0x4c00043d),
          .i64 = handle(0x4c00083a),
          .u64 = handle(0x4c00083e),
          .sum = handle(0x58000003),
          .product = handle(0x58000004),
          .min = handle(0x58000002),
          .max = handle(0x58000001),
          .in_place = std::bit_cast<void*>(intptr_t{-1}),
          .no_status = std::bit_cast<void*>(intptr_t{1}),
          .split_by_machine = 1};
}

}  // namespace

Mpi::Mpi(const std::vector<std::string>& libraries) {
  std::string first_error;
  for (const std::string& name : libraries) {
    std::string error;
    name_ = name;
    library_ = load_library(name, error);
    if (library_ != nullptr) break;
    if (first_error.empty()) first_error = error;
  }
  if (library_ == nullptr) {
    fail<CommunicationError>("mpi",
                             "this process is one of several ranks, but MPI does not load ({}); "
                             "name the launcher's own library in WEFT_MPI_LIBRARY",
                             first_error);
  }
  has_pointer_handles_ = find_symbol(library_, "ompi_mpi_comm_world") != nullptr;
  if (!has_pointer_handles_ && find_symbol(library_, "MPIR_Dup_fn") == nullptr) {
    fail<CommunicationError>("mpi", "{} is neither Open MPI nor of MPICH's ABI", name_);
  }
  static_cast<MpiConstants&>(*this) =
      has_pointer_handles_ ? open_mpi_constants() : mpich_constants();
}

MpiConstants Mpi::open_mpi_constants() const {
  const auto handle = [&](const char* symbol) { return MpiHandle{.pointer = find(symbol)}; };
  return {.world = handle("ompi_mpi_comm_world"),
          .no_info = handle("ompi_mpi_info_null"),
          .errors_return = handle("ompi_mpi_errors_return"),
          .byte = handle("ompi_mpi_byte"),
          .f32 = handle("ompi_mpi_float"),
          .f64 = handle("ompi_mpi_double"),
          .i32 = handle("ompi_mpi_int32_t"),
          .u32 = handle("ompi_mpi_uint32_t"),
          .i64 = handle("ompi_mpi_int64_t"),
          .u64 = handle("ompi_mpi_uint64_t"),
          .sum = handle("ompi_mpi_op_sum"),
          .product = handle("ompi_mpi_op_prod"),
          .min = handle("ompi_mpi_op_min"),
          .max = handle("ompi_mpi_op_max"),
          .in_place = std::bit_cast<void*>(intptr_t{1})};
}

void* Mpi::find(const char* symbol) const {
  void* const address = find_symbol(library_, symbol);
  if (address == nullptr) fail<CommunicationError>("mpi", "{} lacks {}", name_, symbol);
  return address;
}

void Mpi::check(const char* function, int code) {
  if (code == 0) return;
  is_broken = true;
  char text[2048] = {};  // more than MPI_MAX_ERROR_STRING of either
  int length = 0;
  invoke(find("MPI_Error_string"), code, &text[0], &length);
  fail<CommunicationError>("mpi", "{} failed, perhaps because a rank died: {}", function,
                           std::string_view(text));
}

}  // namespace weft::distributed
