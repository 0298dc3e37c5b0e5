#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "records/keys.h"

/// A piece is some rows of typed columns, packed small while they wait for their fates.
namespace gateline::records {

/// Appends a piece to `out`. The rows are in order.
void pack_piece(Columns columns, std::span<const std::uint32_t> rows, Buffer<char>& out);

/// Reads a piece, whose bytes must stay in place. Any thread may read a column.
class Piece {
 public:
  Piece(const char* packed, std::size_t columns);

  /// Those that it was packed from.
  [[nodiscard]] std::span<const std::uint32_t> rows() const { return rows_; }
  /// The bytes that a column is packed into.
  [[nodiscard]] std::size_t size_of(std::size_t slot) const { return columns_[slot].size(); }

  template <class T>
  struct Column {
    /// 1 for each row that has a value; empty if all have one, or none.
    std::string_view defined;
    Buffer<T> values;
  };

  void read(std::size_t slot, Column<std::int64_t>& column) const;
  void read(std::size_t slot, Column<double>& column) const;
  /// Texts that are not in the piece as they stand are spelt at `room`, which moves on by at most twice its size.
  void read(std::size_t slot, Column<std::string_view>& column, char*& room) const;

 private:
  Buffer<std::uint32_t> rows_;
  std::vector<std::string_view> columns_;
};

}  // namespace gateline::records
