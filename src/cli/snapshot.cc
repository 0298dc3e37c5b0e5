#include <unistd.h>

#include <algorithm>

#include "cli/common.h"
#include "lake/expiry.h"
#include "pipeline/realtime_files.h"
#include "pipeline/realtime_retrieve.h"
#include "pipeline/realtime_state.h"
#include "realtime/message.h"

namespace gateline::cli {
namespace {

using pipeline::KeptSnapshot;

constexpr std::int64_t kDayMicros = 24 * realtime::kHourMicros;
constexpr Instant kEndOfTime{253'402'300'799 * kMicrosPerSecond};

/// The snapshots that a word stands for; the last of them is the one that is meant.
struct Wanted {
  Instant first, last = kEndOfTime;
  std::string sha256;
};

bool is_digest(std::string_view word) {
  return word.size() >= 8 && word.size() <= 64 && word.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

Result<Wanted> wanted_by(const std::string& word) {
  constexpr std::size_t kTimeLength = std::string_view{"20260302T081500Z"}.size();
  const std::optional<Instant> time = pipeline::time_in(word);
  if (word == "latest") return Wanted{};
  if (!time && is_digest(ascii_lower(word))) return Wanted{.sha256 = ascii_lower(word)};
  if (!time) {
    return fail(Blame::usage,
                "'{}' is not a snapshot_id, a SHA-256, `latest`, or a time with its zone such as 2026-03-02T08:15:00Z",
                printable(word));
  }
  const Instant end_of_second{time->micros + kMicrosPerSecond - 1};
  if (word.size() > kTimeLength && word[kTimeLength] == '-' && is_digest(word.substr(kTimeLength + 1)))
    return Wanted{*time, end_of_second, word.substr(kTimeLength + 1)};
  return Wanted{.last = word.contains('.') ? Instant{time->micros + 999} : end_of_second};
}

Result<Instant> bound(const Arguments& arguments, std::string_view name, Instant otherwise, bool is_end) {
  if (!arguments.has(name)) return otherwise;
  if (const auto time = pipeline::time_in(arguments.get(name)))
    return Instant{time->micros + (is_end ? kMicrosPerSecond - 1 : 0)};
  const auto date = Date::from_iso(arguments.get(name));
  if (!date) return fail(Blame::usage, "{} takes a date, or a time with its zone such as 2026-03-02T08:15:00Z", name);
  return Instant{date->days * kDayMicros + (is_end ? kDayMicros - 1 : 0)};
}

/// Tries the day before first, since the whole archive may be long.
Result<std::optional<realtime::Packed>> find(lake::Store& store, const pipeline::FeedConfig& feed,
                                             const Wanted& wanted) {
  std::optional<realtime::Packed> found;
  std::optional<pipeline::DamagedPack> damaged;
  const Instant recently = std::max(wanted.first, Instant{std::min(wanted.last, Instant::now()).micros - kDayMicros});
  for (const Instant first : {recently, wanted.first}) {
    if (found) break;
    damaged = GL_TRY(pipeline::each_snapshot(store, feed, first, wanted.last, [&](const KeptSnapshot& each) {
      if (each.entry.sha().starts_with(wanted.sha256) && (!found || each.entry.at >= found->at)) found = each.entry;
      return true;
    }));
  }
  // The one that is meant may be in it.
  if (damaged && (!found || (wanted.sha256.empty() && damaged->hour >= realtime::hour_of(found->at))))
    return std::unexpected(damaged->error);
  return found;
}

Result<int> get_one(const Arguments& arguments, lake::Store& store, const pipeline::FeedConfig& feed) {
  const Wanted wanted = GL_TRY(wanted_by(arguments.get("WHICH")));
  if (!arguments.has("--output") && isatty(STDOUT_FILENO) != 0)
    return fail(Blame::usage, "a snapshot is binary; name a file with -o, or pipe it");
  const std::optional<realtime::Packed> found = GL_TRY(find(store, feed, wanted));
  if (!found) {
    const lake::FeedLog log = GL_TRY(lake::FeedLog::open(store, feed.id));
    const auto expiry = GL_TRY(lake::explain_expiry(log, realtime::pack_key(feed.id, wanted.last, 1)));
    return fail(Blame::data, "{}",
                expiry.value_or(formatted("{} has no snapshot for '{}'", feed.id, printable(arguments.get("WHICH")))));
  }
  bool is_given = false;
  GL_TRY(pipeline::each_snapshot(store, feed, found->at, found->at, [&](const KeptSnapshot& each) -> Result<bool> {
    if (each.entry.sha256 != found->sha256) return true;
    const std::string_view bytes = GL_TRY(each.read());
    if (arguments.has("--output")) {
      GL_TRY(write_file(arguments.get("--output"), bytes));
    } else {
      print(bytes);
    }
    is_given = true;
    return false;
  }));
  if (!is_given) return fail(Blame::outside, "the snapshot {} was moved or removed meanwhile; try again", found->id());
  return 0;
}

Result<int> list(const Arguments& arguments, lake::Store& store, const pipeline::FeedConfig& feed) {
  const Instant first = GL_TRY(bound(arguments, "--from", {}, false));
  const Instant last = GL_TRY(bound(arguments, "--to", kEndOfTime, true));
  const std::string folder = arguments.get("--output");
  if (!folder.empty()) GL_TRY(make_folders(folder));
  const auto show = [&](const KeptSnapshot& each) -> Result<bool> {
    const realtime::Packed& entry = each.entry;
    if (!folder.empty()) GL_TRY(write_file(formatted("{}/{}.pb", folder, entry.id()), GL_TRY(each.read())));
    if (arguments.get("--format") == "json") {
      print(formatted(R"({{"snapshot_id":"{}","time":"{}","bytes":{},"sha256":"{}","raw_path":{}}})"
                      "\n",
                      entry.id(), entry.at.iso(), entry.size, entry.sha(),
                      each.raw_path.empty() ? "null" : formatted("\"{}\"", each.raw_path)));
    } else {
      print(formatted("{}  {:>11}  {}\n", entry.id(), grouped(entry.size),
                      each.raw_path.empty() ? "in the spool" : each.raw_path));
    }
    return true;
  };
  if (const auto damaged = GL_TRY(pipeline::each_snapshot(store, feed, first, last, show)))
    return std::unexpected(damaged->error);
  return 0;
}

Result<int> run(const Arguments& arguments) {
  const pipeline::Config config = GL_TRY(pipeline::load_config(arguments.get("--config")));
  const pipeline::FeedConfig feed = GL_TRY(feed_config(arguments, config));
  const auto store = GL_TRY(open_lake(arguments, config, lake::Access::read));
  // A feed of the config may have only its spool so far.
  if (feed.kind != realtime::kKind) GL_TRY(chosen_feeds(arguments, *store));
  if (const auto state = pipeline::RealtimeState::peek(*store, feed.id); !state && state.error().blame == Blame::usage)
    return fail(Blame::usage, "{} is not a realtime feed", feed.id);
  if (!arguments.has("WHICH")) return list(arguments, *store, feed);
  if (arguments.has("--from") || arguments.has("--to"))
    return fail(Blame::usage, "--from and --to are for a list, not for one snapshot");
  return get_one(arguments, *store, feed);
}

}  // namespace

Command snapshot_command() {
  return {"snapshot",
          "List a realtime feed's archived snapshots, or get them back byte for byte",
          {{"WHICH", "SNAPSHOT",
            "A snapshot_id, a SHA-256, `latest`, or a time at which it was the latest (default: list them)"},
           {.names = "--feed", .value = "ID", .help = "The realtime feed", .required = true},
           {"-o,--output", "PATH",
            "The file for one snapshot (default: standard output), or a folder for all that are listed"},
           {"--from", "TIME", "List from this date or time"},
           {"--to", "TIME", "And up to this one, inclusive"},
           option::kLake,
           option::kFormat,
           option::kConfig},
          run,
          {"--feed buses --from 2026-03-02", "2026-03-02T08:15:00Z --feed buses -o then.pb"}};
}

}  // namespace gateline::cli
