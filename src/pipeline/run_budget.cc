#include "pipeline/run_budget.h"

#include "base/limits.h"
#include "base/stop.h"
#include "base/text.h"
#include "formats/archive.h"
#include "gtfs/schema.h"

namespace gateline::pipeline {
namespace {

constexpr std::uint64_t kLeast = 30 << 20, kMostStreaming = 130 << 20;

}  // namespace

Result<Budget::Share> Budget::take(std::uint64_t bytes, const std::stop_token& stop) {
  const auto wake_first = [this] {
    if (!waiting_.empty()) waiting_.front().notify_one();
  };
  std::unique_lock lock{mutex_};
  const auto place = waiting_.emplace(waiting_.end());
  place->wait(lock, stop, [&] {
    return place == waiting_.begin() && (holders_ == 0 || (holders_ < most_holders_ && used_ + bytes <= bytes_));
  });
  waiting_.erase(place);
  wake_first();
  if (stop.stop_requested()) return stopped();
  used_ += bytes;
  ++holders_;
  return Share{nullptr, [this, bytes, wake_first](void* /*none*/) {
                 const std::scoped_lock held{mutex_};
                 used_ -= bytes;
                 --holders_;
                 wake_first();
               }};
}

std::uint64_t gtfs_memory(const std::string& input) {
  const auto archive = Archive::open(input);
  if (!archive) return kLeast;
  std::uint64_t held = 0, streamed = 0;
  for (const Archive::Entry& entry : (*archive)->entries()) {
    const std::string name = ascii_lower(entry.name);
    const bool is_streamed = name.ends_with(gtfs::kStopTimes.file) || name.ends_with(gtfs::kShapes.file);
    (is_streamed ? streamed : held) += std::min(entry.size, limits::kUnpackedBytes);
  }
  return kLeast + 6 * held + std::min(4 * streamed, kMostStreaming);
}

std::uint64_t records_memory(std::uint64_t file_bytes) {
  return kLeast + std::min(20 * file_bytes, kMostStreaming) + file_bytes / 20;
}

}  // namespace gateline::pipeline
