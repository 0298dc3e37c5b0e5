#pragma once

#include <cstdint>
#include <tuple>
#include <vector>

#include "base/buffer.h"
#include "lake/parquet_writer.h"
#include "realtime/columns.h"
#include "realtime/decode.h"
#include "realtime/schema.h"

namespace gateline::realtime {

/// The rows that some snapshots give one table, a column at a time. Their texts must outlive it. What is the same in
/// all of an entity's rows is held once, and a column without values costs nothing.
class Rows {
 public:
  explicit Rows(const Table& table) : columns_(columns_of(table).size()) {}

  void add(const RowHead& head, const VehiclePosition& position, Texts& texts);
  void add(const RowHead& head, const TripUpdate& update, std::span<const StopTimeUpdate> stops);
  void add(const RowHead& head, const Alert& alert, Texts& texts);

  [[nodiscard]] std::size_t entities() const { return repeats_.size(); }
  [[nodiscard]] std::size_t rows() const { return rows_; }
  /// For vehicle_positions only.
  void drop(std::size_t entity);

  /// Writes them as one batch.
  void write(lake::ParquetWriter& writer) const;
  /// Keeps the memory.
  void clear();

 private:
  struct Column {
    /// A flag for each entity or each row, up to the last that has a value. Empty while no entity before
    /// that one lacks a value.
    Buffer<std::uint8_t> defined;
    bool is_by_row = false, is_numbering = false;
    /// One of these has the values.
    std::tuple<Buffer<std::string_view>, Buffer<std::int32_t>, Buffer<std::int64_t>, Buffer<double>,
               Buffer<std::uint8_t>>
        values;
  };
  class Adder;

  template <class T>
  void write(const Column& column, std::span<const T> values, lake::ColumnWriter& to) const;

  std::vector<Column> columns_;
  /// The rows of each entity.
  Buffer<std::uint32_t> repeats_;
  std::size_t rows_ = 0;
};

}  // namespace gateline::realtime
