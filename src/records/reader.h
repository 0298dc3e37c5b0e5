#pragma once

#include <optional>
#include <string>
#include <vector>

#include "formats/cutter.h"
#include "lake/parquet_reader.h"
#include "records/cells.h"
#include "records/layout.h"
#include "records/seal.h"

namespace gateline::records {

/// What is wrong with a record. Under a sealed contract it holds nothing of the input.
struct Problem {
  std::uint32_t row;
  const Rule* rule;
  int slot;
  std::string message, value;
};

/// Types and checks the records of one block after another, each on its own. For one thread at a time.
class Reader {
 public:
  /// With `lenient`, a value that only breaks a constraint is kept.
  Reader(const Contract& contract, const Names& names, const Seal* seal, bool lenient);

  /// Fails only if the block cannot be read as a whole. What it gives points into the block.
  Result<> read(Cutter::Block& block, const Layout& layout);

  /// The shape's columns, up to `source_size`. A record with a problem has those of its values that could be read.
  [[nodiscard]] std::span<const lake::ColumnValues> columns() const { return views_; }
  /// 1 for each record that has no problem.
  [[nodiscard]] std::span<const std::uint8_t> sound() const { return sound_; }
  /// The first of each other record, in order.
  [[nodiscard]] const std::vector<Problem>& problems() const { return problems_; }
  /// The breaches that leniency let pass.
  [[nodiscard]] const std::vector<Problem>& excused() const { return excused_; }

 private:
  struct Values {
    Buffer<std::uint8_t> defined;
    Buffer<std::int64_t> integers;
    Buffer<double> reals;
    Buffer<std::string_view> texts;
  };

  Result<> drop_headers(Rows& rows, const Layout& layout) const;
  void begin(const Cutter::Block& block);
  void split_csv(const Rows& rows, const Layout& layout);
  void split_json(const Rows& rows);
  void split_object(std::uint32_t row, std::string_view record);
  void keep_extra(std::uint32_t row);
  template <class CellOf>
  void read_field(int slot, Notation notation, const CellOf& cell_of);

  void reject(std::uint32_t row, const Rule& rule, int slot, std::string message);
  [[nodiscard]] Problem about(std::uint32_t row, const Rule& rule, int slot, std::string_view value,
                              std::string_view complaint) const;
  void reject_value(std::uint32_t row, const Rule& rule, int slot, std::string_view value, std::string_view complaint);

  const Contract& contract_;
  const Names& names_;
  bool lenient_;
  std::optional<Tokenizer> tokenizer_;

  std::vector<Values> values_;
  std::vector<lake::ColumnValues> views_;
  /// A record is whole if its cells can be told apart.
  Buffer<std::uint8_t> whole_, sound_;
  std::vector<Problem> problems_, excused_;
  Texts texts_;
  Buffer<char> extra_;

  json::Reader json_;
  /// A run of cells for each field.
  Buffer<Cell> cells_;
  std::vector<json::Member> members_;
  /// The names of the object before, which the next most likely has too, and what follows from them.
  std::vector<std::string> last_names_;
  std::vector<Names::Match> matches_;
  std::vector<int> places_, others_, pointers_;
  int claimed_twice_ = kNone;
  bool repeats_name_ = false;
};

}  // namespace gateline::records
