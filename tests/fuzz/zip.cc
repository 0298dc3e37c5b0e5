// A zip, a gzip, zstd or pages file, or a bare Deflate stream.
#include <zip.h>
#include <zlib.h>

#include <unordered_set>

#include "base/file.h"
#include "formats/archive.h"
#include "formats/inflate.h"
#include "formats/memory_source.h"
#include "harness.h"

namespace gateline::fuzz {
namespace {

using Text = std::optional<std::string>;
constexpr std::size_t kMostBytes = 1 << 17;

/// Nothing if it is damaged, or too long to be worth the time.
Text drain(const Result<SourcePtr>& source, std::size_t step) {
  for (Buffer<char> text; text.size() < kMostBytes;) {
    const Result<std::size_t> got = source ? (*source)->read_onto(text, step) : std::unexpected(source.error());
    GL_ASSERT(got || got.error().blame == Blame::data);
    if (!got) break;
    if (*got < step) return text.size() < kMostBytes ? Text{view(text)} : Text{};
  }
  return std::nullopt;
}

Text drain_twice(const Opener& open, std::size_t step) {
  Text text = drain(open(), 1 << 12);
  GL_ASSERT(drain(open(), std::max(step, text ? text->size() / 64 : 512)) == text);
  return text;
}

Text by_zlib(std::string_view packed) {
  std::string text(kMostBytes - 1, '\0');
  z_stream stream{.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(&packed.front())),
                  .avail_in = static_cast<uInt>(packed.size()),
                  .next_out = reinterpret_cast<Bytef*>(text.data()),
                  .avail_out = static_cast<uInt>(text.size())};
  GL_ASSERT(inflateInit2(&stream, -MAX_WBITS) == Z_OK);
  const bool is_whole = ::inflate(&stream, Z_FINISH) == Z_STREAM_END;
  text.resize(stream.total_out);
  inflateEnd(&stream);
  return is_whole ? Text{text} : Text{};
}

/// Deflate64 reads a sound Deflate stream alike, unless that has a match of this length.
bool may_have_longest_match(std::string_view text) {
  constexpr std::size_t kLongest = 258;
  std::unordered_set<std::string_view> seen;
  for (std::size_t at = 0; at + kLongest <= text.size(); ++at) {
    if (!seen.insert(text.substr(at, kLongest)).second) return true;
  }
  return false;
}

void check_stream(std::string_view packed) {
  const auto by = [&](SourcePtr (*unpacker)(SourcePtr)) {
    return drain_twice([&] { return unpacker(std::make_unique<MemorySource>(packed)); }, block_size(packed));
  };
  const Text narrow = by(inflate), wide = by(inflate64), expected = by_zlib(packed);
  GL_ASSERT(!expected || (narrow == expected && (wide == expected || may_have_longest_match(*expected))));
}

void check_entries(const std::string& path, std::size_t step) {
  const auto archive = Archive::open(path);
  if (!archive) return GL_ASSERT(archive.error().blame == Blame::data);
  const std::unique_ptr<zip_t, decltype(&zip_discard)> zip{zip_open(path.c_str(), ZIP_RDONLY, nullptr), zip_discard};
  for (const Archive::Entry& entry : (*archive)->entries()) {
    const Text text = drain_twice([&] { return (*archive)->read(entry); }, step);
    if (!text) continue;
    zip_stat_t stated;
    GL_ASSERT(zip_stat_index(zip.get(), entry.index, 0, &stated) == 0 && text->size() == stated.size);
    GL_ASSERT(crc32(0, reinterpret_cast<const Bytef*>(text->data()), text->size()) == stated.crc);
  }
}

}  // namespace

void mutate(std::string& input, std::size_t room) { mutate_bytes(input, room); }

void check(std::string_view input) {
  if (input.empty()) return;
  if (!input.starts_with("PK")) check_stream(input);
  if (!input.starts_with("PK") && !std::string_view{"\x1F\x28PG"}.contains(input[0])) return;
  const std::string path = empty_folder("input") + "input";
  must(write_file(path, input));
  check_entries(path, block_size(input));
  const auto members = unpack([&] { return open_file_source(path); }, is_one_in(2, input) ? path : "", {});
  if (!members) return GL_ASSERT(members.error().blame == Blame::data);
  for (const Member& member : *members) drain_twice(member.open, block_size(input));
  if (!is_one_in(16, input)) return;

  static const records::Contract telemetry = must(records::load_contract({"telemetry"}));
  account_for_records(telemetry, *members, 1 << 12);
  account_for_feed(path, 1 << 12);
}

}  // namespace gateline::fuzz
