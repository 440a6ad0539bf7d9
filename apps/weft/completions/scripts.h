// Completion scripts for shells, from a description of the commands.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace weft::cli {

/// `model` is a path or a cached hub name, and `anything` has nothing to offer.
enum class Takes { nothing, anything, word, file, folder, model };

struct Argument {
  std::string name;
  std::string help;
  bool may_repeat = false;
  Takes takes = Takes::anything;
  std::vector<std::string> words;
};

struct CommandSyntax {
  std::string_view name;
  std::string_view summary;
  std::vector<Argument> flags;
  std::vector<Argument> positionals;
};

std::string bash_script(const std::vector<CommandSyntax>& commands);
std::string fish_script(const std::vector<CommandSyntax>& commands);
std::string zsh_script(const std::vector<CommandSyntax>& commands);

}  // namespace weft::cli
