#include "formats/zip_writer.h"

#include <zip.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <deque>

#include "base/text.h"

namespace gateline {
namespace {

/// Hands libzip a member that is already deflated, which it then only copies.
struct MemberSource {
  const Spill& spill;
  Checksum checksum;
  std::deque<Spill::Place> unread;
  std::uint64_t packed_size = 0;
  Result<> outcome;

  zip_int64_t read(char* into, std::size_t room) {
    while (!unread.empty() && unread.front().size == 0) unread.pop_front();
    if (unread.empty()) return 0;
    Spill::Place& next = unread.front();
    const std::size_t size = std::min(room, next.size);
    outcome = spill.read({next.offset, size}, into);
    next = {next.offset + size, next.size - size};
    return outcome ? static_cast<zip_int64_t>(size) : -1;
  }

  zip_int64_t describe(zip_stat_t& stat) const {
    stat.valid |= ZIP_STAT_SIZE | ZIP_STAT_COMP_SIZE | ZIP_STAT_COMP_METHOD | ZIP_STAT_CRC;
    stat.size = checksum.size;
    stat.comp_size = packed_size;
    stat.comp_method = ZIP_CM_DEFLATE;
    stat.crc = checksum.crc;
    return sizeof stat;
  }

  static zip_int64_t serve(void* self, void* data, zip_uint64_t size, zip_source_cmd_t command) {
    MemberSource& source = *static_cast<MemberSource*>(self);
    if (command == ZIP_SOURCE_READ) return source.read(static_cast<char*>(data), size);
    if (command == ZIP_SOURCE_STAT) return source.describe(*static_cast<zip_stat_t*>(data));
    if (command == ZIP_SOURCE_SUPPORTS) return ZIP_SOURCE_SUPPORTS_READABLE;
    if (command != ZIP_SOURCE_ERROR) return 0;
    const zip_error_t error{ZIP_ER_READ, EIO, nullptr};
    return zip_error_to_data(&error, data, size);
  }
};

std::uint16_t dos_date(Date date) {
  const std::chrono::year_month_day day{std::chrono::sys_days{std::chrono::days{date.days}}};
  const unsigned years = std::clamp(static_cast<int>(day.year()) - 1980, 0, 127);
  return years << 9 | static_cast<unsigned>(day.month()) << 5 | static_cast<unsigned>(day.day());
}

}  // namespace

Result<> ZipMember::add(Spill& spill, const Deflated& stretch) {
  stretches.push_back(GL_TRY(spill.put(view(stretch.bytes))));
  checksum.extend(stretch.checksum);
  return {};
}

Result<> ZipMember::add(Spill& spill, std::string_view text) {
  Deflated stretch;
  stretch.add(text);
  return add(spill, stretch);
}

void ZipMember::add(const ZipMember& part) {
  stretches.append_range(part.stretches);
  checksum.extend(part.checksum);
}

Result<> write_zip(const std::string& path, std::span<const ZipMember> members, Spill& spill, Date date) {
  const Spill::Place end = GL_TRY(spill.put(kDeflateEnd));
  std::deque<MemberSource> sources;
  std::unique_ptr<zip_t, decltype(&zip_discard)> zip{zip_open(path.c_str(), ZIP_CREATE | ZIP_TRUNCATE, nullptr),
                                                     zip_discard};
  if (!zip) return fail_errno("create", path);
  const auto failure = [&] {
    return fail(Blame::outside, "cannot write {}: {}", printable(path), zip_strerror(zip.get()));
  };
  for (const ZipMember& member : members) {
    MemberSource& source = sources.emplace_back(spill, member.checksum);
    source.unread.append_range(member.stretches);
    source.unread.push_back(end);
    for (const Spill::Place place : source.unread) source.packed_size += place.size;
    zip_source_t* const handle = zip_source_function(zip.get(), MemberSource::serve, &source);
    const zip_int64_t index = zip_file_add(zip.get(), member.name.c_str(), handle, ZIP_FL_OVERWRITE);
    if (index < 0) zip_source_free(handle);
    if (index < 0 || zip_file_set_dostime(zip.get(), index, 0, dos_date(date), 0) != 0) return failure();
  }
  if (zip_close(zip.get()) != 0) {
    for (const MemberSource& source : sources) GL_TRY(source.outcome);
    return failure();
  }
  std::ignore = zip.release();
  return {};
}

}  // namespace gateline
