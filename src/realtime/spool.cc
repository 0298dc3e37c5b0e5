#include "realtime/spool.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <random>

#include "base/hash.h"
#include "base/packing.h"

namespace gateline::realtime {
namespace {

constexpr std::string_view kExtension = ".ticks";
/// Far more than any tick has, which spares the search for a record most of its hashing.
constexpr std::uint32_t kMostFactBytes = 1 << 14;

/// Goes before a tick's facts and its body.
struct RecordHead {
  std::uint32_t facts_size = 0, body_size = 0;
  std::uint64_t digest = 0;
};

std::uint64_t digest_of(std::string_view facts, std::string_view body) { return hash_bytes(body, hash_bytes(facts)); }

}  // namespace

Result<SegmentReader> SegmentReader::open(const std::string& path) {
  File file = GL_TRY(File::open(path));
  std::error_code error;
  const std::uint64_t size = std::filesystem::file_size(file.reopening_path(), error);
  if (error) return fail(Blame::outside, "cannot read {}: {}", path, error.message());
  return SegmentReader{std::move(file), size};
}

Result<bool> SegmentReader::skip_damage() {
  std::string rest(size_ - offset_, 0);
  GL_TRY(file_.read_at(offset_, rest));
  for (std::string_view left = rest; left.size() > sizeof(RecordHead); left.remove_prefix(1)) {
    RecordHead head;
    std::memcpy(&head, left.data(), sizeof head);
    const std::string_view record = left.substr(sizeof head);
    if (head.facts_size > kMostFactBytes || record.size() < std::uint64_t{head.facts_size} + head.body_size) continue;
    if (digest_of(record.substr(0, head.facts_size), record.substr(head.facts_size, head.body_size)) != head.digest)
      continue;
    offset_ = size_ - left.size();
    return true;
  }
  return false;
}

Result<bool> SegmentReader::next(Tick& tick, Buffer<char>& body) {
  if (GL_TRY(read(tick, body))) return true;
  // Nothing follows a torn record, so one with a sound record after it was damaged on the disk.
  if (!GL_TRY(skip_damage())) return false;
  const std::uint64_t sound = offset_;
  GL_TRY(read(tick, body));
  offset_ = sound;
  body.clear();
  tick = {.status = Tick::Status::failed,
          .started = tick.started,
          .ended = tick.started,
          .error_class = "io_error",
          .error = "the spool was damaged on the disk, and what was polled just before this is lost"};
  return true;
}

Result<bool> SegmentReader::read(Tick& tick, Buffer<char>& body) {
  RecordHead head;
  if (GL_TRY(file_.read_at(offset_, {reinterpret_cast<char*>(&head), sizeof head})) < sizeof head) return false;
  const std::uint64_t start = offset_ + sizeof head, end = start + head.facts_size + head.body_size;
  if (end > size_) return false;
  std::string facts(head.facts_size, 0);
  body.resize(head.body_size);
  GL_TRY(file_.read_at(start, facts));
  GL_TRY(file_.read_at(start + facts.size(), body));
  if (digest_of(facts, view(body)) != head.digest) return false;
  offset_ = end;

  Unpacker in{facts.data()};
  tick.status = static_cast<Tick::Status>(in.number());
  for (std::int64_t* number : {&tick.due.micros, &tick.started.micros, &tick.ended.micros, &tick.count, &tick.every})
    *number = static_cast<std::int64_t>(in.number());
  const auto http_status = static_cast<int>(in.number());
  tick.http_status = http_status == 0 ? std::nullopt : std::optional{http_status};
  tick.error_class = in.text();
  tick.error = in.text();
  return true;
}

Spool::~Spool() {
  if (descriptor_ >= 0) close(descriptor_);
}

Result<> Spool::claim() {
  namespace fs = std::filesystem;
  std::error_code ignored;
  std::vector<fs::path> made;
  for (fs::path path = fs::absolute(folder_, ignored); !fs::exists(path, ignored) && path.has_relative_path();
       path = path.parent_path())
    made.push_back(path);
  GL_TRY(make_folders(folder_));
  for (const fs::path& path : made) GL_TRY(GL_TRY(File::open(path.parent_path())).sync());
  if (descriptor_ >= 0) close(descriptor_);
  descriptor_ = ::open(folder_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (descriptor_ < 0) return fail_errno("open", folder_);
  if (flock(descriptor_, LOCK_EX | LOCK_NB) == 0) return {};
  if (errno != EWOULDBLOCK) return fail_errno("lock", folder_);
  return fail(Blame::outside, "another `gateline run` is polling this feed, and holds {}", folder_);
}

Result<> Spool::append(const Tick& tick, std::string_view body) {
  Buffer<char> record(sizeof(RecordHead));
  pack_number(record, std::to_underlying(tick.status));
  for (const std::int64_t number : {tick.due.micros, tick.started.micros, tick.ended.micros, tick.count, tick.every})
    pack_number(record, number);
  pack_number(record, tick.http_status.value_or(0));
  pack_text(record, tick.error_class);
  pack_text(record, tick.error);
  const std::string_view facts = view(record).substr(sizeof(RecordHead));
  const RecordHead head{static_cast<std::uint32_t>(facts.size()), static_cast<std::uint32_t>(body.size()),
                        digest_of(facts, body)};
  std::memcpy(record.data(), &head, sizeof head);

  const std::scoped_lock lock{mutex_};
  // A failure ends the segment, so that nothing is ever written after a torn record.
  std::string segment = std::exchange(segment_, "");
  // A cleaner of empty folders may have been here.
  std::error_code ignored;
  const bool is_gone = !std::filesystem::exists(folder_, ignored);
  if (is_gone) GL_TRY(claim());
  const bool is_new = segment.empty() || is_gone;
  if (is_new)
    segment = formatted("{}/{:018}-{:08x}{}", folder_, Instant::now().micros, std::random_device{}(), kExtension);
  File file = GL_TRY(File::open_to_append(segment));
  GL_TRY(file.write(view(record)));
  GL_TRY(file.write(body));
  GL_TRY(file.sync());
  if (is_new) GL_TRY(sync_folder());
  segment_ = std::move(segment);
  return {};
}

std::vector<std::string> Spool::seal() {
  const std::scoped_lock lock{mutex_};
  segment_.clear();
  return segments_in(folder_);
}

Result<> Spool::remove(const std::string& segment) {
  const std::scoped_lock lock{mutex_};
  if (unlink(segment.c_str()) != 0) return fail_errno("remove", segment);
  return sync_folder();
}

Result<> Spool::sync_folder() const {
  if (fsync(descriptor_) != 0) return fail_errno("sync", folder_);
  return {};
}

std::vector<std::string> Spool::segments_in(const std::string& folder) {
  std::vector<std::string> paths;
  std::error_code error;
  for (std::filesystem::directory_iterator at{folder, error}, end; at != end; at.increment(error)) {
    if (at->path().extension() == kExtension) paths.push_back(at->path());
  }
  std::ranges::sort(paths);
  return paths;
}

}  // namespace gateline::realtime
