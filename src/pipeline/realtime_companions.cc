#include "pipeline/realtime_companions.h"

#include <algorithm>
#include <cstdlib>

#include "base/text.h"
#include "lake/layout.h"

namespace gateline::pipeline {
namespace {

using realtime::Claims;
using realtime::Packed;
using realtime::Part;

/// Snapshots further apart than this are not compared. The spec's best practices allow data to be as old.
constexpr std::int64_t kMostApart = 90 * kMicrosPerSecond;
/// How far back an alerts feed's last change is looked for, in the middle of its archive.
constexpr std::int64_t kAlertsLookBack = 24 * realtime::kHourMicros;

Part opposite(Part side) { return side == realtime::kPositions ? realtime::kUpdates : realtime::kPositions; }

}  // namespace

Result<> Companions::check(Instant at, realtime::Verdict& verdict, Instant snapshot_time, realtime::Findings& out) {
  if (verdict.kinds.has(realtime::kAlerts)) alerts_ = verdict.claims;
  if (!verdict.strays.empty()) GL_TRY(check_strays(at, verdict, {snapshot_time.seconds()}, out));
  has_paired_ |= verdict.kinds.has(realtime::kPositions) && verdict.kinds.has(realtime::kUpdates);
  return verdict.kinds.lone_side() == realtime::kMessage ? Result<>{} : pair(at, verdict, out);
}

std::string Companions::why_unpaired() const { return has_paired_ ? "" : why_unpaired_; }

Result<> Companions::find_others() {
  if (!others_.empty()) return {};
  lake::Store& store = log_.store();
  others_.emplace(log_.feed_id(), Other{state_, {store, log_.feed_id()}});
  if (state_.schedule.empty()) return {};
  for (const std::string& id : peers_.ids ? *peers_.ids : GL_TRY(lake::list_feeds(store))) {
    if (id == log_.feed_id()) continue;
    Result<RealtimeState> state = RealtimeState::peek(store, id);
    if (!state && state.error().blame == Blame::outside) return std::unexpected(state.error());
    if (state && state->schedule == state_.schedule) others_.emplace(id, Other{*std::move(state), {store, id}});
  }
  return {};
}

/// More than one if there is no telling which.
std::vector<std::string> Companions::partners(Part side) const {
  const std::string& own = log_.feed_id();
  if (!state_.paired_with.empty())
    return others_.contains(state_.paired_with) ? std::vector{state_.paired_with} : std::vector<std::string>{};
  if (state_.offers.has(opposite(side))) return {own};
  std::vector<std::string> partners, rivals;
  for (const auto& [id, other] : others_) {
    if (other.state.paired_with == own) return {id};
    const auto names_it = [&](const auto& each) { return each.second.state.paired_with == id; };
    if (id == own || !other.state.paired_with.empty() || std::ranges::any_of(others_, names_it)) continue;
    const Part theirs = other.state.offers.lone_side();
    if (theirs != realtime::kMessage) (theirs == side ? rivals : partners).push_back(id);
  }
  if (!partners.empty()) partners.append_range(rivals);
  return partners;
}

Result<> Companions::pair(Instant at, realtime::Verdict& verdict, realtime::Findings& out) {
  const Part side = verdict.kinds.lone_side();
  const std::optional<Held> held = std::exchange(waiting_[opposite(side)], std::nullopt);
  const Claims* theirs = held && std::abs(held->at.micros - at.micros) <= kMostApart ? &held->claims : nullptr;
  if (theirs == nullptr) {
    GL_TRY(find_others());
    const std::vector<std::string> ids = partners(side);
    why_unpaired_ = formatted("no {} of the same time are in the lake, in this feed or another with its schedule",
                              side == realtime::kPositions ? "trip updates" : "positions");
    if (ids.size() > 1) {
      why_unpaired_ = formatted("{} have the same schedule; say which go together with `paired_with`", join(ids, ", "));
    } else if (!ids.empty() && std::ranges::contains(peers_.following, ids[0])) {
      has_paired_ = true;
    } else if (!ids.empty()) {
      const auto suits = [&](const Packed& entry) { return entry.kinds.lone_side() == opposite(side); };
      const auto found =
          GL_TRY(others_.at(ids[0]).packs.nearest(at, {at.micros - kMostApart}, {at.micros + kMostApart}, suits));
      theirs = GL_TRY(recall(found, counterpart_));
    }
  }
  if (theirs == nullptr) {
    waiting_[side] = {at, std::move(verdict.claims)};
    return {};
  }
  has_paired_ = true;
  const bool are_updates = side == realtime::kUpdates;
  (are_updates ? verdict.claims : *theirs)
      .compare_updates_with(are_updates ? *theirs : verdict.claims, verdict.days.current(), out);
  return {};
}

Result<> Companions::check_strays(Instant at, const realtime::Verdict& verdict, realtime::PosixTime when,
                                  realtime::Findings& out) {
  GL_TRY(find_others());
  std::vector<const Claims*> alerts;
  if (alerts_) alerts.push_back(&*alerts_);
  for (auto& [id, other] : others_) {
    if (!other.state.offers.has(realtime::kAlerts) || (id == log_.feed_id() && alerts_)) continue;
    // Only changes are archived, so the alerts that stand may be from long ago.
    const Instant last = std::min(Instant{at.micros + kMostApart}, other.state.past.at);
    const auto suits = [&](const Packed& entry) {
      return entry.kinds.has(realtime::kAlerts) ||
             (entry.kinds.bits == 0 && other.state.offers.lone_side() == realtime::kMessage);
    };
    const auto found = GL_TRY(other.packs.nearest(last, {last.micros - kAlertsLookBack}, last, suits));
    if (const Claims* claims = GL_TRY(recall(found, detours_[id]))) alerts.push_back(claims);
  }
  out.part = realtime::kPositions;
  for (const realtime::Stray& stray : verdict.strays) {
    if (std::ranges::any_of(alerts, [&](const Claims* claims) { return claims->excuses(stray, when); })) continue;
    out.entity_id = stray.entity_id;
    out.add("E029", "trip {} is at {:.5f}, {:.5f}", stray.trip_id, stray.place.lat, stray.place.lon);
  }
  return {};
}

Result<const Claims*> Companions::recall(const std::optional<StoredPacks::Found>& found, Recalled& into) {
  if (!found) return nullptr;
  if (into.digest == found->entry->digest) return &into.claims;
  const Result<std::string_view> bytes = found->pack->read(*found->entry);
  if (!bytes && bytes.error().blame == Blame::data) return nullptr;
  realtime::Snapshot snapshot;
  append(snapshot.bytes, GL_TRY(bytes));
  snapshot.split();
  into = {found->entry->digest, Claims::of(snapshot)};
  return &into.claims;
}

}  // namespace gateline::pipeline
