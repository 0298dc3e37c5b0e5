#include <CLI/CLI.hpp>
#include <cstdio>
#include <new>
#include <ranges>

#include "base/format.h"
#include "base/parallel.h"
#include "base/text.h"
#include "base/version.h"
#include "cli/common.h"

namespace gateline::cli {
namespace {

constexpr int kUsageStatus = std::to_underlying(Blame::usage);

std::string overview() {
  std::string text =
      "gateline checks transit data, publishes what is sound as Parquet, and accounts for every record.\n\n"
      "Usage: gateline COMMAND [OPTIONS]\n\n";
  for (const Command& command : commands()) text += formatted("  {:<12}{}\n", command.name, command.summary);
  return text +
         "\n`gateline COMMAND --help` lists a command's options. With no command, `gateline -i FEED -o DIR`\n"
         "stands in for the canonical GTFS validator; `gateline -i FEED --help` lists those options.\n\n"
         "Exit status: 0 done, 1 the data did not pass, 2 wrong usage, 3 a failure that a retry may cure.\n";
}

/// Returns the exit status if there is nothing to run.
std::optional<int> parse(const Command& command, std::vector<std::string> words, int mistake_status,
                         Arguments& arguments) {
  CLI::App app{std::string{command.summary}, std::string{trim("gateline " + std::string{command.name})}};
  std::vector<CLI::Option*> declared;
  for (const Option& option : command.options) {
    const std::string names{option.names};
    CLI::Option* added =
        option.value.empty() ? app.add_flag(names) : app.add_option(names)->type_name(std::string{option.value});
    added->description(std::string{option.help})->required(option.required);
    if (option.repeats) added->expected(1, -1)->allow_extra_args(!names.starts_with('-'))->take_all();
    if (!option.choices.empty()) added->transform(CLI::IsMember(option.choices, CLI::ignore_case));
    declared.push_back(added);
  }
  try {
    std::ranges::reverse(words);
    app.parse(words);
  } catch (const CLI::CallForHelp&) {
    print(app.help());
    return 0;
  } catch (const CLI::ParseError& error) {
    complain(formatted("{}. See `{} --help`.", error.what(), app.get_name()));
    return mistake_status;
  }
  for (std::size_t at = 0; at < declared.size(); ++at) {
    if (declared[at]->count() == 0) continue;
    arguments.values[std::string{split(command.options[at].names, ',').back()}] = declared[at]->results();
  }
  return std::nullopt;
}

Result<int> run(const Command& command, const Arguments& arguments) {
  constexpr std::uint64_t kMostThreads = 256;
  const std::optional<std::uint64_t> threads = GL_TRY(count_option(arguments, "--threads"));
  if (threads && (*threads == 0 || *threads > kMostThreads))
    return fail(Blame::usage, "--threads takes 1 to {}", kMostThreads);
  limit_threads(threads.value_or(0));
  const int status = GL_TRY(command.run(arguments));
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) return fail_errno("write to", "standard output");
  return status;
}

int dispatch(std::vector<std::string> words) {
  const std::string first = words.empty() ? "" : words.front();
  if (first.empty() || first == "-h" || first == "--help" || first == "help") {
    print(overview());
    return first.empty() ? kUsageStatus : 0;
  }
  if (first == "--version") {
    print(formatted("gateline {}\n", kVersion));
    return 0;
  }

  Command command = canonical_command();
  int mistake_status = 1;  // As the canonical validator has it.
  if (!first.starts_with('-')) {
    const std::vector<Command> known = commands();
    const auto found = std::ranges::find(known, first, &Command::name);
    if (found == known.end()) {
      const auto names = known | std::views::transform(&Command::name) | std::ranges::to<std::vector>();
      complain(formatted("there is no command '{}'.{} See `gateline --help`.", first, did_you_mean(first, names)));
      return kUsageStatus;
    }
    command = *found;
    mistake_status = kUsageStatus;
    words.erase(words.begin());
  } else {
    std::erase(words, "-svu");  // The parser would take it for three short options.
  }
  Arguments arguments;
  if (const std::optional<int> status = parse(command, std::move(words), mistake_status, arguments)) return *status;
  const Result<int> status = run(command, arguments);
  if (status) return *status;
  complain(status.error().message);
  return status.error().blame == Blame::usage ? mistake_status : std::to_underlying(status.error().blame);
}

}  // namespace
}  // namespace gateline::cli

int main(int count, char** words) {
  try {
    return gateline::cli::dispatch({words + 1, words + count});
  } catch (const std::bad_alloc&) {
    std::fputs("gateline: out of memory\n", stderr);
    return std::to_underlying(gateline::Blame::outside);
  } catch (const std::exception& error) {
    gateline::report_bug(error.what());
  }
}
