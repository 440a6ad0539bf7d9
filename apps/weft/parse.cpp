#include "parse.h"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>
#include <filesystem>

#include "core/fail.h"
#include "output.h"

namespace weft::cli {
namespace {

constexpr int max_threads = 1024;

struct Candidate {
  std::unique_ptr<Command> command;
  Flags flags;
  CLI::App* parser = nullptr;
};

void add_flag(CLI::App& parser, const Flag& flag) {
  if (flag.kind == Flag::Kind::boolean) {
    parser.add_flag_callback(flag.name, [&flag] { flag.store(flag, ""); }, flag.help);
    return;
  }
  const CLI::callback_t store = [&flag](const CLI::results_t& values) {
    for (const std::string& value : values) {
      if (!flag.allowed.empty() && std::ranges::find(flag.allowed, value) == flag.allowed.end()) {
        fail<ArgumentError>(flag.name, "'{}' is not one of {}", value, join(flag.allowed, ", "));
      }
      flag.store(flag, value);
    }
    return true;
  };
  using Policy = CLI::MultiOptionPolicy;
  parser.add_option(flag.name, store, flag.help)
      ->type_name(flag.allowed.empty() ? flag.placeholder : join(flag.allowed, "|"))
      ->required(flag.is_required)
      ->multi_option_policy(flag.kind == Flag::Kind::repeated ? Policy::TakeAll : Policy::TakeLast);
}

void check_groups(const Candidate& chosen) {
  for (const std::vector<std::string>& group : chosen.flags.groups()) {
    const auto is_given = [&](const std::string& name) { return chosen.parser->count(name) > 0; };
    if (std::ranges::count_if(group, is_given) != 1) {
      fail<ArgumentError>(chosen.parser->get_name(), "give exactly one of {}", join(group, ", "));
    }
  }
}

}  // namespace

void declare_common(Flags& flags, Context& context) {
  flags.option("--device", context.device, "auto (the default), cpu, gpu or gpu:N")
      .value_name("DEVICE");
  flags.option("--threads", context.threads, "CPU threads (default: one for each core)")
      .at_least(0)
      .at_most(max_threads);
  flags.option("--max-memory", context.max_memory, "Cap on the device's memory, such as 4GiB")
      .value_name("SIZE");
  flags.option("--json", context.json, "Print the result as JSON");
}

std::unique_ptr<Command> parse_arguments(int count, const char* const* arguments,
                                         Context& context) {
  const std::string program =
      count > 0 ? std::filesystem::path(arguments[0]).filename().string() : "weft";
  CLI::App app("Train and run models on any GPU, or on the CPU.", program);
  app.set_version_flag("--version", "weft " WEFT_VERSION, "Print the version and exit");
  app.require_subcommand(0, 1);

  std::ranges::sort(registered_commands(), {}, &CommandEntry::name);
  std::deque<Candidate> candidates;
  std::vector<std::string> names;
  for (const CommandEntry& entry : registered_commands()) {
    Candidate& candidate = candidates.emplace_back();
    candidate.command = entry.make();
    candidate.command->declare(candidate.flags);
    declare_common(candidate.flags, context);
    candidate.parser =
        app.add_subcommand(names.emplace_back(entry.name), std::string(entry.summary));
    for (const Flag& flag : candidate.flags.all()) add_flag(*candidate.parser, flag);
  }

  const auto is_chosen = [](const Candidate& candidate) { return candidate.parser->parsed(); };
  std::string complaint;
  try {
    app.parse(count, arguments);
  } catch (const CLI::CallForVersion& version) {
    print(message("{}\n", version.what()));
    return nullptr;
  } catch (const CLI::CallForHelp&) {
    print(app.help());
    return nullptr;
  } catch (const CLI::ParseError& error) {
    complaint = error.what();
  }
  const auto chosen = std::ranges::find_if(candidates, is_chosen);
  if (chosen == candidates.end()) {
    fail<ArgumentError>("usage", "{}; the commands are {}. See '{} --help'",
                        count > 1 ? message("'{}' is not a command", arguments[1]) : "no command",
                        join(names, ", "), program);
  }
  if (!complaint.empty()) {
    fail<ArgumentError>("usage", "{}. See '{} {} --help'", complaint, program,
                        chosen->parser->get_name());
  }
  check_groups(*chosen);
  return std::move(chosen->command);
}

}  // namespace weft::cli
