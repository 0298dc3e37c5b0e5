#include "ops/audit_gtfs.h"

#include <map>

#include "base/format.h"
#include "base/id_map.h"
#include "base/parallel.h"
#include "gtfs/schema.h"
#include "lake/layout.h"
#include "lake/parquet_reader.h"
#include "lake/table_writer.h"

namespace gateline::ops {
namespace {

/// Reads the keys and references of one table, and keeps the distinct values of each as tags.
class TableAudit {
 public:
  explicit TableAudit(const Table& table) : table_(table) {
    const std::vector<lake::ColumnSpec> stored = lake::columns_of(table);
    for (const Field& field : table.fields) {
      if (!field.is_key && !field.is_reference() && !gtfs::is_referred_to(table, field)) continue;
      fields_.push_back(&field);
      columns_.push_back(*std::ranges::find(stored, field.name, &lake::ColumnSpec::name));
    }
    columns_.push_back({"version_id"});
    values_.resize(fields_.size());
  }

  Result<> read(lake::Store& store, const StoredVersion& version) {
    const std::string key = lake::gtfs_key(table_.name, version.feed_id, version.feed_date);
    return lake::read_parquet(store, key, columns_, [&](const lake::ParquetBatch& batch) {
      rows += batch.rows;
      foreign_rows += batch.rows - std::ranges::count(batch.columns.back().texts, version.id);
      collect_values(batch);
      gtfs::is_streamed(table_) ? check_sequences(batch) : check_keys(batch);
      return Result<>{};
    });
  }

  [[nodiscard]] bool has(std::string_view field, std::uint64_t tag) const {
    return values_[position_of(field)].set.find(tag) != kNone;
  }
  [[nodiscard]] const std::vector<std::uint64_t>& values(std::string_view field) const {
    return values_[position_of(field)].list;
  }

  std::uint64_t rows = 0, foreign_rows = 0, repeated_keys = 0, falling_sequences = 0;

 private:
  struct Distinct {
    TagMap set;
    std::vector<std::uint64_t> list;
  };

  [[nodiscard]] std::size_t position_of(std::string_view field) const {
    return std::ranges::find(fields_, field, &Field::name) - fields_.begin();
  }

  void collect_values(const lake::ParquetBatch& batch) {
    for (std::size_t at = 0; at < fields_.size(); ++at) {
      if (!is_text(fields_[at]->kind)) continue;
      std::string_view last;
      for (const std::string_view text : batch.columns[at].texts) {
        if (text.empty() || same_id(text, last)) continue;
        auto& [set, list] = values_[at];
        const auto next = static_cast<std::int32_t>(list.size());
        last = text;
        if (set.insert(tag_of(text), next) == next) list.push_back(tag_of(text));
      }
    }
  }

  void check_keys(const lake::ParquetBatch& batch) {
    for (std::size_t row = 0; row < batch.rows; ++row) {
      std::uint64_t digest = 0;
      for (std::size_t at = 0; at < fields_.size(); ++at) {
        const lake::ColumnValues& column = batch.columns[at];
        if (!fields_[at]->is_key || column.defined[row] == 0) continue;
        digest =
            hash_bytes(column.texts.empty() ? bytes_of(column.integers[row]) : column.texts[row], mix(digest + at + 1));
      }
      if (digest != 0 && !is_new(digest)) ++repeated_keys;
    }
  }

  /// A group is stored in one piece, in order of sequence, so no set of all its keys is needed.
  void check_sequences(const lake::ParquetBatch& batch) {
    const std::size_t sequence_at = std::ranges::find(fields_, Kind::integer, &Field::kind) - fields_.begin();
    for (std::size_t row = 0; row < batch.rows; ++row) {
      const std::string_view group = batch.columns[0].texts[row];
      const std::int64_t sequence = batch.columns[sequence_at].integers[row];
      if (!same_id(group, group_)) {
        group_ = group;
        if (!is_new(tag_of(group))) ++repeated_keys;
      } else if (sequence <= sequence_) {
        ++(sequence == sequence_ ? repeated_keys : falling_sequences);
      }
      sequence_ = sequence;
    }
  }

  bool is_new(std::uint64_t key) {
    const auto next = static_cast<std::int32_t>(keys_.size());
    return keys_.insert(key, next) == next;
  }

  const Table& table_;
  std::vector<const Field*> fields_;
  std::vector<lake::ColumnSpec> columns_;
  std::vector<Distinct> values_;
  TagMap keys_;
  std::string group_;
  std::int64_t sequence_ = 0;
};

}  // namespace

Result<> audit_version(lake::Store& store, const StoredVersion& version, Audit& audit) {
  std::vector<TableAudit> tables;
  for (const Table* table : gtfs::kTables) tables.emplace_back(*table);
  std::vector<Result<>> results(tables.size());
  GL_TRY(in_parallel(tables.size(),
                     [&](std::size_t at) { return results[at] = tables[at].read(store, version), Result<>{}; }));

  for (std::size_t at = 0; at < tables.size(); ++at) {
    GL_TRY(audit.note(results[at]));
    const Table& table = *gtfs::kTables[at];
    const TableAudit& found = tables[at];
    const auto problem = [&](std::uint64_t count, std::string_view what) {
      if (count > 0)
        audit.problems.push_back(
            formatted("{}, feed_date={}: {} {}", table.name, version.feed_date.iso(), grouped(count), what));
    };
    audit.valid += found.rows;
    if (found.rows != version.rows[at]) {
      audit.problems.push_back(formatted("{}, feed_date={}: {} rows were published, but {} are stored", table.name,
                                         version.feed_date.iso(), grouped(version.rows[at]), grouped(found.rows)));
    }
    problem(found.foreign_rows, "rows belong to another version");
    problem(found.repeated_keys, "keys are not unique");
    problem(found.falling_sequences, "sequence numbers do not rise");
    for (const Field& field : table.fields) {
      if (!field.is_reference()) continue;
      const auto dangles = [&](std::uint64_t tag) {
        return std::ranges::none_of(field.references, [&](const Reference& to) {
          return !to.table.empty() && tables[gtfs::index_of(*gtfs::find_table(to.table))].has(to.field, tag);
        });
      };
      problem(std::ranges::count_if(found.values(field.name), dangles),
              formatted("values of {} refer to nothing", field.name));
    }
  }
  return {};
}

}  // namespace gateline::ops
