#pragma once

#include <array>
#include <map>
#include <optional>
#include <vector>

#include "gtfs/header.h"
#include "quality/verdicts.h"

namespace gateline::gtfs {

/// Turns faults into losses, and lets each loss take along what cannot stand without it.
class Gate {
 public:
  explicit Gate(const Feed& feed) : feed_(feed) {}

  Verdicts& verdicts(const Table& table) { return verdicts_[index_of(table)]; }
  [[nodiscard]] const Verdicts& verdicts(const Table& table) const { return verdicts_[index_of(table)]; }

  /// Notes that nothing is known of a table's rows, so that references to it cannot be checked or kept.
  void give_up(const Cause& cause) { given_up_[index_of(*cause.table)] = cause; }
  [[nodiscard]] const std::optional<Cause>& given_up(const Table& table) const { return given_up_[index_of(table)]; }
  /// Why a reference cannot be checked, or null.
  [[nodiscard]] const Cause* obstacle(const Field& reference) const;

  /// Applies faults in the tables in memory, and follows references until nothing more is lost.
  void settle(std::vector<Fault> faults);

  /// Takes along the rows or cells of a batch whose references lead to a loss. Call it after settle(); for a batch
  /// of a streamed table it is safe on any thread. Returns whether anything changed.
  bool follow_references(const Batch& batch, Verdicts& verdicts) const;

 private:
  /// For each first row of a value that can be referred to: null, or why no row has that value any more.
  using Gone = std::vector<std::optional<Cause>>;
  using Target = std::pair<const Table*, int>;

  void find_gone_values();
  [[nodiscard]] const Cause* gone(const Target& target, std::int32_t row) const;
  bool follow(const Batch& batch, int slot, Verdicts& verdicts) const;
  bool take_unsustained(const Table& table, int slot);
  void follow_translations();

  const Feed& feed_;
  std::array<Verdicts, kTables.size()> verdicts_;
  std::array<std::optional<Cause>, kTables.size()> given_up_;
  std::map<Target, Gone> gone_;
};

/// Sets aside every row of a batch, if the header's finding demands that.
void apply_header(const Header& header, const Batch& batch, Verdicts& verdicts);

}  // namespace gateline::gtfs
