#include "pipeline/fares_feeds.h"

#include <sstream>

#include "base/text.h"
#include "fares/tables.h"
#include "lake/layout.h"
#include "pipeline/records_feed.h"
#include "pipeline/versions.h"
#include "realtime/schema.h"

namespace gateline::pipeline {
namespace {

using lake::Type;

constexpr std::array<std::string_view, 5> kKinds{"fare-taps", "settlements", "devices", "gtfs-rt", "gtfs"};

/// The first is the one that its rows are partitioned by.
std::vector<lake::ColumnSpec> needed_columns(Role role) {
  if (role == Role::devices) return {{"valid_from", Type::timestamp}, {"device_id"}};
  if (role == Role::settlements) return {{"business_date", Type::date}, {"amount", Type::decimal}};
  return {{"tap_timestamp", Type::timestamp}, {"transaction_id"}, {"amount", Type::decimal}};
}

bool serves(const records::Shape& shape, Role role) {
  const std::vector<lake::ColumnSpec> needed = needed_columns(role);
  const auto has = [&](const lake::ColumnSpec& wanted) {
    const auto found = std::ranges::find(shape.columns, wanted.name, &lake::ColumnSpec::name);
    return found != shape.columns.end() && found->type == wanted.type && found->scale <= fares::kScale;
  };
  return shape.event != kNone && shape.columns[shape.event].name == needed[0].name && std::ranges::all_of(needed, has);
}

/// Nothing if the feed holds another kind of data.
Result<std::optional<fares::StoredTable>> table_of(lake::Store& store, Role role, const std::string& id,
                                                   const std::string& state) {
  const bool has_records = RecordsHistory::describes(state);
  if (role == Role::positions || role == Role::schedule) {
    const bool has_timetable = !GL_TRY(list_versions(store, id)).empty();
    if (has_records || (role == Role::positions && has_timetable)) return std::nullopt;
    return fares::StoredTable{store, lake::realtime_root(realtime::kVehiclePositions.name), id};
  }
  if (!has_records && !state.empty()) return std::nullopt;
  const std::optional<records::Shape> shape = GL_TRY(RecordsHistory::of(id, state)).shape;
  if (!shape) return fares::StoredTable{store, lake::records_root("fare_taps"), id};
  if (!serves(*shape, role)) return std::nullopt;
  return fares::StoredTable{store, lake::records_root(shape->table), id, shape->columns};
}

}  // namespace

Result<FareFeeds::Feed*> FareFeeds::open(Role role, const std::string& id) {
  if (id.empty()) return nullptr;
  GL_ASSERT(feeds_.empty() || feeds_.back().role < role);
  GL_TRY(lake::check_feed_id(id));
  const std::optional<lake::Entry> last = GL_TRY(lake::peek_last_entry(store_, id));
  if (!last && config_.feeds.contains(id)) return nullptr;
  if (!last) {
    const std::vector<std::string> known = GL_TRY(lake::list_feeds(store_));
    return fail(Blame::usage, "the lake has no feed '{}'.{}", id,
                did_you_mean(id, std::vector<std::string_view>{std::from_range, known}));
  }
  auto wrong_kind = fail(Blame::usage, "the feed {} is not of the kind {}", id, kKinds[std::to_underlying(role)]);
  const bool is_open = std::ranges::any_of(feeds_, [&](const Feed& feed) { return feed.log.feed_id() == id; });
  if (is_open || !GL_TRY(table_of(store_, role, id, last->state))) return wrong_kind;
  lake::FeedLog log = GL_TRY(lake::FeedLog::open(store_, id));
  std::optional<fares::StoredTable> table = GL_TRY(table_of(store_, role, id, log.state()));
  if (!table) return wrong_kind;
  return &feeds_.emplace_back(role, std::move(log), *std::move(table));
}

std::string FareFeeds::Seen::json() const {
  std::string text = formatted("[{},{},{}", settings, today.days, variances);
  for (const std::uint64_t commit : commits) text += formatted(",{}", commit);
  return text + ']';
}

FareFeeds::Seen FareFeeds::seen_now(std::string_view settings) const {
  Seen seen{hash_bytes(settings) >> 16};
  for (const Feed& feed : feeds_) seen.commits[std::to_underlying(feed.role)] = feed.log.next_sequence() - 1;
  return seen;
}

std::optional<FareFeeds::Seen> FareFeeds::seen_before(std::string_view mark, const Seen& now) const {
  std::istringstream in{feeds_.front().log.mark(mark)};
  Seen seen;
  char between = 0;
  in >> between >> seen.settings >> between >> seen.today.days >> between >> seen.variances;
  for (std::uint64_t& commit : seen.commits) in >> between >> commit;
  return in && seen.settings == now.settings ? std::optional{seen} : std::nullopt;
}

Result<std::set<Date>> changed_days(const FareFeeds::Feed* feed, const FareFeeds::Seen& seen,
                                    std::initializer_list<std::string_view> roots) {
  std::set<Date> days;
  if (feed == nullptr) return days;
  const auto note = [&](std::string_view key) {
    if (std::ranges::none_of(roots, [&](std::string_view root) { return key.starts_with(root); })) return;
    const auto date = lake::partition_value(key, "dt");
    if (const std::optional<Date> day = Date::from_iso(date.value_or(""))) days.insert(*day);
  };
  for (std::uint64_t sequence = seen.last_commit(feed->role) + 1; sequence < feed->log.next_sequence(); ++sequence) {
    const lake::Entry entry = GL_TRY(feed->log.entry(sequence));
    // Compaction changes files, but no rows.
    if (!is_published(entry.status) && entry.status != "blocked" && entry.status != "cleared") continue;
    for (const lake::CommittedFile& file : entry.files) note(file.key);
    std::ranges::for_each(entry.removed, note);
  }
  return days;
}

}  // namespace gateline::pipeline
