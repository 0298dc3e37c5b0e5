#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "quality/findings.h"
#include "quality/tally.h"

namespace gateline {

enum class Fate : std::uint8_t { valid, quarantined, duplicate };

/// The finding at the root of a loss.
struct Cause {
  const Rule* rule;
  Tier tier;
  const Table* table;
  /// 0 if it is the file as a whole.
  std::uint32_t line = 0;
  std::uint32_t place_on_line = 0;
  /// Of the row, by record_digest().
  std::uint64_t digest = 0;
};

/// Identifies a record by its table and bytes, across runs.
std::uint64_t record_digest(const Batch& batch, std::uint32_t row);

/// What becomes of each row and cell of a batch.
class Verdicts {
 public:
  /// A row or a cell for the ledger.
  struct Entry {
    std::uint32_t row;
    /// The cell that is lost, or that the row is lost for; or kNone.
    int slot;
    bool whole_row;
    /// It has no finding of its own, but cannot stand without the cause.
    bool dependent;
    Cause cause;
    std::string note;

    [[nodiscard]] Reason reason() const { return dependent ? Reason::dependent : cause.rule->reason; }
  };

  /// Starts over, with every row valid.
  void reset(const Batch& batch);

  /// Call it before any loss: what is found on an exact repeat was found on the original, or is the repeat itself.
  void mark_duplicate(std::uint32_t row);
  /// A row is entered once, under its gravest finding; among equals, the order of the calls does not matter.
  void set_aside(Fault fault);
  /// Takes a row, or only one of its cells, along with its cause. Returns whether that changed anything.
  bool take_along(std::uint32_t row, int slot, Loss loss, const Cause& cause);

  [[nodiscard]] Fate fate(std::size_t row) const { return fates_[row]; }
  [[nodiscard]] bool is_lost(std::uint32_t row, int slot) const { return places_.contains(place(row, slot)); }
  /// Why a quarantined row, or else the cell, is lost.
  [[nodiscard]] const Cause& cause(std::uint32_t row, int slot = kNone) const;
  [[nodiscard]] bool has_lost_cells(int slot) const { return slot < std::ssize(lost_slots_) && lost_slots_[slot]; }
  [[nodiscard]] bool has_losses() const { return !entries_.empty(); }
  [[nodiscard]] std::size_t quarantined() const { return quarantined_; }
  [[nodiscard]] bool all_rows_valid() const { return quarantined_ + duplicates_ == 0; }

  /// In order of row. Cells appear only for valid rows.
  [[nodiscard]] std::vector<const Entry*> entries() const;
  /// All but the total, which is the reader's to count.
  [[nodiscard]] Tally tally() const;

 private:
  static std::uint64_t place(std::uint32_t row, int slot) { return std::uint64_t{row} << 16 | (slot & 0xFFFF); }
  /// Returns the entry already at the place, or null after adding this one.
  Entry* enter(Entry& entry);

  Buffer<Fate> fates_;
  std::vector<Entry> entries_;
  /// Indexes into entries_; a whole row is at slot kNone.
  std::unordered_map<std::uint64_t, std::size_t> places_;
  std::vector<bool> lost_slots_;
  std::size_t quarantined_ = 0, duplicates_ = 0;
};

}  // namespace gateline
