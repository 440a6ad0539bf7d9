// The command's part in a job that mpirun started.
#pragma once

#include <functional>

#include "../command.h"
#include "weft/distributed.h"

namespace weft::cli {

/// Calls `work` on every rank, with this rank's device and share of the cores in the context.
/// Rank 0 alone prints, and that includes the errors of the others.
void on_all_ranks(const Context& context,
                  const std::function<void(const Context&, const Communicator&)>& work);

/// Says which ranks use which device, if there are several ranks.
void show_devices(const Device& device, const Communicator& ranks);

/// Whether any rank has been interrupted.
bool any_interrupted(const Communicator& ranks);

/// For a command that every rank would run by itself, into one folder.
void refuse_several_ranks(std::string_view command);

}  // namespace weft::cli
