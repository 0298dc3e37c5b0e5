#include "lake/parts.h"

#include <algorithm>
#include <charconv>

#include "lake/committed_rows.h"
#include "lake/layout.h"

namespace gateline::lake {
namespace {

constexpr std::string_view kStem = "part-";

ColumnValues slice(const ColumnValues& values, std::size_t first, std::size_t rows) {
  const auto part = [&](auto all) { return all.empty() ? all : all.subspan(first, rows); };
  return {part(values.defined), part(values.integers), part(values.reals), part(values.texts)};
}

}  // namespace

std::optional<PartRange> PartRange::of(std::string_view key) {
  const std::string_view name = key.substr(key.rfind('/') + 1);
  if (!name.starts_with(kStem)) return std::nullopt;
  PartRange range;
  std::from_chars(name.begin() + kStem.size(), name.end(), range.first);
  std::from_chars(name.begin() + name.rfind('-') + 1, name.end(), range.last);
  if (range.first == 0 || range.first > range.last || name != range.name()) return std::nullopt;
  return range;
}

std::string PartRange::name() const {
  return first == last ? part_name(first) : formatted("{}{:08}-{:08}.parquet", kStem, first, last);
}

Result<> read_by_run(Store& store, std::string_view key, std::span<const ColumnSpec> columns,
                     const std::function<Result<>(const ParquetBatch&, std::string_view run_id)>& visit) {
  std::vector<ColumnSpec> with_run{std::from_range, columns};
  with_run.push_back({"run_id"});
  std::vector<ColumnValues> sliced(columns.size());
  return read_parquet(store, key, with_run, [&](const ParquetBatch& batch) -> Result<> {
    const std::span<const std::string_view> runs = batch.columns.back().texts;
    for (std::size_t first = 0, end = 0; first < batch.rows; first = end) {
      // Equal texts mostly come from one entry of a dictionary.
      while (end < batch.rows && (runs[end].begin() == runs[first].begin() || runs[end] == runs[first])) ++end;
      for (std::size_t at = 0; at < sliced.size(); ++at) sliced[at] = slice(batch.columns[at], first, end - first);
      GL_TRY(visit({end - first, sliced}, runs[first]));
    }
    return {};
  });
}

Result<> read_committed(Store& store, const Entry& commit, std::string_view root, std::span<const ColumnSpec> columns,
                        const std::function<Result<>(const ParquetBatch&)>& visit) {
  return read_committed(store, std::array{&commit}, root, columns,
                        [&](const ParquetBatch& batch, const Entry& /*commit*/) { return visit(batch); });
}

}  // namespace gateline::lake
