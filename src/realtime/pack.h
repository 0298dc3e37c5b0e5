#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/buffer.h"
#include "lake/store.h"
#include "realtime/parts.h"

/// A pack holds an hour of a feed's snapshots. It is a tar archive in zstd frames, which `tar --zstd -xf` unpacks,
/// and ends in an index that zstd passes over, by which one snapshot is read without the rest.
namespace gateline::realtime {

inline constexpr std::string_view kPackExtension = ".tar.zst";
inline constexpr std::int64_t kHourMicros = 3'600'000'000;

inline Instant hour_of(Instant instant) { return {instant.micros / kHourMicros * kHourMicros}; }

/// An entry of the index, as it is stored.
struct Packed {
  /// When it was fetched if that is known, and else its own time.
  Instant at;
  /// hash_bytes() of it.
  std::uint64_t digest = 0;
  std::uint64_t frame_start = 0;
  /// `start` is among the frame's unpacked bytes.
  std::uint32_t frame_size = 0, start = 0, size = 0;
  Kinds kinds;
  bool is_fetch_time = false;
  std::array<char, 2> reserved{};
  std::array<char, 64> sha256{};

  /// Sets `sha256`.
  void name(std::string_view bytes);
  [[nodiscard]] std::string_view sha() const { return {sha256.data(), sha256.size()}; }
  /// 20260302T081500Z-, and the first 16 digits of its SHA-256.
  [[nodiscard]] std::string id() const;
};

/// Snapshots that are compressed together, so that each gains from the one before.
class Frame {
 public:
  /// Sets the entry's `start` and `size`.
  void add(Packed& entry, std::string_view bytes);
  /// Compresses what was added, and starts again.
  void finish(Buffer<char>& compressed);

 private:
  Buffer<char> tar_;
};

class PackReader;

class PackWriter {
 public:
  explicit PackWriter(lake::Sink& sink) : sink_(&sink) {}

  /// Starts with all that a stored pack holds, given its read_frames().
  void take_over(const PackReader& old, std::string_view frames);
  void add(std::string_view frame, std::span<const Packed> entries);
  Result<> close();

 private:
  lake::Sink* sink_;
  std::uint64_t size_ = 0, frames_digest_ = 0;
  std::vector<Packed> index_;
};

/// Reads from a pack's index and frames. One that is damaged is the data's fault.
class PackReader {
 public:
  static Result<PackReader> open(lake::Store& store, std::string key);

  [[nodiscard]] const std::string& key() const { return key_; }
  /// In the order in which they were added.
  [[nodiscard]] std::span<const Packed> index() const { return index_; }
  /// Checked against its SHA-256. The bytes last until the next call.
  Result<std::string_view> read(const Packed& entry);
  /// All of them, still compressed, and checked against their digest.
  [[nodiscard]] Result<Buffer<char>> read_frames() const;

 private:
  friend class PackWriter;
  PackReader(lake::Store& store, std::string key) : store_(&store), key_(std::move(key)) {}
  /// False if a pack of that size would not end as this one does.
  Result<bool> read_index(std::uint64_t size);
  [[nodiscard]] std::unexpected<Error> damaged() const;

  lake::Store* store_;
  std::string key_;
  std::vector<Packed> index_;
  std::uint64_t frames_digest_ = 0;
  std::optional<std::uint64_t> unpacked_start_;
  Buffer<char> unpacked_;
};

/// raw/feed_id=ID/dt=DATE/20260302T080000Z.tar.zst, and from the second of an hour on …0000Z_002.tar.zst.
std::string pack_key(std::string_view feed_id, Instant hour, std::size_t number);
/// Those of an hour, in order.
Result<std::vector<std::string>> packs_of(lake::Store& store, std::string_view feed_id, Instant hour);

}  // namespace gateline::realtime
