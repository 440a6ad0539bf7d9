#include "command.h"
#include "completions/scripts.h"
#include "output.h"
#include "parse.h"

namespace weft::cli {
namespace {

Argument argument_of(const Flag& flag) {
  Argument argument{.name = flag.name,
                    .help = flag.help,
                    .may_repeat = flag.kind == Flag::Kind::repeated,
                    .words = flag.allowed};
  const std::string& value = flag.placeholder;
  if (value == "DEVICE") argument.words = {"auto", "cpu", "gpu"};
  if (flag.kind == Flag::Kind::boolean) {
    argument.takes = Takes::nothing;
  } else if (!argument.words.empty()) {
    argument.takes = Takes::word;
  } else if (flag.name == "MODEL" || flag.name == "--from" || flag.name == "--pull") {
    argument.takes = Takes::model;
  } else if (value == "DIR") {
    argument.takes = Takes::folder;
  } else if (value == "TEXT" || value.starts_with("F")) {
    argument.takes = Takes::file;  // many paths are declared as plain text
  }
  return argument;
}

std::vector<CommandSyntax> syntax_of_commands() {
  std::vector<CommandSyntax> commands;
  for (const CommandEntry& entry : registered_commands()) {
    Flags flags;
    Context context;
    bool help = false;
    const std::unique_ptr<Command> command = entry.make();
    command->declare(flags);
    declare_common(flags, context);
    flags.option("--help", help, "List the flags");
    CommandSyntax syntax{.name = entry.name, .summary = entry.summary};
    for (const Flag& flag : flags.all()) {
      (flag.name.starts_with('-') ? syntax.flags : syntax.positionals).push_back(argument_of(flag));
    }
    commands.push_back(std::move(syntax));
  }
  return commands;
}

class Completions final : public Command {
  void declare(Flags& flags) override {
    flags.option("SHELL", shell_, "The shell").choices({"bash", "fish", "zsh"}).required();
  }

  void run(const Context& context) override {
    const auto write = shell_ == "bash" ? bash_script : shell_ == "fish" ? fish_script : zsh_script;
    const std::string script = write(syntax_of_commands());
    if (context.json) return print_json(Json::object({{"shell", shell_}, {"script", script}}));
    print(script);
  }

  std::string shell_;
};

const Registration<Completions> completions_command("completions",
                                                    "Print a shell's script for Tab completion");

}  // namespace
}  // namespace weft::cli
