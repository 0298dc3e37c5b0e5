#pragma once

#include <optional>
#include <string>
#include <vector>

#include "lake/commit.h"
#include "lake/parquet_writer.h"
#include "records/fate.h"
#include "records/keys.h"

namespace gateline::records {

/// Packs some rows of typed columns as a piece, for a PartWriter to take once their fates are known.
void pack_piece(Columns columns, std::span<const std::uint32_t> rows, Buffer<char>& piece);

/// Writes one file of `valid`, which is staged only once it has a row.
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

  /// Room for the next piece, to be filled before the next call. `fates` starts at the piece's row 0.
  char* add(std::size_t size, const Fate* fates);
  /// Gives the pieces that follow another `run_id`.
  void switch_run(std::string_view run_id);
  /// Returns the number of rows in the file.
  Result<std::uint64_t> close();

 private:
  struct Piece {
    std::size_t offset;
    const Fate* fates;
  };

  void flush();
  void write_column(std::size_t slot, std::size_t kept);

  lake::Transaction& transaction_;
  std::string key_;
  lake::Turn turn_;
  const Shape& shape_;
  std::string run_id_;
  std::span<Sums> sums_;
  std::optional<lake::ParquetWriter> writer_;

  Buffer<char> bytes_;
  std::vector<Piece> pieces_;
  /// For the rows of the waiting pieces.
  Fates fates_;
  /// For each piece: its number of rows, and where each of its columns starts.
  std::vector<std::size_t> sizes_;
  std::vector<const char*> starts_;
};

}  // namespace gateline::records
