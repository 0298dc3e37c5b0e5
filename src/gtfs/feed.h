#pragma once

#include <array>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "gtfs/schema.h"
#include "table/key_index.h"
#include "table/row.h"

namespace gateline::gtfs {

enum class Status : std::uint8_t {
  absent,
  /// The file is there, but its rows cannot be understood: it has no header, say, or lacks its key column.
  unusable,
  read,
};

/// One file of a feed. The batch of a streamed table has its columns but no rows.
struct Loaded {
  Status status = Status::absent;
  std::optional<Layout> layout;
  /// Every row that was read, including those that the gate sets aside. In a row that is malformed as a whole, all
  /// cells but the key are broken.
  Batch batch;
  /// By slot.
  std::map<int, KeyIndex> indexes;
};

/// A table held in memory, in the order of its file.
template <const Table& T>
class View : public RowRange<T> {
 public:
  explicit View(const Loaded& loaded) : RowRange<T>(loaded.batch, 0, loaded.batch.size()), loaded_(&loaded) {}

  [[nodiscard]] bool absent() const { return loaded_->status == Status::absent; }
  /// Only for a field that Field::is_indexed describes. Look it up once, outside any loop.
  [[nodiscard]] const KeyIndex& index(Name<T> name) const { return loaded_->indexes.at(name.slot); }
  /// The row at an index that may be kNone, as from Row::parent().
  [[nodiscard]] std::optional<Row<T>> get(std::int32_t row) const {
    return row == kNone ? std::nullopt : std::optional{(*this)[row]};
  }

 private:
  const Loaded* loaded_;
};

/// All the rows of one trip in stop_times, or of one shape, in order of sequence however the file has them. Rows
/// that repeat a sequence are in order of line. It is never empty.
template <const Table& T>
struct Group : RowRange<T> {
  /// The trip_id or shape_id.
  std::string_view id;
  /// The first row of trips.txt with that ID, or kNone.
  std::int32_t trip;
};

using Trip = Group<kStopTimes>;
using Shape = Group<kShapes>;

/// The tables of a feed. References are resolved, except trips.shape_id, whose target is streamed.
struct Feed {
  std::array<Loaded, kTables.size()> tables;
  /// The names of all its files, known or not, sorted.
  std::vector<std::string> files;

  Feed() = default;
  Feed(const Feed&) = delete;
  Feed& operator=(const Feed&) = delete;

  Loaded& operator[](const Table& table) { return tables[index_of(table)]; }
  const Loaded& operator[](const Table& table) const { return tables[index_of(table)]; }

  template <const Table& T>
  [[nodiscard]] View<T> rows() const {
    constexpr std::size_t kIndex = index_of(T);
    return View<T>{tables[kIndex]};
  }
};

}  // namespace gateline::gtfs
