#include "realtime/pack.h"

#include <zstd.h>

#include <numeric>

#include "base/hash.h"
#include "lake/layout.h"
#include "lake/parquet_encoding.h"
#include "realtime/snapshot.h"

namespace gateline::realtime {
namespace {

static_assert(sizeof(Packed) == 104 && std::has_unique_object_representations_v<Packed>);

constexpr std::size_t kTarBlock = 512;
constexpr std::size_t kIdDigits = 16;

/// The last bytes of a pack, after its index.
struct Trailer {
  std::uint64_t entries = 0;
  /// hash_bytes() of the index, and of each frame in turn with the one before as its seed.
  std::uint64_t digest = 0, frames_digest = 0;
  std::array<char, 8> format{'g', 'l', '-', 'p', 'a', 'c', 'k', '1'};
};

void add_zeros(Buffer<char>& to, std::size_t count) { std::fill_n(extend(to, count), count, 0); }

/// A header of POSIX's ustar format.
void add_tar_header(Buffer<char>& to, const Packed& entry) {
  constexpr std::size_t kFields = 100, kChecksum = 148, kMagic = 257;
  add_zeros(to, kTarBlock);
  char* const block = &to[to.size() - kTarBlock];
  const auto put = [&](std::size_t at, std::string_view text) { text.copy(block + at, text.size()); };
  put(0, entry.id() + ".pb");
  // Mode, owner, group, size, time, a blank checksum, and the type of a plain file.
  put(kFields, formatted("0000644 0000000 0000000 {:011o} {:011o}         0", entry.size, entry.at.seconds()));
  put(kMagic, "ustar");
  put(kMagic + 6, "00");
  const auto* const bytes = reinterpret_cast<const unsigned char*>(block);
  put(kChecksum, formatted("{:07o}", std::accumulate(bytes, bytes + kTarBlock, 0)));
}

std::string pack_prefix(std::string_view feed_id, Instant hour) {
  return lake::day_partition(lake::kRaw, feed_id, hour.date()) + hour.compact();
}

}  // namespace

void Packed::name(std::string_view bytes) {
  Sha256 hash;
  hash.add(bytes);
  hash.hex().copy(sha256.data(), sha256.size());
}

std::string Packed::id() const { return formatted("{}-{}", at.compact(), sha().substr(0, kIdDigits)); }

void Frame::add(Packed& entry, std::string_view bytes) {
  entry.size = bytes.size();
  add_tar_header(tar_, entry);
  entry.start = tar_.size();
  append(tar_, bytes);
  add_zeros(tar_, -bytes.size() % kTarBlock);
}

void Frame::finish(Buffer<char>& compressed) {
  compressed.clear();
  if (!tar_.empty()) lake::put_compressed(compressed, view(tar_));
  tar_.clear();
}

void PackWriter::take_over(const PackReader& old, std::string_view frames) {
  index_ = old.index_;
  frames_digest_ = old.frames_digest_;
  size_ = frames.size();
  sink_->write(frames);
}

void PackWriter::add(std::string_view frame, std::span<const Packed> entries) {
  for (const Packed& entry : entries) {
    index_.push_back(entry);
    index_.back().frame_start = size_;
    index_.back().frame_size = frame.size();
  }
  sink_->write(frame);
  size_ += frame.size();
  frames_digest_ = hash_bytes(frame, frames_digest_);
}

Result<> PackWriter::close() {
  Buffer<char> end;
  lake::put_compressed(end, std::string(2 * kTarBlock, 0));
  const std::string_view index{reinterpret_cast<const char*>(index_.data()), index_.size() * sizeof(Packed)};
  append(end, bytes_of(std::uint32_t{ZSTD_MAGIC_SKIPPABLE_START}));
  append(end, bytes_of(static_cast<std::uint32_t>(index.size() + sizeof(Trailer))));
  append(end, index);
  append(end, bytes_of(Trailer{index_.size(), hash_bytes(index), frames_digest_}));
  sink_->write(view(end));
  return sink_->close();
}

std::unexpected<Error> PackReader::damaged() const {
  return fail(Blame::data, "{} is damaged, or is not a pack of snapshots", store_->locate(key_));
}

Result<PackReader> PackReader::open(lake::Store& store, std::string key) {
  PackReader pack{store, std::move(key)};
  // A commit may put a longer pack in its place between two reads.
  for (std::optional<std::uint64_t> tried;;) {
    const std::optional<std::uint64_t> size = GL_TRY(store.size(pack.key_));
    if (!size) return fail(Blame::data, "{} is missing", store.locate(pack.key_));
    if (std::exchange(tried, size) == size) return pack.damaged();
    if (GL_TRY(pack.read_index(*size))) return pack;
  }
}

Result<bool> PackReader::read_index(std::uint64_t size) {
  Trailer trailer;
  if (size < sizeof trailer) return false;
  const std::uint64_t end = size - sizeof trailer;
  GL_TRY(store_->read_at(key_, end, {reinterpret_cast<char*>(&trailer), sizeof trailer}));
  if (trailer.format != Trailer{}.format || trailer.entries > end / sizeof(Packed)) return false;
  frames_digest_ = trailer.frames_digest;
  index_.resize(trailer.entries);
  const std::span<char> index{reinterpret_cast<char*>(index_.data()), trailer.entries * sizeof(Packed)};
  GL_TRY(store_->read_at(key_, end - index.size(), index));
  return hash_values<char>(index) == trailer.digest;
}

Result<Buffer<char>> PackReader::read_frames() const {
  Buffer<char> frames(index_.empty() ? 0 : index_.back().frame_start + index_.back().frame_size);
  if (GL_TRY(store_->read_at(key_, 0, frames)) != frames.size()) return damaged();
  std::uint64_t digest = 0, done = 0;
  for (const Packed& entry : index_) {
    if (entry.frame_start != done) continue;
    digest = hash_bytes(view(frames).substr(done, entry.frame_size), digest);
    done += entry.frame_size;
  }
  if (digest != frames_digest_) return damaged();
  return frames;
}

Result<std::string_view> PackReader::read(const Packed& entry) {
  constexpr std::size_t kMostFrameBytes = 2 * kMostSnapshotBytes;
  if (unpacked_start_ != entry.frame_start) {
    unpacked_start_.reset();
    if (entry.frame_size > kMostFrameBytes) return damaged();
    Buffer<char> frame(entry.frame_size);
    frame.resize(GL_TRY(store_->read_at(key_, entry.frame_start, frame)));
    const std::uint64_t size = ZSTD_getFrameContentSize(frame.data(), frame.size());
    if (size > kMostFrameBytes) return damaged();
    unpacked_.resize(size);
    if (ZSTD_decompress(unpacked_.data(), size, frame.data(), frame.size()) != size) return damaged();
    unpacked_start_ = entry.frame_start;
  }
  if (std::uint64_t{entry.start} + entry.size > unpacked_.size()) return damaged();
  const std::string_view bytes = view(unpacked_).substr(entry.start, entry.size);
  Packed found;
  found.name(bytes);
  if (found.sha256 != entry.sha256) return damaged();
  return bytes;
}

std::string pack_key(std::string_view feed_id, Instant hour, std::size_t number) {
  return formatted("{}{}{}", pack_prefix(feed_id, hour), number == 1 ? "" : formatted("_{:03}", number),
                   kPackExtension);
}

Result<std::vector<std::string>> packs_of(lake::Store& store, std::string_view feed_id, Instant hour) {
  std::vector<std::string> keys;
  for (std::string key; GL_TRY(store.exists(key = pack_key(feed_id, hour, keys.size() + 1)));) keys.push_back(key);
  return keys;
}

}  // namespace gateline::realtime
