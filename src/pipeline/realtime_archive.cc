#include "pipeline/realtime_archive.h"

#include <algorithm>
#include <cstdlib>

namespace gateline::pipeline {
namespace {

/// A larger pack is left as it is, and the hour gets another.
constexpr std::uint64_t kMostBytesToCopy = 16 << 20;

}  // namespace

using realtime::Packed;
using realtime::PackReader;

Result<std::span<PackReader>> StoredPacks::of_hour(Instant hour) {
  if (!hours_.contains(hour)) {
    std::vector<PackReader> packs;
    for (std::string& key : GL_TRY(realtime::packs_of(*store_, feed_id_, hour))) {
      Result<PackReader> pack = PackReader::open(*store_, std::move(key));
      if (pack || pack.error().blame != Blame::data) packs.push_back(GL_TRY(std::move(pack)));
    }
    hours_[hour] = std::move(packs);
  }
  return std::span{hours_[hour]};
}

Result<std::optional<StoredPacks::Found>> StoredPacks::nearest(Instant at, Instant first, Instant last,
                                                               const std::function<bool(const Packed&)>& suits) {
  // Snapshots come in order of time.
  hours_.erase(hours_.begin(), hours_.lower_bound(realtime::hour_of(first)));
  std::optional<Found> best;
  const auto distance = [&](const Packed& entry) { return std::abs(entry.at.micros - at.micros); };
  for (Instant hour = realtime::hour_of(last); hour >= realtime::hour_of(first); hour.micros -= realtime::kHourMicros) {
    if (best && distance(*best->entry) <= at.micros - (hour.micros + realtime::kHourMicros)) break;
    for (PackReader& pack : GL_TRY(of_hour(hour))) {
      for (const Packed& entry : pack.index()) {
        if (entry.at >= first && entry.at <= last && (!best || distance(entry) < distance(*best->entry)) &&
            suits(entry))
          best = {&pack, &entry};
      }
    }
  }
  return best;
}

Result<> PackFiles::add(std::string_view frame, std::span<const Packed> entries) {
  const Instant hour = realtime::hour_of(entries.front().at);
  if (!writer_ || hour != hour_) GL_TRY(open(hour));
  writer_->add(frame, entries);
  return {};
}

Result<> PackFiles::open(Instant hour) {
  GL_TRY(close());
  lake::Store& store = log_.store();
  std::size_t& number = numbers_[hour];
  std::optional<PackReader> old;
  Buffer<char> frames;
  if (number == 0) {
    const std::vector<std::string> stored = GL_TRY(realtime::packs_of(store, log_.feed_id(), hour));
    number = stored.size();
    if (number > 0 && GL_TRY(store.size(stored.back())) <= kMostBytesToCopy) {
      // A damaged pack is left too, or this commit would vouch for what `audit` should find.
      Result<PackReader> pack = PackReader::open(store, stored.back());
      if (Result<Buffer<char>> read = pack ? pack->read_frames() : std::unexpected(pack.error())) {
        old = *std::move(pack);
        frames = *std::move(read);
      }
    }
  }
  if (!old) ++number;
  hour_ = hour;
  key_ = realtime::pack_key(log_.feed_id(), hour, number);
  writer_.emplace(transaction_.stage(key_, lake::Turn::first));
  if (old) writer_->take_over(*old, view(frames));
  return {};
}

Result<> PackFiles::close() { return writer_ ? std::exchange(writer_, std::nullopt)->close() : Result<>{}; }

}  // namespace gateline::pipeline
