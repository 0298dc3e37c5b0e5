#include "records/keys.h"

#include <algorithm>
#include <bit>
#include <numeric>

#include "base/packing.h"
#include "base/time.h"
#include "records/layout.h"
#include "records/times.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace gateline::records {
namespace {

/// Leaves room for an offset in any input.
constexpr int kArrivalShift = 37;

[[gnu::always_inline]] inline std::uint64_t hash(std::string_view bytes, std::uint64_t seed) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

/// In any order, and without unnamed columns, which hold the row numbers of one export.
std::uint64_t hash_extra(std::string_view packed) {
  std::uint64_t sum = 0;
  for (Unpacker in{packed.begin()}; in.at < packed.end();) {
    const std::string_view name = in.text();
    const std::string_view value = in.text();
    const bool unnamed =
        name.starts_with(kUnnamed) && name.find_first_not_of("0123456789", kUnnamed.size()) == name.npos;
    if (!unnamed) sum += hash_bytes(value, hash_bytes(name));
  }
  return sum;
}

/// The rest of a key in a KeyList. Its bucket is the remainder of `check`, whose place is taken by a flag: 1 if a When
/// follows.
struct [[gnu::packed]] Listed {
  std::uint32_t tag, ordinal, content;
  std::uint64_t check;
};

}  // namespace

std::int32_t day_of(const Shape& shape, Columns columns, std::size_t row) {
  if (shape.event == kNone || columns[shape.event].defined[row] == 0) return kNoDay;
  const std::int64_t value = columns[shape.event].integers[row];
  if (shape.columns[shape.event].type == lake::Type::date) return static_cast<std::int32_t>(value);
  return Instant{value}.date().days;
}

void KeyMaker::add_column(Columns columns, int slot, Buffer<std::uint64_t>& hashes) const {
  const lake::ColumnValues& values = columns[slot];
  const auto add = [&](const auto& next) {
    for (std::size_t row = 0; row < hashes.size(); ++row) {
      if (values.defined[row] != 0) hashes[row] = next(row, hashes[row] + slot + 1);
    }
  };
  if (slot == shape_->slot(Shape::extra)) {
    for (std::size_t row = 0; row < hashes.size(); ++row) {
      const std::uint64_t sum = values.defined[row] != 0 ? hash_extra(values.texts[row]) : 0;
      if (sum != 0) hashes[row] = hash(bytes_of(sum), hashes[row]);
    }
  } else if (!values.texts.empty()) {
    add([&](std::size_t row, std::uint64_t seed) { return hash(values.texts[row], seed); });
  } else if (!values.reals.empty()) {
    add([&](std::size_t row, std::uint64_t seed) { return hash(bytes_of(values.reals[row]), seed); });
  } else {
    add([&](std::size_t row, std::uint64_t seed) { return hash(bytes_of(values.integers[row]), seed); });
  }
}

void KeyMaker::make(Columns columns, std::span<const std::uint8_t> wanted, std::uint64_t arrival) {
  const Shape& shape = *shape_;
  const std::size_t rows = columns.front().defined.size();
  contents_.assign(rows, 0);
  for (int slot = 0; slot <= shape.slot(Shape::extra); ++slot) add_column(columns, slot, contents_);
  days_.resize(rows);
  for (std::size_t row = 0; row < rows; ++row) days_[row] = day_of(shape, columns, row);
  const auto rank_of = [&](std::size_t row) -> std::int64_t {
    if (shape.version == kNone) {
      return static_cast<std::int64_t>(arrival << kArrivalShift) +
             columns[shape.slot(Shape::source_offset)].integers[row];
    }
    const lake::ColumnValues& versions = columns[shape.version];
    return versions.defined[row] != 0 ? versions.integers[row] : std::numeric_limits<std::int64_t>::min();
  };

  for (std::size_t family = 0; family < keys_.size(); ++family) {
    const std::vector<int>& slots = shape.keys[family];
    tags_.assign(rows, 0x243F6A8885A308D3);
    checks_.assign(rows, 0x13198A2E03707344);
    for (const int slot : slots) {
      add_column(columns, slot, tags_);
      add_column(columns, slot, checks_);
    }
    Buffer<Key>& keys = keys_[family];
    keys.resize(rows);
    std::size_t count = 0;
    for (std::uint32_t row = 0; row < rows; ++row) {
      const auto is_null = [&](int slot) { return columns[slot].defined[row] == 0; };
      if ((!wanted.empty() && wanted[row] == 0) || (family > 0 && std::ranges::any_of(slots, is_null))) continue;
      keys[count++] = {static_cast<std::uint32_t>(tags_[row]),
                       row,
                       checks_[row],
                       days_[row],
                       static_cast<std::uint32_t>(contents_[row]),
                       family == 0 && shape.latest_wins ? rank_of(row) : 0};
    }
    keys.resize(count);
    if (family == 0) contents_.swap(checks_);
  }
}

Result<> KeyList::add(std::span<const Key> keys, std::uint32_t base) {
  for (const Key& key : keys) {
    const std::size_t bucket = key.bucket();
    When& last = last_[bucket];
    const bool differs = key.day != last.day || key.rank != last.rank;
    GL_TRY(
        buckets_.add(bucket, Listed{key.tag, base + key.ordinal, key.content, key.check - bucket + (differs ? 1 : 0)}));
    if (differs) GL_TRY(buckets_.add(bucket, last = {key.day, key.rank}));
    if (&key == keys.data() || key.day != (&key - 1)->day) days_.insert(key.day);
  }
  size_ += keys.size();
  return {};
}

Result<> KeyList::load(std::size_t bucket, Buffer<Key>& sorted) const {
  thread_local Buffer<char> packed;
  thread_local Buffer<Key> unsorted;
  thread_local Buffer<std::uint32_t> ends;
  GL_TRY(buckets_.load(bucket, packed));
  unsorted.resize(packed.size() / sizeof(Listed));
  Key* next = unsorted.data();
  When when;
  for (Unpacker in{packed.data()}; in.at < packed.data() + packed.size();) {
    const auto key = in.plain<Listed>();
    if (key.check % kBuckets != 0) when = in.plain<When>();
    *next++ = {key.tag, key.ordinal, key.check - key.check % kBuckets + bucket, when.day, key.content, when.rank};
  }
  unsorted.resize(next - unsorted.data());
  // Tags are spread evenly, so one counting pass leaves a key or two in each bin.
  const int shift = 32 - std::min(std::bit_width(unsorted.size()) + 1, 24);
  ends.assign((std::size_t{1} << (32 - shift)) + 1, 0);
  for (const Key& key : unsorted) ++ends[(key.tag >> shift) + 1];
  std::partial_sum(ends.begin(), ends.end(), ends.begin());
  sorted.resize(unsorted.size());
  for (const Key& key : unsorted) sorted[ends[key.tag >> shift]++] = key;
  const auto order = [](const Key& key) { return std::tuple{key.tag, key.check, key.ordinal}; };
  for (std::size_t at = 1; at < sorted.size(); ++at) {
    if (sorted[at - 1].tag < sorted[at].tag) continue;
    const std::size_t bin = sorted[at].tag >> shift;
    std::ranges::sort(sorted.begin() + (bin == 0 ? 0 : ends[bin - 1]), sorted.begin() + ends[bin], {}, order);
    at = ends[bin];
  }
  return {};
}

}  // namespace gateline::records
