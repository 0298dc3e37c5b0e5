#include "pipeline/realtime_state.h"

#include <nlohmann/json.hpp>

#include "lake/layout.h"
#include "report/json.h"

namespace gateline::pipeline {

using report::Json;

Result<RealtimeState> RealtimeState::of(std::string_view feed_id, std::string_view state) {
  if (state.empty()) return RealtimeState{};
  try {
    const Json json = Json::parse(state);
    if (json.value("kind", "") != realtime::kKind)
      return fail(Blame::usage, "the feed {} holds another kind of data; give the realtime feed an ID of its own",
                  feed_id);
    return RealtimeState{
        json.at("schedule"),
        json.at("paired_with"),
        {json.at("offers")},
        {{json.at("last_at")}, json.at("built")},
        {json.at("segment"), {json.at("due")}, {json.at("answered")}, json.at("digest"), json.at("stuck")}};
  } catch (const Json::exception&) {
    return fail(Blame::data, "the last commit of {} has a damaged state", feed_id);
  }
}

Result<RealtimeState> RealtimeState::peek(lake::Store& store, std::string_view feed_id) {
  const std::optional<lake::Entry> last = GL_TRY(lake::peek_last_entry(store, feed_id));
  return of(feed_id, last ? last->state : "");
}

std::string RealtimeState::json() const {
  return report::json_text(Json{{"kind", realtime::kKind},
                                {"schedule", schedule},
                                {"paired_with", paired_with},
                                {"offers", offers.bits},
                                {"last_at", past.at.micros},
                                {"built", past.built},
                                {"segment", polled.segment},
                                {"due", polled.due.micros},
                                {"answered", polled.answered.micros},
                                {"digest", polled.digest},
                                {"stuck", polled.is_stuck}});
}

TagMap digests_in(std::string_view bytes) {
  TagMap digests{bytes.size() / sizeof(std::uint64_t)};
  for (; bytes.size() >= sizeof(std::uint64_t); bytes.remove_prefix(sizeof(std::uint64_t)))
    digests.insert(load<std::uint64_t>(&bytes.front()), 0);
  return digests;
}

Result<bool> Digests::insert(std::optional<Date> day, std::uint64_t digest) {
  const std::string key = formatted("{}snapshots-{}", lake::index_folder(log_.feed_id()), day ? day->iso() : "undated");
  const std::scoped_lock lock{mutex_};
  if (!shards_.contains(key)) {
    std::string bytes = GL_TRY(log_.store().read(key)).value_or("");
    bytes.resize(bytes.size() / sizeof digest * sizeof digest);
    shards_[key] = {bytes, digests_in(bytes)};
  }
  Shard& shard = shards_[key];
  if (shard.known.find(digest) != kNone) return false;
  shard.known.insert(digest, 0);
  shard.bytes += bytes_of(digest);
  shard.has_grown = true;
  return true;
}

Result<> Digests::stage(lake::Transaction& transaction) const {
  for (const auto& [key, shard] : shards_) {
    if (!shard.has_grown) continue;
    lake::Sink& sink = transaction.stage(key);
    sink.write(shard.bytes);
    GL_TRY(sink.close());
  }
  return {};
}

}  // namespace gateline::pipeline
