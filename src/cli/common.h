#pragma once

#include <memory>
#include <optional>
#include <span>
#include <thread>

#include "base/file.h"
#include "base/progress.h"
#include "base/text.h"
#include "cli/command.h"
#include "lake/layout.h"
#include "pipeline/config.h"
#include "pipeline/summary.h"
#include "quality/notice.h"

/// Options and behaviour that several commands share.
namespace gateline::cli {

namespace option {
inline const Option kLake{"--lake", "DIR", "A folder, s3://… or gs://… (default: the config's, else ./lake)"};
inline const Option kConfig{"--config", "FILE", "The config (default: ./gateline.toml, if there is one)"};
inline const Option kLog{"--log", "FILE", "Append the findings to this file, one JSON object a line"};
inline const Option kThreads{"-t,--threads", "N", "How many threads to use (default: all cores)"};
inline const Option kEncoding{"--encoding", "NAME", "The text's encoding, such as windows-1252 (default: UTF-8)"};
inline const Option kCountry{"-c,--country", "CODE", "Check phone numbers for this country, such as US"};
inline const Option kBounds{"--bounds", "W,S,E,N", "Report stops and shape points outside this box, in degrees"};
inline const Option kFormat{"--format", "FORMAT", "What to print (default: text)", {"text", "json"}};
inline const Option kPublishBlocked{"--publish-blocked", "", "Publish the sound part of an input that is blocked"};
inline const Option kOnlyFeed{"--feed", "ID", "Only this feed (default: all)"};
}  // namespace option

/// The config's settings for a feed, by default the one that --feed names, with the flags on top.
Result<pipeline::FeedConfig> feed_config(const Arguments& arguments, const pipeline::Config& config,
                                         const std::optional<std::string>& id = {});

std::string lake_location(const Arguments& arguments, const pipeline::Config& config);
Result<std::unique_ptr<lake::Store>> open_lake(const Arguments& arguments, const pipeline::Config& config,
                                               lake::Access access);
/// The feed that --feed names, which must be in the lake, or else all of them.
Result<std::vector<std::string>> chosen_feeds(const Arguments& arguments, lake::Store& store);

Result<std::optional<Date>> date_option(const Arguments& arguments, std::string_view name);
/// Those of --from and --to, which must be in that order.
Result<std::pair<std::optional<Date>, std::optional<Date>>> date_range(const Arguments& arguments);
Result<std::optional<std::uint64_t>> count_option(const Arguments& arguments, std::string_view name);
Result<> require_input(const std::string& path);

/// Opens the file of --log before any work is done, so that a bad path costs nothing.
class Log {
 public:
  static Result<Log> open(const Arguments& arguments);
  Result<> write(std::span<const Notice> notices, std::string_view feed_id);
  /// The findings of a run, and its error.
  Result<> write(const pipeline::Summary& summary, std::span<const Notice> notices);

 private:
  std::optional<File> file_;
};

/// Writes a result to standard output.
void print(std::string_view text);
/// Writes "gateline: message" to standard error.
void complain(std::string_view message);
bool use_colour();

/// Shows a bar on standard error, if that is a terminal and the work takes a while, until it is destroyed.
class ProgressBar {
 public:
  ProgressBar(const std::string& label, const Progress& progress);

 private:
  std::jthread painter_;
};

}  // namespace gateline::cli
