#include "records/segment.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstddef>

namespace gateline::records {
namespace {

constexpr std::size_t kTagBytes = sizeof(Key::tag);
/// The rest of a key is its members from `check` on, less the rank where that is not needed.
constexpr std::size_t kRestAt = offsetof(Key, check);
constexpr std::size_t kRankedBytes = sizeof(Key) - kRestAt;
constexpr std::size_t kUnrankedBytes = offsetof(Key, rank) - kRestAt;
/// A read costs about as much as going through this many more bytes.
constexpr std::size_t kReadCost = 8 << 10;
constexpr std::size_t kHeldBytes = 512 << 10;

void copy_rest(char* to, const char* from, bool ranked) {
  ranked ? std::memcpy(to, from, kRankedBytes) : std::memcpy(to, from, kUnrankedBytes);
}

}  // namespace

Segment::Segment(lake::Store& store, std::string key, bool ranked)
    : store_(&store), key_(std::move(key)), rest_bytes_(ranked ? kRankedBytes : kUnrankedBytes) {}

Result<Segment> Segment::open(lake::Store& store, std::string key, bool ranked) {
  Segment segment{store, std::move(key), ranked};
  const std::uint64_t size = GL_TRY(store.size(segment.key_)).value_or(0);
  if (size >= sizeof(Starts)) {
    if (size <= kHeldBytes) segment.held_ = GL_TRY(store.read(segment.key_)).value_or("");
    GL_TRY(segment.read(size - sizeof(Starts), {reinterpret_cast<char*>(segment.starts_.data()), sizeof(Starts)}));
  }
  if (segment.offset_of(kBuckets) + sizeof(Starts) == size && std::ranges::is_sorted(segment.starts_)) return segment;
  return fail(Blame::data, "{} is damaged; delete it, and the next run builds the index again",
              store.locate(segment.key_));
}

void Segment::pack_bucket(std::span<const Key> keys, bool ranked, Buffer<char>& out) {
  const std::size_t rest_bytes = ranked ? kRankedBytes : kUnrankedBytes;
  out.resize(keys.size() * (kTagBytes + rest_bytes));
  char* const rests = out.data() + keys.size() * kTagBytes;
  for (std::size_t at = 0; at < keys.size(); ++at) {
    std::memcpy(&out[at * kTagBytes], &keys[at].tag, kTagBytes);
    copy_rest(rests + at * rest_bytes, reinterpret_cast<const char*>(&keys[at]) + kRestAt, ranked);
  }
}

std::uint64_t Segment::offset_of(std::size_t bucket) const { return starts_[bucket] * (kTagBytes + rest_bytes_); }

Result<> Segment::read(std::uint64_t offset, std::span<char> into) const {
  const std::size_t got =
      held_.empty() ? GL_TRY(store_->read_at(key_, offset, into)) : held_.copy(into.data(), into.size(), offset);
  if (got == into.size()) return {};
  return fail(Blame::outside, "{} changed while it was read", store_->locate(key_));
}

Result<> Segment::read_tags(std::size_t bucket, std::size_t from, std::size_t to, Buffer<std::uint32_t>& tags) const {
  tags.resize(to - from);
  return read(offset_of(bucket) + from * kTagBytes, {reinterpret_cast<char*>(tags.data()), tags.size() * kTagBytes});
}

Result<> Segment::read_keys(std::size_t bucket, std::span<const Hit> hits, Buffer<Key>& keys) const {
  thread_local Buffer<char> rests;
  while (!hits.empty()) {
    std::size_t count = 1;
    while (count < hits.size() && (hits[count].at - hits[count - 1].at) * rest_bytes_ < kReadCost) ++count;
    const std::size_t first = hits.front().at;
    rests.resize((hits[count - 1].at + 1 - first) * rest_bytes_);
    GL_TRY(read(offset_of(bucket) + size_of(bucket) * kTagBytes + first * rest_bytes_, rests));
    for (const Hit hit : hits.first(count)) {
      Key& key = keys.emplace_back(Key{.tag = hit.tag});
      copy_rest(reinterpret_cast<char*>(&key) + kRestAt, &rests[(hit.at - first) * rest_bytes_],
                rest_bytes_ == kRankedBytes);
    }
    hits = hits.subspan(count);
  }
  return {};
}

void Segment::Probes::reset(std::span<const Key> keys) {
  keys_ = keys;
  shift_ = 32 - std::min(std::bit_width(keys.size()) + 7, 28);
  filter_.assign((std::size_t{1} << (32 - shift_)) / 64, 0);
  for (const Key& key : keys) filter_[(key.tag >> shift_) / 64] |= 1ULL << (key.tag >> shift_) % 64;
}

/// Tags are spread evenly, so a tag's value says nearly where it is. False if it was not near enough.
Result<bool> Segment::seek(std::size_t bucket, std::uint32_t tag, Buffer<Hit>& hits) const {
  thread_local Buffer<std::uint32_t> tags;
  const std::size_t size = size_of(bucket);
  const std::size_t guess = size * tag >> 32;
  const auto reach = static_cast<std::size_t>(2 * std::sqrt(size)) + 1;
  const std::size_t from = guess - std::min(guess, reach);
  const std::size_t to = std::min(size, guess + reach);
  GL_TRY(read_tags(bucket, from, to, tags));
  if ((from > 0 && tags.front() >= tag) || (to < size && tags.back() <= tag)) return false;
  for (const std::uint32_t& same : std::ranges::equal_range(tags, tag))
    hits.push_back({static_cast<std::uint32_t>(from + (&same - tags.data())), tag});
  return true;
}

Result<> Segment::scan(std::size_t bucket, const Probes& probes, Buffer<Hit>& hits) const {
  thread_local Buffer<std::uint32_t> tags;
  GL_TRY(read_tags(bucket, 0, size_of(bucket), tags));
  const std::uint64_t* const filter = probes.filter_.data();
  const int shift = probes.shift_;
  auto next = probes.keys_.begin();
  for (const std::uint32_t& tag : tags) {
    if ((filter[(tag >> shift) / 64] >> (tag >> shift) % 64 & 1) == 0) [[likely]]
      continue;
    next = std::ranges::lower_bound(next, probes.keys_.end(), tag, {}, &Key::tag);
    if (next != probes.keys_.end() && next->tag == tag)
      hits.push_back({static_cast<std::uint32_t>(&tag - tags.data()), tag});
  }
  return {};
}

Result<> Segment::find(std::size_t bucket, const Probes& probes, Buffer<Key>& found) const {
  if (probes.keys_.empty() || size_of(bucket) == 0) return {};
  thread_local Buffer<Hit> hits;
  hits.clear();
  bool sought = probes.keys_.size() * kReadCost < size_of(bucket) * kTagBytes;
  for (std::size_t at = 0; sought && at < probes.keys_.size(); ++at) {
    if (at == 0 || probes.keys_[at].tag != probes.keys_[at - 1].tag)
      sought = GL_TRY(seek(bucket, probes.keys_[at].tag, hits));
  }
  if (!sought) {
    hits.clear();
    GL_TRY(scan(bucket, probes, hits));
  }
  return read_keys(bucket, hits, found);
}

Result<> Segment::read_all(std::size_t bucket, Buffer<Key>& keys) const {
  Buffer<std::uint32_t> tags;
  GL_TRY(read_tags(bucket, 0, size_of(bucket), tags));
  Buffer<Hit> hits(tags.size());
  for (std::uint32_t at = 0; at < tags.size(); ++at) hits[at] = {at, tags[at]};
  return read_keys(bucket, hits, keys);
}

}  // namespace gateline::records
