#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "base/buffer.h"
#include "base/id_map.h"
#include "formats/rows.h"
#include "table/schema.h"

namespace gateline {

class KeyIndex;

/// Where a file has each field of its table.
struct Layout {
  const Table* table = nullptr;
  /// For each slot, the position in the header or kNone. Columns that the table does not declare get the slots
  /// after its fields.
  std::vector<int> sources;
  /// The names of those extra columns, made distinct.
  std::vector<std::string> extra_names;

  /// Matches a header. A name's first occurrence is the field.
  Layout(const Table& declared, std::span<const std::string> header);

  [[nodiscard]] std::string_view name(std::size_t slot) const {
    return slot < table->fields.size() ? table->fields[slot].name : extra_names[slot - table->fields.size()];
  }
};

enum class CellState : std::uint8_t {
  blank,
  filled,
  /// Something was written that could not be read. That has been reported, so rules pass over it.
  broken,
};

/// The typed values of one field. Only the array that suits its kind is used, and it holds 0 where a cell is not
/// filled. A column that the file lacks has a single blank element, which `mask` makes stand for every row.
struct Column {
  std::uint32_t mask = 0;
  Buffer<CellState> states;
  /// Integers, enumerations, seconds and days. For a reference, the row referred to, or kNone.
  Buffer<std::int32_t> ints;
  Buffer<double> reals;
  /// Money.
  Buffer<std::int64_t> longs;
  /// Where `ints` was looked up, if the parser did that.
  const KeyIndex* target = nullptr;

  [[nodiscard]] bool present() const { return mask != 0; }
};

/// Some rows of one table, both as read and as typed columns.
struct Batch {
  const Layout* layout = nullptr;
  Rows rows;
  /// One for each slot of the layout.
  std::vector<Column> columns;

  [[nodiscard]] const Table& table() const { return *layout->table; }
  [[nodiscard]] std::uint32_t size() const { return rows.size(); }
  [[nodiscard]] std::uint32_t line(std::size_t row) const { return rows.records[row].line; }

  /// 0, or for a record that starts on the line of the one before, as JSON allows, its row.
  [[nodiscard]] std::uint32_t place_on_line(std::uint32_t row) const {
    return row > 0 && line(row) == line(row - 1) ? row : 0;
  }

  [[nodiscard]] CellState state(std::size_t row, std::size_t slot) const {
    return columns[slot].states[row & columns[slot].mask];
  }
  [[nodiscard]] bool has(std::size_t row, std::size_t slot) const { return state(row, slot) == CellState::filled; }
  [[nodiscard]] std::int32_t integer(std::size_t row, std::size_t slot) const {
    return columns[slot].ints[row & columns[slot].mask];
  }
  /// The cell as written, less padding, whatever its state.
  [[nodiscard]] std::string_view text(std::size_t row, std::size_t slot) const {
    return columns[slot].present() ? rows.cell(row, layout->sources[slot]) : std::string_view{};
  }

  /// Row i becomes what row order[i] was.
  void reorder(std::span<const std::uint32_t> order);
};

}  // namespace gateline
