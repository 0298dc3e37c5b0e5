#include "realtime/snapshot.h"

#include <algorithm>

#include "base/characters.h"
#include "base/text.h"
#include "formats/inflate.h"
#include "formats/memory_source.h"
#include "realtime/wire.h"

namespace gateline::realtime {
namespace {

Result<> unpack(std::string_view packed, Buffer<char>& into) {
  const SourcePtr source = gunzip(std::make_unique<MemorySource>(packed));
  while (GL_TRY(source->read_onto(into, 1 << 18)) > 0) {
    if (into.size() > kMostSnapshotBytes)
      return refuse("it unpacks to more than the limit of {} MiB", kMostSnapshotBytes >> 20);
  }
  return {};
}

/// What bytes that are not protobuf seem to be, or empty if there is no telling. They are never quoted, since an
/// error page may repeat the key that it was asked with.
std::string_view look_of(std::string_view bytes) {
  bytes = without_bom(bytes);
  const std::string start = ascii_lower(trim(bytes.substr(0, 512)));
  if (bytes.starts_with("PK\3\4")) return "a zip file, such as a GTFS timetable";
  if (bytes.starts_with("\x28\xB5\x2F\xFD")) return "a zstd file";
  if (bytes.starts_with("\xFF\xFE")) return "UTF-16 text, as a shell's > writes";
  if (std::ranges::any_of(start, [](char c) { return is_padding(c) && !std::string_view{" \t\r\n"}.contains(c); }))
    return bytes.contains("\xEF\xBF\xBD") ? "protobuf that was damaged by being handled as text" : "";
  if (start.starts_with('<'))
    return start.contains("<html") || start.contains("<!doctype html") ? "an HTML page" : "XML";
  if (start.starts_with('{') || start.starts_with('[')) return "JSON";
  if (start.starts_with("header") && start.contains('{')) return "protobuf's text format";
  return "plain text";
}

std::optional<Instant> time_of(const FeedHeader& header) {
  return header.timestamp && header.timestamp->is_plausible() ? std::optional{header.timestamp->instant()}
                                                              : std::nullopt;
}

}  // namespace

void Snapshot::split() {
  fault.clear();
  header = {};
  header_oddities.clear();
  entities.clear();
  unpacked_.clear();
  texts_.clear();
  if (!view(bytes).starts_with("\x1F\x8B")) {
    split(view(bytes));
  } else if (const Result<> unpacked = unpack(view(bytes), unpacked_)) {
    split(view(unpacked_));
  } else {
    fault = formatted("The snapshot is gzip that cannot be read: {}.", unpacked.error().message);
  }
  if (fault.empty()) return;
  header = {};
  entities.clear();
}

void Snapshot::split(std::string_view message) {
  bool is_broken = false, has_header = false, is_header_broken = false;
  std::uint32_t tag = 0;
  for (Wire in{message, is_broken}; in.more() && entities.size() <= kMostEntities;) {
    tag = in.tag();
    if (tag == bytes_at(2)) {
      entities.push_back(in.bytes());
    } else if (tag == bytes_at(1)) {
      header_bytes = in.bytes();
      Decoded decoded = decode_header(header_bytes, header, texts_);
      has_header = true;
      is_header_broken |= decoded.is_broken;
      header_oddities = std::move(decoded.oddities);
    } else {
      in.skip(tag);
    }
  }
  // A field has one value however often it is sent, and the ledger has the header's bytes for each bad one.
  std::ranges::stable_sort(header_oddities, {}, &Oddity::field);
  header_oddities.erase(std::ranges::unique(header_oddities, {}, &Oddity::field).begin(), header_oddities.end());
  const bool has_version = !is_header_broken && header.gtfs_realtime_version;
  if (entities.size() > kMostEntities) {
    fault = formatted("The snapshot has more than {} entities.", grouped(kMostEntities));
  } else if (has_version && !is_broken) {
    return;
  } else if (message.empty()) {
    fault = "The snapshot is empty: it has no bytes, and so no header.";
  } else if (const std::string_view look = look_of(message); !look.empty()) {
    fault = formatted("The snapshot is not binary protobuf: it seems to be {}.", look);
  } else if (has_version && tag == bytes_at(2)) {
    fault = formatted("The snapshot seems to be cut short: it ends inside entity {}, after {}.", entities.size(),
                      counted(message.size(), "byte"));
  } else if (has_version) {
    fault = formatted("The snapshot is damaged: after entity {} it has bytes that are not protobuf.", entities.size());
  } else if (is_broken || is_header_broken) {
    fault =
        "The snapshot is not a GTFS-Realtime message: it seems to be other binary data, or cut short in its header.";
  } else if (!has_header || !header.timestamp) {
    fault = "The snapshot is protobuf without a GTFS-Realtime header.";
  }
}

std::optional<Instant> Snapshot::stated_time() const { return time_of(header); }

std::optional<Instant> stated_time_at_start(std::string_view start) {
  bool is_broken = false;
  Wire in{start, is_broken};
  if (in.tag() != bytes_at(1)) return std::nullopt;
  FeedHeader header;
  Texts texts;
  return decode_header(in.bytes(), header, texts).is_broken ? std::nullopt : time_of(header);
}

}  // namespace gateline::realtime
