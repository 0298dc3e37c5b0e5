#include "cli/help.h"

#include "base/format.h"
#include "base/text.h"
#include "report/console.h"

namespace gateline::cli {
namespace {

using report::wrapped;

/// A label, with its text beside it or, if it is long, below.
std::string item(std::string_view label, std::size_t width, std::string_view text) {
  if (label.size() + 2 <= width) return wrapped(formatted("  {:<{}}", label, width), text);
  return formatted("  {}\n{}", label, wrapped(std::string(2 + width, ' '), text));
}

std::string describe(const Option& option) {
  constexpr std::size_t kLabelWidth = 26, kLongestValue = 30;
  const std::string value = value_of(option);
  const bool fits = option.is_named() && value.size() <= kLongestValue;
  std::string label = option.names.starts_with("--") ? "    " : "";
  for (const std::string_view name : split(option.names, ',')) label += formatted("{}, ", name);
  label.resize(label.size() - 2);
  if (option.is_named() && !value.empty()) label += formatted(" {}", fits ? value : option.value);
  const std::string choices = fits || option.choices.empty() ? "" : ": " + join(option.choices, ", ");
  return item(label, kLabelWidth, formatted("{}{}", option.help, choices));
}

}  // namespace

std::string title_of(const Command& command) {
  return command.name.empty() ? "gateline" : formatted("gateline {}", command.name);
}

std::string usage_of(const Command& command) {
  std::string usage = title_of(command);
  for (const Option& option : command.options) {
    if (!option.is_named()) {
      const std::string word = formatted("{}{}", option.names, option.repeats ? "..." : "");
      usage += option.required ? ' ' + word : " [" + word + ']';
    } else if (option.required) {
      usage += formatted(" {} {}", split(option.names, ',').back(), option.value);
    }
  }
  return usage;
}

std::string value_of(const Option& option) {
  return option.choices.empty() ? std::string{option.value} : join(option.choices, "|");
}

std::string overview() {
  constexpr std::size_t kNameWidth = 13;
  std::string text =
      wrapped("", "gateline checks transit data, publishes what is sound as Parquet, and accounts for every record.");
  text += "\nUsage: gateline COMMAND [OPTIONS]\n";
  for (const Subject& subject : subjects()) {
    text += formatted("\n{}:\n", subject.title);
    for (const Command& command : subject.commands) text += item(command.name, kNameWidth, command.summary);
  }
  for (const std::string_view paragraph :
       {"`gateline COMMAND --help` lists a command's options. With no command, `gateline -i FEED -o DIR` stands in for "
        "the canonical GTFS validator; `gateline -i FEED --help` lists those options.",
        "Exit status: 0 done, 1 the data did not pass, 2 wrong usage, 3 a failure that a retry may cure."})
    text += '\n' + wrapped("", paragraph);
  return text;
}

std::string help_of(const Command& command) {
  std::string positional, named;
  for (const Option& option : command.options) (option.is_named() ? named : positional) += describe(option);
  std::string text = wrapped("", formatted("{}.", command.summary));
  text += formatted("\nUsage: {}{}\n", usage_of(command), named.empty() ? "" : " [OPTIONS]");
  if (!positional.empty()) text += '\n' + positional;
  if (!named.empty()) text += "\nOptions:\n" + named;
  if (!command.examples.empty()) text += command.examples.size() == 1 ? "\nExample:\n" : "\nExamples:\n";
  for (const std::string_view example : command.examples) text += formatted("  {} {}\n", title_of(command), example);
  return text;
}

}  // namespace gateline::cli
