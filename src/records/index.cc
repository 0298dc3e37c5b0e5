#include "records/index.h"

#include <algorithm>
#include <ranges>

#include "base/packing.h"
#include "base/parallel.h"
#include "lake/layout.h"
#include "records/segment.h"

namespace gateline::records {
namespace {

/// Bounds what folding can cost a small batch.
constexpr std::uint64_t kMostFolded = 1 << 20;

using Days = std::vector<std::pair<std::int32_t, std::int32_t>>;

std::string manifest_key(const lake::FeedLog& log) { return lake::index_folder(log.feed_id()) + "manifest"; }
std::string segment_prefix(const lake::FeedLog& log) { return lake::index_folder(log.feed_id()) + "keys-"; }

Days joined(Days runs) {
  std::ranges::sort(runs);
  Days days;
  for (const auto& [first, last] : runs) {
    if (days.empty() || first > days.back().second + 1) days.emplace_back(first, last);
    days.back().second = std::max(days.back().second, last);
  }
  return days;
}

bool is_near(const Days& runs, const std::set<std::int32_t>& days, int reach) {
  return days.contains(kNoDay) || std::ranges::any_of(runs, [&](const auto& run) {
           if (run.first == kNoDay) return true;
           const auto next = days.lower_bound(run.first - reach);
           return next != days.end() && *next <= run.second + reach;
         });
}

/// The work on one bucket.
struct Sieve {
  std::size_t bucket = 0;
  Buffer<Key> fresh, known;
  Segment::Probes probes;
  std::size_t kept = 0;
  Buffer<char> packed;

  Result<> judge(std::span<const Segment> segments, const Index::Judge& judge) {
    known.clear();
    if (!segments.empty()) probes.reset(fresh);
    for (const Segment& segment : segments) GL_TRY(segment.find(bucket, probes, known));
    std::ranges::sort(known, {}, &Key::id);
    auto old = known.begin();
    for (auto at = fresh.begin(); at != fresh.end();) {
      const auto differs = [id = at->id()](const Key& key) { return key.id() != id; };
      while (old != known.end() && old->id() < at->id()) ++old;
      const auto end = std::find_if(at + 1, fresh.end(), differs);
      judge({at, end}, {old, std::find_if(old, known.end(), differs)});
      at = end;
    }
    return {};
  }

