#include "ops/export_gtfs.h"

#include <algorithm>
#include <ranges>

#include "base/parallel.h"
#include "base/text.h"
#include "formats/zip_writer.h"
#include "gtfs/files.h"
#include "lake/expiry.h"
#include "lake/layout.h"
#include "lake/local_copy.h"
#include "lake/parts.h"
#include "lake/spelling.h"
#include "ops/export_csv.h"
#include "ops/export_locations.h"

namespace gateline::ops {
namespace {

constexpr std::size_t kCopyBytes = 1 << 20;

class Exporter {
 public:
  Exporter(const lake::FeedLog& log, const Timetable& timetable, Encoding encoding)
      : log_(log), timetable_(timetable), encoding_(std::move(encoding)) {}

  Result<GtfsExported> run(const std::string& path) {
    if (timetable_.version.encoding) encoding_ = GL_TRY(Encoding::named(*timetable_.version.encoding));
    GL_TRY(add_tables());
    GL_TRY(add_from_input());
    if (const std::string zones = GL_TRY(spell_locations(timetable_, locations_)); !zones.empty())
      GL_TRY(members_.emplace_back(std::string{gtfs::kLocations.file}).add(spill_, zones));
    GL_TRY(write_zip(path, members_, spill_, timetable_.feed_date));
    return GtfsExported{members_.size(), expiry_};
  }

 private:
  /// A row group of a table.
  struct Stretch {
    std::size_t table, member;
    int group;
    ZipMember text;
  };

  Result<> add_tables() {
    std::vector<CsvTable> tables(gtfs::kTables.size());
    GL_TRY(in_parallel(tables.size(), [&](std::size_t at) -> Result<> {
      tables[at] = GL_TRY(CsvTable::open(log_.store(), timetable_.key(gtfs::kTables[at]->name), *gtfs::kTables[at]));
      return {};
    }));
    has_locations_ = !std::exchange(tables[gtfs::index_of(gtfs::kLocations)], {}).is_empty();

    std::vector<Stretch> stretches;
    for (std::size_t at = 0; at < tables.size(); ++at) {
      if (tables[at].is_empty()) continue;
      for (int group = 0; group < tables[at].groups(); ++group) stretches.emplace_back(at, members_.size(), group);
      GL_TRY(members_.emplace_back(std::string{gtfs::kTables[at]->file}).add(spill_, tables[at].header()));
    }
    GL_TRY(in_parallel(stretches.size(), [&](std::size_t at) -> Result<> {
      thread_local Deflated deflated;
      Stretch& stretch = stretches[at];
      const CsvTable& table = tables[stretch.table];
      GL_TRY(lake::deflate_rows(log_.store(), timetable_.key(gtfs::kTables[stretch.table]->name), stretch.group,
                                table.columns(), std::bind_front(&CsvTable::spell, &table), deflated));
      return stretch.text.add(spill_, deflated);
    }));
    for (const Stretch& stretch : stretches) members_[stretch.member].add(stretch.text);
    return {};
  }

  /// So that an input without them need not be fetched, or be there at all.
  Result<bool> had_other_files(const lake::Entry& commit) const {
    bool found = false;
    const std::array columns{lake::ColumnSpec{"rule_id"}};
    GL_TRY(lake::read_committed(log_.store(), commit, lake::kNotices, columns, [&](const lake::ParquetBatch& batch) {
      found |= std::ranges::contains(batch.columns[0].texts, "unknown_file");
      return Result<>{};
    }));
    return found;
  }

  Result<> add_from_input() {
    const lake::Entry commit = GL_TRY(log_.entry(timetable_.version.sequence));
    if (!has_locations_ && !GL_TRY(had_other_files(commit))) return {};
    const std::string key = GL_TRY(pipeline::GtfsHistory::of(log_, commit.state)).last_raw.key;
    expiry_ = GL_TRY(lake::explain_expiry(log_, key)).value_or("");
    if (!expiry_.empty()) return {};
    if (GL_TRY(log_.store().list(key)).empty()) {
      return fail(Blame::data, "the archived input {} is missing, and with it what the feed had beside its tables",
                  log_.store().locate(key));
    }

    const lake::LocalCopy copy = GL_TRY(lake::LocalCopy::of(log_.store(), key));
    const std::unique_ptr<Archive> input = GL_TRY(Archive::open(copy.path()));
    const Policy policy;
    Findings ignored{policy};
    const gtfs::Files files = GL_TRY(gtfs::find_files(*input, key.ends_with('/'), ignored));
    for (const Archive::Entry* entry : files.others) {
      const std::string name = ascii_lower(gtfs::base_name(*entry));
      // A table in another letter case was not checked, and could overwrite the one that was.
      if (std::ranges::contains(gtfs::kTables, name, &Table::file)) continue;
      SourcePtr source = GL_TRY(input->read(*entry));
      if (name.ends_with(".txt") || name.ends_with(".csv")) source = encoding_.decode(std::move(source));
      ZipMember& member = members_.emplace_back(std::string{gtfs::base_name(*entry)});
      for (Buffer<char> bytes; GL_TRY(source->read_onto(bytes, kCopyBytes)) > 0; bytes.clear())
        GL_TRY(member.add(spill_, view(bytes)));
    }
    if (files[gtfs::kLocations] == nullptr) return {};
    const SourcePtr source = encoding_.decode(GL_TRY(input->read(*files[gtfs::kLocations])));
    for (Buffer<char> bytes; GL_TRY(source->read_onto(bytes, kCopyBytes)) > 0; bytes.clear()) locations_ += view(bytes);
    return {};
  }

  const lake::FeedLog& log_;
  const Timetable& timetable_;
  Encoding encoding_;
  Spill spill_;
  std::vector<ZipMember> members_;
  bool has_locations_ = false;
  std::string locations_, expiry_;
};

}  // namespace

Result<GtfsExported> export_gtfs(const lake::FeedLog& log, const Timetable& timetable, const Encoding& encoding,
                                 const std::string& path) {
  return Exporter{log, timetable, encoding}.run(path);
}

}  // namespace gateline::ops
