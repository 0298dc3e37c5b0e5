#include "ops/audit_realtime.h"

#include <algorithm>

#include "base/parallel.h"
#include "base/text.h"
#include "lake/layout.h"
#include "lake/parts.h"
#include "realtime/schema.h"

namespace gateline::ops {
namespace {

/// By run_id.
using Entities = std::map<std::string, std::uint64_t, std::less<>>;

Result<> count_entities(lake::Store& store, const std::string& key, Entities& entities) {
  const std::array columns{lake::ColumnSpec{"row_index", lake::Type::int32}};
  return lake::read_by_run(store, key, columns, [&](const lake::ParquetBatch& batch, std::string_view run_id) {
    entities[std::string{run_id}] += std::ranges::count(batch.columns[0].integers, 0);
    return Result<>{};
  });
}

Result<> audit_table(const Evidence& evidence, const Table& table, Audit& audit) {
  const std::string root = lake::realtime_root(table.name);
  std::vector<std::string> keys;
  for (const auto& [key, file] : evidence.files) {
    if (key.starts_with(root)) keys.push_back(key);
  }
  std::vector<std::pair<Entities, Result<>>> files(keys.size());
  GL_TRY(in_parallel(keys.size(), [&](std::size_t at) {
    files[at].second = count_entities(evidence.log.store(), keys[at], files[at].first);
    return Result<>{};
  }));

  // What was published, and what is stored.
  std::map<std::string, std::pair<std::uint64_t, std::uint64_t>> runs;
  for (const lake::Entry& commit : evidence.commits) {
    const auto stated = evidence.stated.find({commit.run_id, std::string{table.name}});
    if (commit.status == "published" && stated != evidence.stated.end())
      runs[commit.run_id].first = stated->second.valid;
  }
  for (const auto& [entities, read] : files) {
    GL_TRY(audit.note(read));
    for (const auto& [run_id, count] : entities) runs[run_id].second += count;
  }
  for (const auto& [run_id, counts] : runs) {
    audit.valid += counts.second;
    if (counts.first == counts.second) continue;
    audit.problems.push_back(formatted("run {}, {}: {} entities were published, but {} are stored", run_id, table.name,
                                       grouped(counts.first), grouped(counts.second)));
  }
  return {};
}

}  // namespace

Result<> audit_realtime(const Evidence& evidence, Audit& audit) {
  for (const Table* table : realtime::kTables) GL_TRY(audit_table(evidence, *table, audit));
  return {};
}

}  // namespace gateline::ops
