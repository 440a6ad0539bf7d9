// What a command is. Each is one file:
//
//   class Greet final : public Command {
//     void declare(Flags& flags) override { flags.option("--name", name_, "Whom to greet"); }
//     void run(const Context& context) override { print("Hello, " + name_ + "\n"); }
//     std::string name_ = "world";
//   };
//   const Registration<Greet> registration("greet", "Say hello");
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "flags.h"
#include "weft/device.h"
#include "weft/io/hub.h"

namespace weft::cli {

/// The flags that every command takes.
struct Context {
  bool json = false;
  std::string device = "auto";
  int threads = 0;
  ByteCount max_memory;

  /// Refuses a misspelt --device at once, not after a download.
  void check_device_name() const;
  /// Opens --device under --max-memory, and names it on standard error.
  Device open_device() const;
};

/// Shows a download on standard error: a bar on a terminal, and plain lines otherwise.
std::function<void(const DownloadProgress&)> download_reporter();

/// resolve_model() and open_model_files() for MODEL, showing downloads on standard error.
std::filesystem::path fetch_model(std::string_view model, ModelParts parts = ModelParts::all);
std::shared_ptr<const ModelFiles> open_model(std::string_view model,
                                             ModelParts parts = ModelParts::all);

class Command {
 public:
  virtual ~Command() = default;
  /// Binds the command's own flags to its members.
  virtual void declare(Flags& flags) = 0;
  /// Reports failure by throwing: InputError exits with 2, anything else with 1.
  virtual void run(const Context& context) = 0;
};

struct CommandEntry {
  std::string_view name;
  std::string_view summary;
  std::unique_ptr<Command> (*make)();
};

std::vector<CommandEntry>& registered_commands();

/// One of these at namespace scope adds a command to the program.
template <class T>
struct Registration {
  Registration(std::string_view name, std::string_view summary) {
    registered_commands().push_back(
        {name, summary, []() -> std::unique_ptr<Command> { return std::make_unique<T>(); }});
  }
};

}  // namespace weft::cli
