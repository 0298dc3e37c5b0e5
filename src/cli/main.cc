#include <sys/resource.h>

#include <algorithm>
#include <cstdio>
#include <new>
#include <ranges>

#include "base/format.h"
#include "base/parallel.h"
#include "base/text.h"
#include "base/version.h"
#include "cli/common.h"
#include "cli/help.h"
#include "cli/parse.h"

namespace gateline::cli {
namespace {

constexpr int kUsageStatus = std::to_underlying(Blame::usage);

/// The usual limit is about a thousand. Each feed under way holds a few, and a folder that is archived one for each
/// file.
void allow_many_open_files() {
  if (rlimit limit{}; getrlimit(RLIMIT_NOFILE, &limit) == 0) {
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
  }
}

Result<int> run(const Command& command, std::vector<std::string> words) {
  constexpr std::uint64_t kMostThreads = 256;
  const std::optional<Arguments> arguments = GL_TRY(parse(command, std::move(words)));
  if (!arguments) {
    print(help_of(command));
    return 0;
  }
  const std::optional<std::uint64_t> threads = GL_TRY(count_option(*arguments, "--threads"));
  if (threads && (*threads == 0 || *threads > kMostThreads))
    return fail(Blame::usage, "--threads takes 1 to {}", kMostThreads);
  limit_threads(threads.value_or(0));
  allow_many_open_files();
  const int status = GL_TRY(command.run(*arguments));
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) return fail_errno("write to", "standard output");
  return status;
}

int dispatch(std::vector<std::string> words) {
  if (words.size() > 1 && words.front() == "help") words = {words[1], "--help"};
  const std::string first = words.empty() ? "" : words.front();
  if (first.empty() || first == "-h" || first == "--help" || first == "help") {
    print(overview());
    return first.empty() ? kUsageStatus : 0;
  }
  if (first == "--version" || first == "-V" || first == "version") {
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
  const Result<int> status = run(command, std::move(words));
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
