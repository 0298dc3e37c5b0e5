#pragma once

#include <array>
#include <string>

#include "lake/store.h"
#include "records/keys.h"

namespace gateline::records {

/// A file of the key index. For each bucket it has the sorted tags and then the rest of each key, so that a search
/// reads four bytes a key at most. It ends with the number of keys before each bucket.
class Segment {
 public:
  using Starts = std::array<std::uint32_t, kBuckets + 1>;

  /// Ranks are stored only if `ranked`.
  static Result<Segment> open(lake::Store& store, std::string key, bool ranked);
  static void pack_bucket(std::span<const Key> keys, bool ranked, Buffer<char>& out);

  /// The tags that are looked for in one bucket.
  class Probes {
   public:
    /// The keys are sorted, and must stay in place.
    void reset(std::span<const Key> keys);

   private:
    friend class Segment;
    std::span<const Key> keys_;
    /// A bit for the leading bits of each tag.
    Buffer<std::uint64_t> filter_;
    int shift_ = 0;
  };

  /// Appends the keys of a bucket whose tag is among the probes. Any thread may call either.
  Result<> find(std::size_t bucket, const Probes& probes, Buffer<Key>& found) const;
  Result<> read_all(std::size_t bucket, Buffer<Key>& keys) const;

 private:
  struct Hit {
    std::uint32_t at, tag;
  };

  Segment(lake::Store& store, std::string key, bool ranked);
  Result<> read(std::uint64_t offset, std::span<char> into) const;
  Result<> read_tags(std::size_t bucket, std::size_t from, std::size_t to, Buffer<std::uint32_t>& tags) const;
  Result<> read_keys(std::size_t bucket, std::span<const Hit> hits, Buffer<Key>& keys) const;
  Result<bool> seek(std::size_t bucket, std::uint32_t tag, Buffer<Hit>& hits) const;
  Result<> scan(std::size_t bucket, const Probes& probes, Buffer<Hit>& hits) const;
  [[nodiscard]] std::size_t size_of(std::size_t bucket) const { return starts_[bucket + 1] - starts_[bucket]; }
  [[nodiscard]] std::uint64_t offset_of(std::size_t bucket) const;

  lake::Store* store_;
  std::string key_;
  std::size_t rest_bytes_;
  Starts starts_{};
  /// All of a small file.
  std::string held_;
};

}  // namespace gateline::records
