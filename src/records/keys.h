#pragma once

#include <cstdint>
#include <limits>
#include <set>
#include <span>
#include <vector>

#include "lake/parquet_reader.h"
#include "records/buckets.h"
#include "records/shape.h"

namespace gateline::records {

using Columns = std::span<const lake::ColumnValues>;

/// The day of a record without an event time, which is within every window.
inline constexpr std::int32_t kNoDay = std::numeric_limits<std::int32_t>::min();

constexpr bool within(std::int32_t a, std::int32_t b, int days) {
  return a == kNoDay || b == kNoDay || (a - b <= days && b - a <= days);
}

/// The UTC day of a record's event.
std::int32_t day_of(const Shape& shape, Columns columns, std::size_t row);

/// One key of one record, as a hash of 96 bits.
struct Key {
  std::uint32_t tag;
  /// The record's position in its input.
  std::uint32_t ordinal;
  std::uint64_t check;
  std::int32_t day;
  /// Tells records with the same key apart: a hash of all their values, or for a further key of their first.
  std::uint32_t content;
  /// Under one key, the greatest is the latest. It is 0 unless the latest wins.
  std::int64_t rank;

  /// For a record that is known by the hash of its bytes.
  static Key of_digest(std::uint64_t digest, std::uint32_t ordinal) {
    return {static_cast<std::uint32_t>(digest >> 32), ordinal, digest, kNoDay, 0, 0};
  }
  [[nodiscard]] std::size_t bucket() const { return check % kBuckets; }
  [[nodiscard]] std::pair<std::uint32_t, std::uint64_t> id() const { return {tag, check}; }
};

/// Hashes the keys of typed records, whether they were just read or have been stored.
class KeyMaker {
 public:
  explicit KeyMaker(const Shape& shape) : shape_(&shape), keys_(shape.keys.size()) {}

  /// Takes the rows that are 1 in `wanted`, or all if that is empty. `arrival` is the commit with which their input
  /// first came.
  void make(Columns columns, std::span<const std::uint8_t> wanted, std::uint64_t arrival);
  /// For one of the shape's keys; a record with a null in a further key does not have it. Ordinals are rows.
  [[nodiscard]] std::span<const Key> keys(std::size_t family) const { return keys_[family]; }

 private:
  void add_column(Columns columns, int slot, Buffer<std::uint64_t>& hashes) const;

  const Shape* shape_;
  std::vector<Buffer<Key>> keys_;
  Buffer<std::uint64_t> contents_, tags_, checks_;
  Buffer<std::int32_t> days_;
};

/// Any number of keys.
class KeyList {
 public:
  explicit KeyList(Spill& spill) : buckets_(spill) {}

  /// For one thread at a time.
  Result<> add(const Key& key) { return add({&key, 1}, 0); }
  /// Adds `base` to the ordinals.
  Result<> add(std::span<const Key> keys, std::uint32_t base);
  /// By id and then ordinal.
  Result<> load(std::size_t bucket, Buffer<Key>& sorted) const;

  [[nodiscard]] std::uint64_t size() const { return size_; }
  [[nodiscard]] const std::set<std::int32_t>& days() const { return days_; }

 private:
  /// The part of a key that most often is that of the key before it in its bucket, and is then left out.
  struct [[gnu::packed]] When {
    std::int32_t day = kNoDay;
    std::int64_t rank = 0;
  };

  Buckets<char> buckets_;
  std::array<When, kBuckets> last_;
  std::uint64_t size_ = 0;
  std::set<std::int32_t> days_;
};

}  // namespace gateline::records
