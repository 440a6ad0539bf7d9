// The weft command, with what tests/python cannot reach through it:
//
//   weft_probe read-array FILE   reads an .npy, .npz or idx file, with the usual exit status
//   SIGUSR1                      loses the GPU at the next call to its driver
//   SIGUSR2                      makes the GPU refuse every new buffer, until the next SIGUSR2
#include <atomic>
#include <csignal>
#include <filesystem>
#include <iostream>
#include <string_view>

#include "backend/gpu/runtime/fault_hook.h"
#include "weft/command_line.h"
#include "weft/error.h"
#include "weft/io/idx.h"
#include "weft/io/npy.h"

namespace {

std::atomic<bool> loss_is_due = false;
std::atomic<bool> gpu_is_full = false;

[[maybe_unused]] WeftStatus fault_from_signals(weft::gpu::DriverCall call) {
  if (loss_is_due.exchange(false)) return WEFT_DRIVER_LOST;
  const bool refuses = gpu_is_full && call == weft::gpu::DriverCall::create_buffer;
  return refuses ? WEFT_DRIVER_OUT_OF_MEMORY : WEFT_DRIVER_OK;
}

int read_array(const std::filesystem::path& path) {
  try {
    if (path.extension() == ".npz") {
      const weft::Npz archive(path);
      for (const std::string& name : archive.names()) archive.read(name);
    } else if (path.extension() == ".npy") {
      weft::load_npy(path);
    } else {
      weft::read_idx(path);
    }
    return 0;
  } catch (const weft::InputError& error) {
    std::cerr << error.what() << '\n';
    return 2;
  }
}

}  // namespace

int main(int argc, char** argv) {
  if (argc > 2 && std::string_view(argv[1]) == "read-array") return read_array(argv[2]);
#if WEFT_GPU
  weft::gpu::set_fault_hook(fault_from_signals);
#endif
  std::signal(SIGUSR1, [](int) { loss_is_due = true; });
  std::signal(SIGUSR2, [](int) { gpu_is_full = !gpu_is_full; });
  return weft::run_command_line(argc, argv);
}
