#include "cli/parse.h"

#include <CLI/CLI.hpp>
#include <algorithm>

#include "base/format.h"
#include "base/text.h"
#include "cli/help.h"

namespace gateline::cli {
namespace {

std::unexpected<Error> mistake(const Command& command, std::string_view sentences) {
  return fail(Blame::usage, "{} See `{} --help`.", sentences, title_of(command));
}

/// Says what is wrong with the words that found no place, if there are any.
std::string about_extras(const Command& command, std::vector<std::string> extras) {
  std::erase(extras, "--");
  if (extras.empty()) return "";
  std::vector<std::string_view> names;
  for (const Option& option : command.options) names.append_range(split(option.names, ','));
  const bool takes_words = !std::ranges::all_of(command.options, &Option::is_named);
  const auto flag = std::ranges::find_if(extras, [](const std::string& word) { return word.starts_with('-'); });
  if (flag != extras.end()) {
    const std::string name = flag->substr(0, flag->find('='));
    // Every short option is near every other.
    std::erase_if(names, [&](std::string_view known) { return !known.starts_with("--") || !name.starts_with("--"); });
    return formatted("there is no option {}.{}", printable(name), did_you_mean(name, names));
  }
  const std::string word = printable(extras.front());
  if (takes_words) return formatted("'{}' is one argument too many. One that has spaces needs quotes.", word);
  return formatted("'{}' needs an option before it{}.", word,
                   std::ranges::contains(names, "--feed") ? ", such as --feed" : "");
}

/// The choice as it is declared, for a value in any letter case.
Result<std::string> chosen(const Command& command, const Option& option, std::string_view name, std::string value) {
  if (option.choices.empty()) return value;
  const auto found = std::ranges::find(option.choices, ascii_lower(value), ascii_lower);
  if (found != option.choices.end()) return *found;
  return mistake(command,
                 formatted("{} is one of {}, and not '{}'.", name, join(option.choices, ", "), printable(value)));
}

}  // namespace

Result<std::optional<Arguments>> parse(const Command& command, std::vector<std::string> words) {
  CLI::App app;
  std::vector<CLI::Option*> declared;
  for (const Option& option : command.options) {
    const std::string names{option.names};
    CLI::Option* added =
        option.value.empty() ? app.add_flag(names) : app.add_option(names)->type_name(std::string{option.value});
    added->required(option.required);
    if (option.repeats) added->expected(1, -1)->allow_extra_args(!option.is_named())->take_all();
    declared.push_back(added);
  }
  try {
    std::ranges::reverse(words);
    app.parse(words);
  } catch (const CLI::CallForHelp&) {
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    // A mistyped option is the cause of the required one that then seems to be missing.
    const std::string extras = about_extras(command, app.remaining());
    return mistake(command, extras.empty() ? formatted("{}.", error.what()) : extras);
  }
  Arguments arguments;
  for (std::size_t at = 0; at < declared.size(); ++at) {
    const std::string name{split(command.options[at].names, ',').back()};
    for (const std::string& value : declared[at]->results())
      arguments.values[name].push_back(GL_TRY(chosen(command, command.options[at], name, value)));
  }
  return arguments;
}

}  // namespace gateline::cli
