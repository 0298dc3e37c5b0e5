#include <algorithm>
#include <ranges>

#include "cli/common.h"

namespace gateline::cli {
namespace {

enum class Takes : std::uint8_t { nothing, choice, file, folder, text };

Takes value_of(const Option& option) {
  if (option.value.empty()) return Takes::nothing;
  if (!option.choices.empty()) return Takes::choice;
  if (option.value == "PATH" || option.value == "FILE") return Takes::file;
  return option.value == "DIR" ? Takes::folder : Takes::text;
}

bool is_positional(const Option& option) { return !option.names.starts_with('-'); }

std::vector<std::string> names_of(const Option& option) {
  return split(option.names, ',') | std::ranges::to<std::vector<std::string>>();
}

/// Puts a backslash before each of the `special` characters.
std::string escaped(std::string_view text, std::string_view special) {
  std::string out;
  for (const char c : text) out += special.contains(c) ? std::string{'\\', c} : std::string{c};
  return out;
}

std::string bash_offer(const Option& option) {
  const Takes takes = value_of(option);
  if (takes == Takes::choice) return formatted("offer=(-W '{}')", join(option.choices, " "));
  return takes == Takes::file ? "offer=(-f)" : takes == Takes::folder ? "offer=(-d)" : "offer=(-W '')";
}

std::string for_bash(const std::vector<Command>& all) {
  std::string names, cases;
  for (const Command& command : all) {
    std::string flags = "--help", values, positional;
    for (const Option& option : command.options) {
      if (is_positional(option)) {
        if (positional.empty()) positional = formatted("        *) {} ;;\n", bash_offer(option));
        continue;
      }
      flags += ' ' + join(names_of(option), " ");
      if (!option.value.empty())
        values += formatted("        {}) {} ;;\n", join(names_of(option), ":*|") + ":*", bash_offer(option));
    }
    names += formatted("{} ", command.name);
    cases += formatted("    {})\n      case $before:$word in\n{}        *:-*{}) offer=(-W '{}') ;;\n{}      esac ;;\n",
                       command.name, values, positional.empty() ? "|*:" : "", flags, positional);
  }
  return formatted(R"(_gateline() {{
  local word=$2 before=$3 offer=(-W '')
  # Bash splits --option=value into three words.
  [[ $before == = ]] && before=${{COMP_WORDS[COMP_CWORD - 2]}}
  ((COMP_CWORD == 1)) && offer=(-W '{}--help --version') || case ${{COMP_WORDS[1]}} in
{}  esac
  [[ ${{offer[0]}} == -W ]] || compopt -o filenames 2>/dev/null
  mapfile -t COMPREPLY < <(compgen "${{offer[@]}}" -- "$word")
}}
complete -F _gateline gateline
)",
                   names, cases);
}

std::string zsh_quoted(std::string_view text) { return '"' + escaped(text, "\"$`\\") + '"'; }

std::string zsh_specs(const Option& option) {
  const Takes takes = value_of(option);
  const std::string action = takes == Takes::choice   ? '(' + join(option.choices, " ") + ')'
                             : takes == Takes::file   ? "_files"
                             : takes == Takes::folder ? "_files -/"
                                                      : " ";
  const std::string value = takes == Takes::nothing ? "" : formatted(":{}:{}", escaped(option.value, ":"), action);
  const std::string_view again = option.repeats ? "*" : "";
  if (is_positional(option)) return " \\\n    " + zsh_quoted(formatted("{}{}", again, value));
  std::string specs;
  for (const std::string& name : names_of(option)) {
    const std::string_view joins = !value.empty() && name.starts_with("--") ? "=" : "";
    specs +=
        " \\\n    " + zsh_quoted(formatted("{}{}{}[{}]{}", again, name, joins, escaped(option.help, "[]:"), value));
  }
  return specs;
}

std::string for_zsh(const std::vector<Command>& all) {
  std::string summaries, cases;
  for (const Command& command : all) {
    summaries += formatted("    {}\n", zsh_quoted(formatted("{}:{}", command.name, command.summary)));
    cases += formatted("  {}) _arguments '--help[List the options]'", command.name);
    for (const Option& option : command.options) cases += zsh_specs(option);
    cases += " ;;\n";
  }
  return formatted(R"(#compdef gateline
if ((CURRENT == 2)); then
  local -a summaries=(
{}  )
  _describe command summaries
  return
fi
shift words
((CURRENT--))
case $words[1] in
{}esac
)",
                   summaries, cases);
}

std::string for_fish(const std::vector<Command>& all) {
  std::string script = "complete -c gateline -f\n";
  for (const Command& command : all) {
    script += formatted("complete -c gateline -n __fish_is_first_arg -a {} -d '{}'\n", command.name,
                        escaped(command.summary, "'\\"));
    for (const Option& option : command.options) {
      script += formatted("complete -c gateline -n 'contains -- {} (commandline -opc)[2]'", command.name);
      const Takes takes = value_of(option);
      if (!is_positional(option)) {
        for (const std::string& name : names_of(option))
          script += name.starts_with("--") ? " -l " + name.substr(2) : " -s " + name.substr(1);
        if (takes != Takes::nothing) script += takes == Takes::file ? " -r" : " -x";
      }
      if (takes == Takes::choice) script += formatted(" -a '{}'", join(option.choices, " "));
      if (takes == Takes::file) script += " -F";
      if (takes == Takes::folder) script += " -a '(__fish_complete_directories)'";
      script += formatted(" -d '{}'\n", escaped(option.help, "'\\"));
    }
  }
  return script;
}

Result<int> run(const Arguments& arguments) {
  const std::string shell = arguments.get("SHELL");
  print((shell == "bash" ? for_bash : shell == "zsh" ? for_zsh : for_fish)(commands()));
  return 0;
}

}  // namespace

Command completions_command() {
  return {"completions",
          "Print the script that completes commands and options in a shell",
          {{"SHELL", "NAME", "The shell", {"bash", "zsh", "fish"}, true}},
          run};
}

}  // namespace gateline::cli
