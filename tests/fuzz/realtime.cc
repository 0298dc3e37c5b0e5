// One snapshot, which is checked against a timetable and flattened to rows.
#include <numeric>

#include "base/file.h"
#include "base/packing.h"
#include "harness.h"
#include "lake/parquet_reader.h"
#include "pipeline/gtfs_ingest.h"
#include "pipeline/realtime_ingest.h"
#include "pipeline/realtime_timetables.h"
#include "realtime/judge.h"
#include "realtime/wire.h"

namespace gateline::fuzz {
namespace {

using namespace realtime;

constexpr Instant kNow = Instant::of_seconds(1'772'456'460);

struct Counted {
  std::uint32_t tag;
  /// With and without its length.
  std::string_view whole, content;
};

/// The fields of a message that are runs of bytes; given a number, only those that have it.
std::vector<Counted> fields_of(std::string_view message, std::uint32_t number = 0) {
  std::vector<Counted> fields;
  bool is_broken = false;
  for (Wire in{message, is_broken}; in.more();) {
    const std::uint32_t tag = in.tag();
    if (tag % 8 != bytes_at(0) || (number != 0 && tag != bytes_at(number))) {
      in.skip(tag);
    } else if (const std::string_view content = in.bytes(); !is_broken) {
      const char* begin = content.begin() - 1;
      while (begin > message.begin() && (begin[-1] & 0x80) != 0) --begin;
      fields.push_back({tag, {begin, content.end()}, content});
    }
  }
  return fields;
}

std::unique_ptr<lake::Store> lake_with_timetable() {
  auto store = empty_lake("lake");
  Progress progress;
  GL_ASSERT(must(pipeline::ingest_gtfs(*store, {"timetable.zip", {.id = "metro"}, kDate}, progress)).summary.status ==
            pipeline::Status::published);
  return store;
}

/// Writes the rows as Parquet, and has Arrow read them.
void read_back(const realtime::Rows& rows, const Table& table, lake::Store& store) {
  const auto columns = columns_of(table);
  const auto sink = must(store.create("rows.parquet"));
  lake::ParquetWriter writer{*sink, columns};
  rows.write(writer);
  GL_ASSERT(must(writer.close()) == rows.rows());
  const auto row_index = std::ranges::find(columns, "row_index", &lake::ColumnSpec::name) - columns.begin();
  std::size_t entities = 0;
  must(lake::read_parquet(store, "rows.parquet", columns, [&](const lake::ParquetBatch& batch) {
    for (const lake::ColumnValues& column : batch.columns) GL_ASSERT(std::ranges::all_of(column.texts, is_utf8));
    entities +=
        row_index == std::ssize(columns) ? batch.rows : std::ranges::count(batch.columns[row_index].integers, 0);
    return Result<>{};
  }));
  GL_ASSERT(entities == rows.entities());
}

/// A trip update gives a row for each of its stops, or one if it has none.
std::size_t rows_of_update(std::string_view entity) {
  std::size_t stops = 0;
  const std::vector<Counted> updates = fields_of(entity, 3);
  for (const Counted& update : updates) stops += fields_of(update.content, 2).size();
  return updates.empty() ? 0 : std::max<std::size_t>(stops, 1);
}

/// Counts the entities by their tags alone, and holds the verdict and the rows against that.
void account(const Snapshot& snapshot, const Verdict& verdict, const Harvest& harvest) {
  std::array<std::uint64_t, kParts> refused{}, kept{};
  std::vector<bool> is_refused(snapshot.entities.size() + 1);
  for (const SetAside& lost : verdict.set_aside) {
    GL_ASSERT(is_utf8(lost.message) && is_utf8(lost.field));
    if (!lost.is_whole) continue;
    GL_ASSERT(lost.original == (lost.entity == 0 ? view(snapshot.bytes) : snapshot.entities[lost.entity - 1]));
    GL_ASSERT(!is_refused[lost.entity]);
    is_refused[lost.entity] = true;
    ++refused[lost.part];
  }
  GL_ASSERT(is_refused[0] == !snapshot.fault.empty());
  std::size_t update_rows = 0, without_table = 0;
  for (std::size_t number = 1; const std::string_view entity : snapshot.entities) {
    if (is_refused[number++]) continue;
    const auto before = kept;
    for (const auto& [part, field] : {std::pair{kUpdates, 3}, {kPositions, 4}, {kAlerts, 5}}) {
      kept[part] += fields_of(entity, field).empty() ? 0 : 1;
    }
    without_table += kept == before ? 1 : 0;
    update_rows += rows_of_update(entity);
  }
  for (std::size_t part = 0; part < kParts; ++part) {
    GL_ASSERT(verdict.totals[part] == kept[part] + refused[part]);
    GL_ASSERT(part == kMessage || harvest.rows[part].entities() == kept[part]);
  }
  GL_ASSERT(verdict.not_decoded == without_table && harvest.rows[kUpdates].rows() == update_rows);
  GL_ASSERT(count_entities(snapshot).totals == verdict.totals);
}

void ingest(std::string_view input, const Verdict& verdict, lake::Store& store) {
  static int feeds = 0;
  const pipeline::FeedConfig feed{.id = formatted("live{}", ++feeds), .publish_blocked = true, .schedule = "metro"};
  const std::string path = empty_folder("saved") + "2026-03-02T130100Z.pb";
  must(write_file(path, input));
  {
    lake::FeedLog log = must(lake::FeedLog::open(store, feed.id));
    Progress progress;
    const Tally tally = must(pipeline::ingest_realtime(log, {feed, {path}}, progress)).summary.tally;
    GL_ASSERT(tally.balances() && tally.total == std::reduce(verdict.totals.begin(), verdict.totals.end()));
  }
  audit(store, feed.id);
}

}  // namespace

/// Mostly changes one field inside a message, and mends the lengths around it.
void mutate(std::string& input, std::size_t room) {
  const std::vector<Counted> fields = fields_of(input);
  if (fields.empty() || pick(5) == 0) return mutate_bytes(input, std::min(room, input.size() + 16));
  const auto [tag, whole, content] = fields[pick(fields.size())];
  Buffer<char> field;
  const auto add = [&](std::string_view bytes) {
    pack_number(field, bytes.size());
    append(field, bytes);
  };
  if (pick(10) == 0) {
    add(content);
    pack_number(field, tag);
  }
  std::string changed{content};
  mutate(changed, room);
  add(changed);
  input.replace(whole.begin() - input.data(), whole.size(), view(field));
}

void check(std::string_view input) {
  static const auto store = lake_with_timetable();
  static pipeline::Timetables timetables{*store, "metro"};
  // Holding them keeps the timetable loaded.
  static const ServiceDays days = must(timetables.around(kNow, {.stop_times = true, .shapes = true}));
  Snapshot snapshot;
  append(snapshot.bytes, input);
  snapshot.split();
  GL_ASSERT(snapshot.size() > input.size() || !snapshot.fault.empty() ||
            std::ranges::equal(snapshot.entities, fields_of(input, 2), {}, {}, &Counted::content));

  Harvest harvest;
  const Policy policy;
  const Stamp stamp{"run", "snapshot", snapshot.stated_time().value_or(kNow), kNow};
  const DaysAround around = [](Instant instant, Schedule::Needs needs) { return timetables.around(instant, needs); };
  const Verdict verdict = must(judge(snapshot, stamp, policy, around, harvest));
  account(snapshot, verdict, harvest);
  for (const Notice& notice : harvest.findings.notices(policy)) {
    for (const Sample& sample : notice.samples) GL_ASSERT(is_utf8(sample.note) && is_utf8(sample.value));
  }
  for (std::size_t part = 0; part < kTables.size() && is_one_in(32, input); ++part) {
    if (harvest.rows[part].rows() > 0) read_back(harvest.rows[part], *kTables[part], *store);
  }
  if (is_one_in(1024, input)) ingest(input, verdict, *store);
}

}  // namespace gateline::fuzz
