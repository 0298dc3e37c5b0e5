#include "formats/deflate.h"

#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#include <zlib.h>

#include "base/result.h"

namespace gateline {

void Checksum::extend(const Checksum& next) {
  crc = crc32_combine(crc, next.crc, static_cast<z_off_t>(next.size));
  size += next.size;
}

void Deflated::add(std::string_view text) {
  constexpr std::size_t kBlockBytes = 1 << 20;
  constexpr std::size_t kMostAdded = 1 << 10;
  struct Workspace {
    isal_zstream stream;
    std::array<std::uint8_t, ISAL_DEF_LVL1_DEFAULT> tables;
  };
  thread_local const auto workspace = std::make_unique_for_overwrite<Workspace>();
  isal_zstream& stream = workspace->stream;

  for (std::size_t at = 0; at < text.size(); at += kBlockBytes) {
    const std::string_view block = text.substr(at, kBlockBytes);
    isal_deflate_stateless_init(&stream);
    stream.level = 1;
    stream.level_buf = workspace->tables.data();
    stream.level_buf_size = workspace->tables.size();
    stream.flush = FULL_FLUSH;
    stream.next_in = reinterpret_cast<std::uint8_t*>(const_cast<char*>(block.begin()));
    stream.avail_in = block.size();
    stream.avail_out = block.size() + kMostAdded;
    stream.next_out = reinterpret_cast<std::uint8_t*>(extend(bytes, stream.avail_out));
    checksum.crc = crc32_gzip_refl(checksum.crc, stream.next_in, block.size());
    const int outcome = isal_deflate_stateless(&stream);
    GL_ASSERT(outcome == COMP_OK);
    bytes.resize(bytes.size() - stream.avail_out);
  }
  checksum.size += text.size();
}

std::string gzip_end(const Checksum& checksum) {
  const auto size = static_cast<std::uint32_t>(checksum.size);
  return std::string{kDeflateEnd}.append(bytes_of(checksum.crc)).append(bytes_of(size));
}

}  // namespace gateline