  Result<> pack(std::span<const Segment> folded, const Index::Keep& keep, bool ranked) {
    std::erase_if(fresh, [&](const Key& key) { return !keep(key); });
    kept = fresh.size();
    for (const Segment& segment : folded) {
      const auto before = std::ssize(fresh);
      GL_TRY(segment.read_all(bucket, fresh));
      std::ranges::inplace_merge(fresh, fresh.begin() + before, {}, &Key::tag);
    }
    Segment::pack_bucket(fresh, ranked, packed);
    return {};
  }
};

}  // namespace

std::string Index::key_of(const Listed& segment) const {
  return formatted("{}{}-{:08}", segment_prefix(*log_), segment.family, segment.sequence);
}

std::string Index::stamp_of(std::string_view manifest) const {
  return formatted("{:016x}", hash_bytes(manifest, hash_bytes(shape_->index_text())));
}

Result<std::optional<Index>> Index::open(const lake::FeedLog& log, const Shape& shape, const std::string& stamp) {
  Index index{log, shape};
  const std::optional<std::string> manifest = GL_TRY(log.store().read(manifest_key(log)));
  if (!manifest || index.stamp_of(*manifest) != stamp) return std::nullopt;
  const std::vector<std::string> files = GL_TRY(log.store().list(segment_prefix(log)));
  for (Unpacker in{manifest->data()}; in.at < manifest->data() + manifest->size();) {
    Listed& segment = index.segments_.emplace_back(Listed{in.number(), in.number(), in.number(), Days(in.number())});
    for (auto& run : segment.days) run = {in.plain<std::int32_t>(), in.plain<std::int32_t>()};
    if (!std::ranges::binary_search(files, index.key_of(segment))) return std::nullopt;
  }
  return index;
}

bool Index::has(std::size_t family) const { return std::ranges::contains(segments_, family, &Listed::family); }

Result<> Index::sift(lake::Transaction& transaction, std::size_t family, const KeyList& list, int reach,
                     const Judge& judge, const Keep& keep) {
  if (list.size() == 0) return {};
  const bool ranked = family == 0 && shape_->latest_wins;
  Staged staged{{family, log_->next_sequence(), list.size()}, log_->next_sequence()};
  Listed& added = staged.segment;
  for (const std::int32_t day : list.days()) added.days.emplace_back(day, day);

  std::vector<Segment> near, folded;
  bool folding = keep != nullptr;
  for (const Listed& segment : segments_ | std::views::reverse) {
    if (segment.family != family) continue;
    if (judge && is_near(segment.days, list.days(), reach))
      near.push_back(GL_TRY(Segment::open(log_->store(), key_of(segment), ranked)));
    folding = folding && segment.keys <= 2 * added.keys && segment.keys + added.keys <= kMostFolded;
    if (!folding) continue;
    folded.push_back(GL_TRY(Segment::open(log_->store(), key_of(segment), ranked)));
    added.keys += segment.keys;
    added.days.append_range(segment.days);
    staged.folded_from = segment.sequence;
  }

  lake::Sink* sink = nullptr;
  if (keep) {
    staged_.erase(family);
    transaction.discard(key_of(added));
    sink = &transaction.stage(key_of(added));
  }
  std::vector<Sieve> sieves(2 * thread_count());
  Segment::Starts starts{};
  std::size_t next = 0;
  std::uint64_t kept = 0;
  const auto produce = [&](std::size_t slot) { return (sieves[slot].bucket = next++) < kBuckets; };
  const auto transform = [&](std::size_t slot) -> Result<> {
    Sieve& sieve = sieves[slot];
    GL_TRY(list.load(sieve.bucket, sieve.fresh));
    if (judge) GL_TRY(sieve.judge(near, judge));
    return keep ? sieve.pack(folded, keep, ranked) : Result<>{};
  };
  const auto consume = [&](std::size_t slot) -> Result<> {
    const Sieve& sieve = sieves[slot];
    kept += sieve.kept;
    starts[sieve.bucket + 1] = starts[sieve.bucket] + sieve.fresh.size();
    if (sink != nullptr) sink->write(view(sieve.packed));
    return {};
  };
  GL_TRY(Pipeline{sieves.size(), produce, transform, consume}.run());
  if (kept == 0) {
    if (keep) transaction.discard(key_of(added));
    return {};
  }
  sink->write(bytes_of(starts));
  added.keys = starts.back();
  added.days = joined(std::move(added.days));
  staged_[family] = std::move(staged);
  return sink->close();
}

Result<std::string> Index::close(lake::Transaction& transaction) {
  for (const auto& [family, staged] : std::exchange(staged_, {})) {
    std::erase_if(segments_,
                  [&](const Listed& old) { return old.family == family && old.sequence >= staged.folded_from; });
    segments_.push_back(staged.segment);
  }
  Buffer<char> manifest;
  std::set<std::string> listed;
  for (const Listed& segment : segments_) {
    listed.insert(key_of(segment));
    for (const std::uint64_t number : {segment.family, segment.sequence, segment.keys, segment.days.size()})
      pack_number(manifest, number);
    for (const auto& [first, last] : segment.days) append(manifest, bytes_of(std::array{first, last}));
  }
  for (std::string& key : GL_TRY(log_->store().list(segment_prefix(*log_)))) {
    if (!listed.contains(key)) transaction.remove(std::move(key));
  }
  lake::Sink& sink = transaction.stage(manifest_key(*log_));
  sink.write(view(manifest));
  GL_TRY(sink.close());
  return stamp_of(view(manifest));
}

}  // namespace gateline::records
