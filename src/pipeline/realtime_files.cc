#include "pipeline/realtime_files.h"

#include <re2/re2.h>

#include <algorithm>
#include <chrono>
#include <filesystem>

#include "base/characters.h"
#include "base/text.h"

namespace gateline::pipeline {
namespace {

namespace fs = std::filesystem;

/// What archivers and people keep beside snapshots, and downloads that have not ended.
constexpr auto kOtherFiles = std::to_array<std::string_view>(
    {".meta", ".json", ".txt", ".txtpb", ".md", ".log", ".csv", ".zip", ".parquet", ".tmp", ".part", ".db", ".ini"});
/// A header that runs back by more than this is not put down to a stale cache.
constexpr std::int64_t kMostStepBack = 600 * kMicrosPerSecond;

std::string without_digits(std::string path) {
  std::erase_if(path, is_digit);
  return path;
}

Result<> read_whole(const std::string& path, Buffer<char>& into) {
  const File file = GL_TRY(File::open(path));
  std::error_code error;
  const std::uint64_t size = fs::file_size(path, error);
  if (error) return fail(Blame::outside, "cannot read {}: {}", path, error.message());
  if (size > realtime::kMostSnapshotBytes)
    return refuse("{} is over {} MiB, which no snapshot is", path, realtime::kMostSnapshotBytes >> 20);
  into.resize(size);
  into.resize(GL_TRY(file.read_at(0, into)));
  return {};
}

/// Nothing too if the file cannot be read, which is reported in its turn.
std::optional<Instant> stated_time_in(const std::string& path) {
  std::array<char, 256> start{};
  const Result<File> file = File::open(path);
  const std::size_t size = file ? file->read_at(0, start).value_or(0) : 0;
  if (const auto time = realtime::stated_time_at_start({start.data(), size})) return time;
  realtime::Snapshot snapshot;
  if (!read_whole(path, snapshot.bytes)) return std::nullopt;
  snapshot.split();
  return snapshot.stated_time();
}

Instant modified(const std::string& path) {
  std::error_code error;
  const auto time = std::chrono::file_clock::to_sys(fs::last_write_time(path, error));
  const std::int64_t micros = std::chrono::floor<std::chrono::microseconds>(time.time_since_epoch()).count();
  return error ? Instant::now() : std::clamp(Instant{micros}, Instant{}, Instant::now());
}

}  // namespace

bool is_no_snapshot(const std::string& path) {
  return std::ranges::contains(kOtherFiles, ascii_lower(fs::path{path}.extension().string()));
}

std::optional<Instant> time_in(std::string_view text) {
  static const RE2 iso{
      R"((\d{4})-?(\d\d)-?(\d\d)[T _-]?([01]\d|2[0-3])[-:_]?([0-5]\d)[-:_]?([0-5]\d)(?:\.(\d{1,6})\d*)?)"
      R"((?:Z|([+-])([01]\d):(\d\d)|\+00[-_]?00))",
      RE2::Latin1};
  static const RE2 posix{R"((?:^|[^0-9A-Za-z])(1\d{9}|2[1-9]\d{8})(?:\.?(\d{3}))?(?:[^0-9A-Za-z]|$))", RE2::Latin1};
  const auto number = [](const std::string& digits) { return digits.empty() ? 0 : std::stoll(digits); };
  std::optional<Instant> found;
  std::array<std::string, 10> part;
  for (re2::StringPiece rest{text}; RE2::FindAndConsume(&rest, iso, &part[0], &part[1], &part[2], &part[3], &part[4],
                                                        &part[5], &part[6], &part[7], &part[8], &part[9]);) {
    const std::optional<Date> date = Date::from_compact(part[0] + part[1] + part[2]);
    const std::int64_t offset = (number(part[8]) * 60 + number(part[9])) * (part[7] == "-" ? -1 : 1);
    part[6].resize(6, '0');
    if (date)
      found = {(((date->days * 24LL + number(part[3])) * 60 + number(part[4]) - offset) * 60 + number(part[5])) *
                   kMicrosPerSecond +
               number(part[6])};
  }
  if (found) return found;
  for (re2::StringPiece rest{text}; RE2::FindAndConsume(&rest, posix, &part[0], &part[1]);)
    found = {number(part[0]) * kMicrosPerSecond + number(part[1]) * 1000};
  return found;
}

Result<SavedSnapshots> SavedSnapshots::find(lake::Store& lake, std::span<const std::string> inputs, bool use_mtime) {
  SavedSnapshots all{lake};
  for (const std::string& input : inputs) {
    std::error_code ignored;
    GL_TRY(fs::is_directory(input, ignored) ? all.add_folder(input, use_mtime) : all.add_file(input, use_mtime));
  }
  all.keep_series_in_order();
  std::ranges::stable_sort(all.saved_, {}, &Saved::at);
  return all;
}

Result<> SavedSnapshots::add_folder(const std::string& folder, bool use_mtime) {
  std::error_code error;
  for (fs::recursive_directory_iterator at{folder, error}, end; !error && at != end; at.increment(error)) {
    const std::string path = at->path();
    std::error_code ignored;
    if (const std::string name = at->path().filename(); name.starts_with('.') || name == "__MACOSX") {
      at.disable_recursion_pending();
    } else if (!at->is_regular_file(ignored)) {
      continue;
    } else if (is_no_snapshot(path)) {
      ++passed_over;
    } else {
      GL_TRY(add_file(path, use_mtime));
    }
  }
  if (error) return fail(Blame::outside, "cannot list {}: {}", folder, error.message());
  return {};
}

Result<> SavedSnapshots::add_file(const std::string& path, bool use_mtime) {
  if (path.ends_with(realtime::kPackExtension)) {
    GL_TRY(open_pack(path));
    for (std::size_t at = 0; const realtime::Packed& entry : pack_->index())
      saved_.push_back({path, entry.at, entry.is_fetch_time, at++});
    return {};
  }
  // A folder's name may be that of the hour, and so counts only if it is marked as the time of the fetch.
  const std::string name = '/' + path;
  const std::size_t start = std::min(name.rfind("/ts="), name.rfind('/'));
  const auto is_past = [](std::optional<Instant> time) {
    return time && realtime::PosixTime{time->seconds()}.is_plausible() &&
           time->micros <= Instant::now().micros + realtime::kHourMicros;
  };
  if (const std::optional<Instant> named = time_in(name.substr(start)); is_past(named) || use_mtime) {
    saved_.push_back({path, is_past(named) ? *named : modified(path), true});
  } else {
    const std::optional<Instant> stated = stated_time_in(path);
    saved_.push_back({path, is_past(stated) ? *stated : modified(path)});
  }
  return {};
}

/// Files whose names differ only in a number were saved in its order, even where a header says otherwise.
void SavedSnapshots::keep_series_in_order() {
  using Key = std::pair<std::string, std::size_t>;
  std::vector<Key> keys;
  for (const Saved& saved : saved_) keys.emplace_back(without_digits(saved.path), keys.size());
  const auto order = [&](const Key& key) {
    const std::string& path = saved_[key.second].path;
    return std::tuple{std::string_view{key.first}, path.size(), std::string_view{path}, key.second};
  };
  std::ranges::sort(keys, {}, order);
  std::vector<Saved> sorted;
  for (const Key* before = nullptr; const Key& key : keys) {
    Saved& saved = sorted.emplace_back(std::move(saved_[key.second]));
    if (before != nullptr && before->first == key.first && !saved.is_fetch_time && !saved.entry) {
      const Instant earlier = sorted[sorted.size() - 2].at;
      if (saved.at < earlier && earlier.micros - saved.at.micros <= kMostStepBack) saved.at = earlier;
    }
    before = &key;
  }
  saved_ = std::move(sorted);
}

Result<> SavedSnapshots::open_pack(const std::string& path) {
  if (pack_path_ == path) return {};
  pack_path_.clear();
  std::error_code ignored;
  const bool is_local = fs::exists(path, ignored);
  folder_ = is_local ? lake::disk_store(fs::absolute(path, ignored).parent_path()) : nullptr;
  pack_ = GL_TRY(
      realtime::PackReader::open(is_local ? *folder_ : *lake_, is_local ? fs::path{path}.filename().string() : path));
  pack_path_ = path;
  return {};
}

Result<> SavedSnapshots::read_bytes(const Saved& saved, Buffer<char>& into) {
  if (!saved.entry) return read_whole(saved.path, into);
  GL_TRY(open_pack(saved.path));
  if (*saved.entry >= pack_->index().size()) return fail(Blame::data, "{} has changed", saved.path);
  append(into, GL_TRY(pack_->read(pack_->index()[*saved.entry])));
  return {};
}

void SavedSnapshots::read(std::size_t index, Arrival& arrival) {
  const Saved& saved = saved_[index];
  std::error_code ignored;
  arrival.tick = {.started = saved.at, .ended = saved.at};
  arrival.source = saved.entry ? saved.path : fs::absolute(saved.path, ignored).string();
  arrival.is_fetch_time = saved.is_fetch_time;
  if (const Result<> bytes = read_bytes(saved, arrival.snapshot.bytes); !bytes) {
    arrival.tick.status = realtime::Tick::Status::failed;
    arrival.tick.error_class = bytes.error().past_limit ? "too_large" : "io_error";
    arrival.tick.error = bytes.error().message;
  }
}

}  // namespace gateline::pipeline
