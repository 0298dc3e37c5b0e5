#include "pipeline/gtfs_replay.h"

#include <algorithm>

#include "lake/layout.h"
#include "lake/parts.h"
#include "pipeline/resolutions.h"

namespace gateline::pipeline {
namespace {

/// TABLE:LINE, and #PLACE for a row that shares its line.
std::string place_of(const Batch& batch, std::uint32_t row) {
  const std::string place = formatted("{}:{}", batch.table().name, batch.line(row));
  return batch.place_on_line(row) == 0 ? place : formatted("{}#{}", place, batch.place_on_line(row));
}

}  // namespace

void GtfsReplay::note(const Batch& batch, const Verdicts& verdicts) {
  for (const Verdicts::Entry* entry : verdicts.entries()) {
    std::string place = place_of(batch, entry->row);
    if (!entry->whole_row) place.append(":").append(batch.layout->name(entry->slot));
    unpublished_.emplace_back(hash_bytes(place), entry->cause.rule, entry->reason());
  }
  for (std::uint32_t row = 0; row < batch.size(); ++row) {
    if (verdicts.fate(row) == Fate::duplicate) unpublished_.emplace_back(hash_bytes(place_of(batch, row)));
  }
}

const GtfsReplay::Unpublished* GtfsReplay::find(std::string_view place) const {
  const auto found = std::ranges::equal_range(unpublished_, hash_bytes(place), {}, &Unpublished::place);
  return found.empty() ? nullptr : &found.front();
}

Result<> GtfsReplay::resolve(const lake::FeedLog& log, std::span<const std::uint64_t> commits,
                             lake::Transaction& transaction, const lake::Run& run) {
  std::ranges::sort(unpublished_, {}, &Unpublished::place);
  Resolutions resolutions{transaction, run};
  const std::vector<lake::ColumnSpec> columns{{"entry_id"}, {"table_name"}};
  for (const std::uint64_t commit : commits) {
    const std::size_t prefix = formatted("{}:{}:", run.feed_id, commit).size();
    const auto resolve_batch = [&](const lake::ParquetBatch& batch) -> Result<> {
      for (std::size_t at = 0; at < batch.rows; ++at) {
        const std::string_view id = batch.columns[0].texts[at];
        const std::string_view table = batch.columns[1].texts[at];
        const std::string_view place = id.substr(std::min(prefix, id.size()));
        // A cell shares the fate of its row.
        const Unpublished* found = find(place.substr(0, place.find(':', table.size() + 1)));
        if (found == nullptr) found = find(place);
        if (found != nullptr && found->rule != nullptr) {
          resolutions.add(id, table, "quarantined", {{found->rule, found->reason, found->rule->summary}});
        } else {
          resolutions.add(id, table, found != nullptr ? "duplicate" : "published");
        }
      }
      return {};
    };
    GL_TRY(lake::read_committed(log.store(), GL_TRY(log.entry(commit)), lake::kQuarantine, columns, resolve_batch));
  }
  return resolutions.close();
}

}  // namespace gateline::pipeline
