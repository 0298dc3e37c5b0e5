#pragma once

#include <optional>
#include <string>
#include <vector>

#include "lake/commit.h"
#include "lake/parquet_writer.h"
#include "records/fate.h"
#include "records/piece.h"

namespace gateline::records {

/// Writes the valid rows of pieces to one file of `valid`, which is staged only once it has a row.
class PartWriter {
 public:
  /// Adds to `sums`, by slot, the amounts of all the rows that it is shown.
  PartWriter(lake::Transaction& transaction, std::string key, lake::Turn turn, const Shape& shape, std::string run_id,
             std::span<Sums> sums)
      : transaction_(transaction),
        key_(std::move(key)),
        turn_(turn),
        shape_(shape),
        run_id_(std::move(run_id)),
        sums_(sums) {}

  /// Room for the next piece, to be filled before the next call. `fates` is by the rows that it was packed from.
  char* add(std::size_t size, std::span<const Fate> fates);
  /// Gives the pieces that follow another `run_id`.
  void switch_run(std::string_view run_id);
  /// Returns the number of rows in the file.
  Result<std::uint64_t> close();

 private:
  struct Waiting {
    std::size_t offset;
    std::span<const Fate> fates;
  };

  void flush();
  void write_column(std::size_t slot, std::size_t kept);
  template <class T, class Packed, class... Room>
  std::pair<lake::Defined, std::span<const T>> valid_rows(std::size_t slot, std::size_t kept, Room&... room);

  lake::Transaction& transaction_;
  std::string key_;
  lake::Turn turn_;
  const Shape& shape_;
  std::string run_id_;
  std::span<Sums> sums_;
  std::optional<lake::ParquetWriter> writer_;

  Buffer<char> bytes_;
  std::vector<Waiting> waiting_;
  /// While they are written: the pieces, and the fates of their rows.
  std::vector<Piece> pieces_;
  Fates fates_;
};

}  // namespace gateline::records
