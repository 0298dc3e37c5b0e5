#include "cli/common.h"

#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <condition_variable>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <ranges>

#include "base/format.h"
#include "base/text.h"
#include "report/lines.h"

namespace gateline::cli {

Result<pipeline::FeedConfig> feed_config(const Arguments& arguments, const pipeline::Config& config,
                                         const std::optional<std::string>& id) {
  if (arguments.has("--feed")) GL_TRY(lake::check_feed_id(arguments.get("--feed")));
  pipeline::FeedConfig feed = config.feed(id.value_or(arguments.get("--feed")));
  feed.kind = arguments.get("--kind", feed.kind);
  if (arguments.has("--encoding")) feed.encoding = GL_TRY(Encoding::named(arguments.get("--encoding")));
  if (arguments.has("--country")) feed.country = GL_TRY(pipeline::make_country(arguments.get("--country")));
  if (arguments.has("--bounds")) {
    const std::string box = arguments.get("--bounds");
    std::vector<double> edges;
    for (const std::string_view edge : split(box, ',') | std::views::transform(trim)) {
      const auto [end, error] = std::from_chars(edge.begin(), edge.end(), edges.emplace_back());
      if (error != std::errc{} || end != edge.end()) edges.back() = std::nan("");
    }
    feed.bounds = GL_TRY(pipeline::make_bounds(edges));
  }
  feed.publish_blocked |= arguments.has("--publish-blocked");
  return feed;
}

std::string lake_location(const Arguments& arguments, const pipeline::Config& config) {
  return arguments.get("--lake", config.lake.value_or("lake"));
}

Result<std::unique_ptr<lake::Store>> open_lake(const Arguments& arguments, const pipeline::Config& config,
                                               lake::Access access) {
  return lake::open_lake(lake_location(arguments, config), access);
}

Result<std::vector<std::string>> chosen_feeds(const Arguments& arguments, lake::Store& store) {
  std::vector<std::string> feeds = GL_TRY(lake::list_feeds(store));
  if (!arguments.has("--feed")) return feeds;
  const std::string feed = arguments.get("--feed");
  if (std::ranges::contains(feeds, feed)) return std::vector{feed};
  return fail(Blame::usage, "the lake has no feed '{}'.{}", printable(feed),
              did_you_mean(feed, std::vector<std::string_view>{feeds.begin(), feeds.end()}));
}

Result<std::optional<Date>> date_option(const Arguments& arguments, std::string_view name) {
  if (!arguments.has(name)) return std::nullopt;
  const std::string text = arguments.get(name);
  const auto date = Date::from_iso(text).or_else([&] { return Date::from_compact(text); });
  if (!date) return fail(Blame::usage, "{} takes a date as YYYY-MM-DD, not '{}'", name, printable(text));
  return date;
}

Result<std::pair<std::optional<Date>, std::optional<Date>>> date_range(const Arguments& arguments) {
  const std::optional<Date> from = GL_TRY(date_option(arguments, "--from"));
  const std::optional<Date> to = GL_TRY(date_option(arguments, "--to"));
  if (from && to && *from > *to) return fail(Blame::usage, "--from is after --to");
  return std::pair{from, to};
}

Result<std::optional<std::uint64_t>> count_option(const Arguments& arguments, std::string_view name) {
  if (!arguments.has(name)) return std::nullopt;
  const std::string text = arguments.get(name);
  std::uint64_t count = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), count);
  if (error != std::errc{} || *end != '\0')
    return fail(Blame::usage, "{} takes a whole number, not '{}'", name, printable(text));
  return count;
}

Result<> require_input(const std::string& path) {
  std::error_code error;
  if (std::filesystem::exists(path, error)) return {};
  if (path.contains("://"))
    return fail(Blame::usage,
                "this takes local files. For a URL, give the feed a url in the config, and use `gateline run`");
  return fail(Blame::usage, "there is no file or folder at {}", printable(path));
}

Result<Log> Log::open(const Arguments& arguments) {
  Log log;
  if (!arguments.has("--log")) return log;
  auto file = File::open_to_append(arguments.get("--log"));
  if (!file) return fail(Blame::usage, "--log: {}", file.error().message);
  log.file_ = *std::move(file);
  return log;
}

Result<> Log::write(std::span<const Notice> notices, std::string_view feed_id) {
  return file_ ? file_->write(report::log_lines(notices, feed_id, Instant::now())) : Result<>{};
}

Result<> Log::write(const pipeline::Summary& summary, std::span<const Notice> notices) {
  GL_TRY(write(notices, summary.feed_id));
  if (!file_ || !summary.error) return {};
  return file_->write(report::log_failure(summary.error->message, summary.feed_id, Instant::now()));
}

void print(std::string_view text) { std::fwrite(text.data(), 1, text.size(), stdout); }

void complain(std::string_view message) {
  std::fflush(stdout);
  std::fputs(("gateline: " + printable(message, 2000) + '\n').c_str(), stderr);
}

bool use_colour() { return isatty(STDOUT_FILENO) != 0 && std::getenv("NO_COLOR") == nullptr; }

ProgressBar::ProgressBar(const std::string& label, const Progress& progress) {
  if (isatty(STDERR_FILENO) == 0) return;
  painter_ = std::jthread{[label = printable(label, 36), &progress](const std::stop_token& stop) {
    constexpr std::size_t kWidth = 30;
    std::mutex mutex;
    std::unique_lock lock{mutex};
    std::condition_variable_any wake;
    bool shown = false;
    while (!wake.wait_for(lock, stop, std::chrono::milliseconds{250}, [&] { return stop.stop_requested(); })) {
      const std::uint64_t percent = std::min<std::uint64_t>(99, 100 * progress.done / (progress.total + 1));
      const std::string bar(percent * kWidth / 100, '=');
      std::fputs(formatted("\r{} [{:<{}}] {:2}%", label, bar, kWidth, percent).c_str(), stderr);
      shown = true;
    }
    if (shown) std::fputs("\r\x1B[K", stderr);
  }};
}

}  // namespace gateline::cli
