#include "records/devices.h"

#include <algorithm>

#include "lake/layout.h"

namespace gateline::records {
namespace {

std::string file_key(const lake::FeedLog& log) { return lake::index_folder(log.feed_id()) + "devices"; }

}  // namespace

Result<> Devices::load(const lake::FeedLog& log) {
  if (!is_needed()) return {};
  const std::string bytes = GL_TRY(log.store().read(file_key(log))).value_or("");
  for (std::size_t at = 0; at + sizeof(Track) <= bytes.size(); at += sizeof(Track)) {
    const auto stored = gateline::load<Track>(&bytes[at]);
    if (Track* known = track(stored.fix.device)) *known = stored;
  }
  return {};
}

Result<> Devices::save(const lake::FeedLog& log, lake::Transaction& transaction) {
  for (const Fix& fix : last_fixes_) track(fix.device)->fix = fix;
  if (tracks_.empty()) return {};
  lake::Sink& sink = transaction.stage(file_key(log));
  sink.write({reinterpret_cast<const char*>(tracks_.data()), tracks_.size() * sizeof(Track)});
  return sink.close();
}

Devices::Track* Devices::track(std::uint64_t device) {
  if (const std::int32_t place = places_.find(device); place != kNone) return &tracks_[place];
  if (tracks_.size() == kMostFollowed) return nullptr;
  places_.insert(device, static_cast<std::int32_t>(tracks_.size()));
  return &tracks_.emplace_back(Fix{device, kNever}, kNever, 0);
}

Result<> Devices::follow(Columns columns, std::span<const std::uint8_t> sound, std::uint32_t base,
                         const std::function<void(std::size_t)>& backwards) {
  if (!is_needed()) return {};
  const lake::ColumnValues& devices = columns[contract_.device];
  for (std::size_t row = 0; row < sound.size(); ++row) {
    const auto has = [&](int slot) { return slot != kNone && columns[slot].defined[row] != 0; };
    if (sound[row] == 0 || !has(contract_.device) || !has(contract_.shape.event)) continue;
    const std::uint64_t device =
        hash_bytes(devices.texts.empty() ? bytes_of(devices.integers[row]) : devices.texts[row]);
    const std::int64_t micros = columns[contract_.shape.event].integers[row];
    if (contract_.max_speed_kph > 0 && has(contract_.lat) && has(contract_.lon)) {
      const LatLon place{columns[contract_.lat].reals[row], columns[contract_.lon].reals[row]};
      GL_TRY(fixes_.add(device % kBuckets, {device, micros, place, base + row}));
    }
    Track* const known = has(contract_.sequence) ? track(device) : nullptr;
    if (known == nullptr) continue;
    const std::int64_t sequence = columns[contract_.sequence].integers[row];
    const bool is_later = micros > known->counted_at;
    if (known->counted_at != kNever && micros != known->counted_at &&
        (is_later ? sequence < known->sequence : sequence > known->sequence)) {
      backwards(row);
    }
    if (is_later || (micros == known->counted_at && sequence > known->sequence)) {
      known->counted_at = micros;
      known->sequence = sequence;
    }
  }
  return {};
}

bool Devices::can_reach(const Fix& from, const Fix& to) const {
  // Many clocks tell only whole seconds.
  const double seconds = std::max(1.0, static_cast<double>(std::abs(to.micros - from.micros)) / 1e6);
  return metres_between(from.place, to.place) <= contract_.max_speed_kph / 3.6 * seconds;
}

void Devices::walk(std::span<const Fix> fixes, const Fates& fates, const std::function<void(std::uint32_t)>& leap) {
  const Track* const known = track(fixes.front().device);
  const bool resumes = known != nullptr && known->fix.micros != kNever && known->fix.micros <= fixes.front().micros;
  const Fix* last = resumes ? &known->fix : nullptr;
  // The first position that is judged has nothing before it, so it may be the wrong one itself.
  bool is_vouched = resumes;
  bool is_first = true;
  for (std::size_t at = 0; at < fixes.size(); ++at) {
    const Fix& fix = fixes[at];
    const bool is_published = fates[fix.ordinal] != Fate::valid;
    if (last != nullptr && !can_reach(*last, fix)) {
      const bool is_backed = at + 1 < fixes.size() && can_reach(fix, fixes[at + 1]) && !can_reach(*last, fixes[at + 1]);
      if (!is_published && (is_vouched || !is_first || !is_backed)) {
        leap(fix.ordinal);
        continue;
      }
      if (!is_vouched && is_first) leap(last->ordinal);
    }
    is_first = last == nullptr;
    is_vouched = is_published;
    last = &fix;
  }
  if (known != nullptr && last->micros > known->fix.micros) last_fixes_.push_back(*last);
}

Result<> Devices::find_leaps(const Fates& fates, const std::function<void(std::uint32_t)>& leap) {
  last_fixes_.clear();
  Buffer<Fix> fixes;
  for (std::size_t bucket = 0; bucket < kBuckets; ++bucket) {
    GL_TRY(fixes_.load(bucket, fixes));
    std::ranges::sort(fixes, {}, [](const Fix& fix) { return std::tuple{fix.device, fix.micros, fix.ordinal}; });
    // A repeat within the input is a duplicate too, but vouches for nothing.
    const auto repeats = [&](const Fix& first, const Fix& next) {
      return fates[next.ordinal] != Fate::valid && first.device == next.device && first.micros == next.micros;
    };
    fixes.erase(std::unique(fixes.begin(), fixes.end(), repeats), fixes.end());
    std::erase_if(fixes, [&](const Fix& fix) { return fates[fix.ordinal] > Fate::duplicate; });
    for (auto at = fixes.begin(); at != fixes.end();) {
      const auto end = std::ranges::upper_bound(at, fixes.end(), at->device, {}, &Fix::device);
      walk({at, end}, fates, leap);
      at = end;
    }
  }
  return {};
}

}  // namespace gateline::records
