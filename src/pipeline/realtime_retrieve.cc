#include "pipeline/realtime_retrieve.h"

#include <set>

#include "base/hash.h"
#include "lake/layout.h"
#include "pipeline/realtime_files.h"
#include "pipeline/realtime_spooled.h"

namespace gateline::pipeline {

using realtime::Packed;

Result<std::optional<DamagedPack>> each_snapshot(lake::Store& store, const FeedConfig& feed, Instant first,
                                                 Instant last,
                                                 const std::function<Result<bool>(const KeptSnapshot&)>& visit) {
  // The segments are opened first: one that is committed meanwhile is then in a pack, or still readable, or both.
  std::vector<realtime::SegmentReader> segments;
  for (const std::string& path : realtime::Spool::segments_in(spool_folder(store, feed))) {
    if (auto segment = realtime::SegmentReader::open(path)) segments.push_back(*std::move(segment));
  }
  constexpr std::int64_t kRecent = 25 * realtime::kHourMicros;
  std::set<std::pair<Instant, std::uint64_t>> recent;
  std::optional<DamagedPack> damaged;

  const std::string folder = first.date() == last.date() ? lake::day_partition(lake::kRaw, feed.id, first.date())
                                                         : lake::feed_folder(lake::kRaw, feed.id);
  for (const std::string& key : GL_TRY(store.list(folder))) {
    const std::optional<Instant> hour = key.ends_with(realtime::kPackExtension) ? time_in(key) : std::nullopt;
    if (!hour || *hour < realtime::hour_of(first) || *hour > last) continue;
    Result<realtime::PackReader> opened = realtime::PackReader::open(store, key);
    if (!opened && opened.error().blame == Blame::data) {
      damaged = {*hour, opened.error()};
      continue;
    }
    realtime::PackReader pack = GL_TRY(std::move(opened));
    recent.erase(recent.begin(), recent.lower_bound({{hour->micros - kRecent}, 0}));
    for (const Packed& entry : pack.index()) {
      if (entry.at < first || entry.at > last) continue;
      if (!segments.empty()) recent.emplace(entry.at, entry.digest);
      if (!GL_TRY(visit({entry, key, [&] { return pack.read(entry); }}))) return damaged;
    }
  }

  realtime::Tick tick;
  Buffer<char> body;
  for (realtime::SegmentReader& segment : segments) {
    while (GL_TRY(segment.next(tick, body))) {
      if (tick.status != realtime::Tick::Status::fetched || tick.started < first || tick.started > last) continue;
      Packed entry{
          .at = tick.started, .digest = hash_bytes(view(body)), .size = static_cast<std::uint32_t>(body.size())};
      entry.name(view(body));
      if (!recent.contains({entry.at, entry.digest}) && !GL_TRY(visit({entry, "", [&] { return view(body); }})))
        return damaged;
    }
  }
  return damaged;
}

}  // namespace gateline::pipeline
