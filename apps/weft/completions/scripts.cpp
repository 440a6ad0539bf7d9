#include "scripts.h"

#include "../output.h"
#include "core/fail.h"

namespace weft::cli {
namespace {

constexpr std::string_view bash_start = R"sh(# Tab completion of weft, for bash.

_weft_words() {
  local choice
  for choice; do
    if [[ $choice == "$word"* ]]; then COMPREPLY+=("$choice"); fi
  done
}

_weft_paths() {
  local path
  while IFS= read -r path; do COMPREPLY+=("$path"); done < <(compgen "$1" -- "$word")
  if [[ ${#COMPREPLY[@]} -gt 0 ]]; then compopt -o filenames 2>/dev/null; fi
}

_weft_models() {
  local name
  _weft_paths -f
  while IFS= read -r name; do
    # A name goes into the command line unquoted.
    if [[ $name != *[^[:alnum:]._/:@-]* ]]; then _weft_words "$name"; fi
  done < <("${COMP_WORDS[0]}" models --names 2>/dev/null)
}

_weft() {
  local word=$2 before=${COMP_WORDS[COMP_CWORD - 1]} command=${COMP_WORDS[1]}
  if [[ $before == = ]]; then before=${COMP_WORDS[COMP_CWORD - 2]}; fi
  if [[ $COMP_CWORD -eq 1 ]]; then command=; fi
  COMPREPLY=()
  case "$command $before $word" in
)sh";

constexpr std::string_view zsh_start = R"sh(#compdef weft

_weft_models() {
  local -a names=(${(f)"$(${(Q)program} models --names 2>/dev/null)"})
  _alternative 'models:cached model:compadd -a names' 'files:file:_files'
}

_weft() {
  local program=$words[1]
  if ((CURRENT > 2)); then
    shift words
    ((CURRENT--))
  else
    words[1]=
  fi
  case $words[1] in
)sh";

constexpr std::string_view zsh_end = R"sh(  esac
}

# It is either loaded from fpath at the first Tab, or sourced.
if [[ $funcstack[1] == _weft ]]; then _weft "$@"; else compdef _weft weft; fi
)sh";

constexpr std::string_view fish_start = R"sh(# Tab completion of weft, for fish.

function __weft_command_is
    set -l words (commandline -opc)
    test "$words[2]" = "$argv[1]"
end

complete -c weft -f
complete -c weft -n __weft_command_is -l help -d 'List the commands'
complete -c weft -n __weft_command_is -l version -d 'Print the version'
)sh";

std::string with_backslashes(std::string_view text, std::string_view special) {
  std::string escaped;
  for (const char c : text) {
    if (special.find(c) != std::string_view::npos) escaped += '\\';
    escaped += c;
  }
  return escaped;
}

std::string zsh_quoted(std::string_view text) {
  std::string quoted = "'";
  for (const char c : text) quoted += c == '\'' ? R"('\'')" : std::string(1, c);
  return quoted + "'";
}

std::string fish_quoted(std::string_view text) {
  return message("'{}'", with_backslashes(text, R"(\')"));
}

/// How one shell offers each kind of value. `words` has a place for them.
struct Offers {
  std::string_view anything, words, file, folder, model;

  std::string operator()(const Argument& argument) const {
    switch (argument.takes) {
      case Takes::word: {
        std::string offer(words);
        return offer.replace(offer.find("WORDS"), 5, join(argument.words, " "));
      }
      case Takes::file:
        return std::string(file);
      case Takes::folder:
        return std::string(folder);
      case Takes::model:
        return std::string(model);
      default:
        return std::string(anything);
    }
  }
};

}  // namespace

std::string bash_script(const std::vector<CommandSyntax>& commands) {
  constexpr Offers offer{":", "_weft_words WORDS", "_weft_paths -f", "_weft_paths -d",
                         "_weft_models"};
  std::string script(bash_start);
  std::string command_names;
  for (const CommandSyntax& command : commands) {
    command_names += message(" {}", command.name);
    std::string flag_names;
    for (const Argument& flag : command.flags) {
      flag_names += " " + flag.name;
      if (flag.takes == Takes::nothing) continue;
      script += message("    '{} {} '*) {} ;;\n", command.name, flag.name, offer(flag));
    }
    script += message("    '{} '*' -'*) _weft_words{} ;;\n", command.name, flag_names);
    script += message("    '{} '*) {} ;;\n", command.name,
                      command.positionals.empty() ? "_weft_words" + flag_names
                                                  : offer(command.positionals.front()));
  }
  script += "    ' '*' -'*) _weft_words --help --version ;;\n";
  script += message("    ' '*) _weft_words{} ;;\n", command_names);
  return script + "  esac\n  return 0\n}\n\ncomplete -F _weft weft\n";
}

std::string fish_script(const std::vector<CommandSyntax>& commands) {
  constexpr Offers offer{"-f", "-f -a 'WORDS'", "-F", "-f -a '(__fish_complete_directories)'",
                         "-F -a '(weft models --names 2>/dev/null)'"};
  std::string script(fish_start);
  for (const CommandSyntax& command : commands) {
    script += message("\ncomplete -c weft -n __weft_command_is -a {} -d {}\n", command.name,
                      fish_quoted(command.summary));
    const std::string start = message("complete -c weft -n '__weft_command_is {}'", command.name);
    for (const Argument& positional : command.positionals) {
      script += message("{} {}\n", start, offer(positional));
    }
    for (const Argument& flag : command.flags) {
      script += message("{} -l {} -d {}{}\n", start, flag.name.substr(2), fish_quoted(flag.help),
                        flag.takes == Takes::nothing ? "" : " -r " + offer(flag));
    }
  }
  return script;
}

std::string zsh_script(const std::vector<CommandSyntax>& commands) {
  constexpr Offers offer{" ", "(WORDS)", "_files", "_files -/", "_weft_models"};
  std::string script(zsh_start);
  std::string summaries;
  for (const CommandSyntax& command : commands) {
    summaries += "\n        " + zsh_quoted(message("{}:{}", command.name, command.summary));
    std::vector<std::string> parts = {"_arguments"};
    for (const Argument& flag : command.flags) {
      const bool has_value = flag.takes != Takes::nothing;
      parts.push_back(zsh_quoted(message(
          "{}{}{}[{}]{}", flag.may_repeat ? "*" : "", flag.name, has_value ? "=" : "",
          with_backslashes(flag.help, R"(\[]:)"), has_value ? ":value:" + offer(flag) : "")));
    }
    for (const Argument& positional : command.positionals) {
      parts.push_back(zsh_quoted(message(":{}:{}", positional.name, offer(positional))));
    }
    script += message("    {})\n      {} ;;\n", command.name, join(parts, " \\\n        "));
  }
  script += message("    '')\n      local -a summaries=({})\n", summaries);
  script += "      _describe command summaries || compadd -- --help --version ;;\n";
  return script + std::string(zsh_end);
}

}  // namespace weft::cli
