// A timetable's files, each after its name on a line.
#include "base/file.h"
#include "harness.h"
#include "pipeline/gtfs_ingest.h"

namespace gateline::fuzz {

void mutate(std::string& input, std::size_t room) { mutate_table(input, room); }

void check(std::string_view input) {
  const std::string folder = empty_folder("feed");
  bool has_table = false;
  for (const std::string_view file : split(input, kNextFile)) {
    const std::string_view name = file.substr(0, file.find('\n'));
    if (name == file || !std::ranges::contains(gtfs::kTables, name, &Table::file)) continue;
    must(write_file(folder + std::string{name}, file.substr(name.size() + 1)));
    has_table = true;
  }
  if (!has_table) return;
  const std::string outcome = account_for_feed(folder, block_size(input));
  if (is_one_in(4, input)) GL_ASSERT(account_for_feed(folder, 1 << 20) == outcome);
  if (!is_one_in(64, input)) return;

  const auto store = empty_lake("lake");
  Progress progress;
  const pipeline::GtfsRequest request{folder, {.id = "feed", .publish_blocked = true}, kDate};
  const pipeline::Summary summary = must(pipeline::ingest_gtfs(*store, request, progress)).summary;
  GL_ASSERT(summary.tally.balances() && (!summary.error || summary.tables.empty()));
  audit(*store, "feed");
}

}  // namespace gateline::fuzz
