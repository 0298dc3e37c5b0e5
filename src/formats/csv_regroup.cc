#include "formats/csv_regroup.h"

#include <algorithm>
#include <cstring>
#include <numeric>

#include "base/id_map.h"
#include "base/limits.h"

namespace gateline::csv {
namespace {

constexpr std::size_t kAllBuffers = 32 << 20;
constexpr std::size_t kMostParts = 4096;

/// Stands before each row in a part.
struct Prefix {
  std::uint32_t size, line;
};

void order_by_key(Rows& rows, std::size_t key_column) {
  IdMap keys;
  std::vector<std::uint32_t> first_rows, starts{0};
  Buffer<std::uint32_t> groups(rows.size());
  const auto key_of = [&](std::int32_t group) { return rows.cell(first_rows[group], key_column); };
  for (std::size_t row = 0; row < rows.size(); ++row) {
    groups[row] = keys.insert(rows.cell(row, key_column), static_cast<std::int32_t>(first_rows.size()), key_of);
    if (groups[row] == first_rows.size()) {
      first_rows.push_back(row);
      starts.push_back(0);
    }
    ++starts[groups[row] + 1];
  }
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  Buffer<Rows::Record> ordered(rows.size());
  for (std::size_t row = 0; row < rows.size(); ++row) ordered[starts[groups[row]]++] = rows.records[row];
  rows.records.swap(ordered);
}

}  // namespace

Regrouper::Regrouper(std::uint64_t expected_bytes, std::size_t block_bytes)
    : parts_(std::min<std::uint64_t>(expected_bytes / block_bytes + 1, kMostParts)),
      buffer_bytes_(std::min(kAllBuffers / parts_.size(), block_bytes)) {}

std::uint32_t Regrouper::part_of(std::string_view key) const { return (mix(tag_of(key)) >> 32) * parts_.size() >> 32; }

Result<> Regrouper::add(std::string_view block, std::span<const Stray> strays) {
  for (const Stray& stray : strays) {
    Part& part = parts_[stray.part];
    const Prefix prefix{stray.end - stray.begin, stray.line};
    const std::size_t size = sizeof prefix + prefix.size;
    if (part.pending.size() + size > buffer_bytes_) {
      if (!file_) file_ = GL_TRY(File::temporary());
      GL_TRY(file_->write(view(part.pending)));
      part.chunks.push_back({file_size_, part.pending.size()});
      file_size_ += part.pending.size();
      part.pending.clear();
    }
    part.pending.reserve(buffer_bytes_);
    char* out = extend(part.pending, size);
    std::memcpy(out, &prefix, sizeof prefix);
    std::memcpy(out + sizeof prefix, &block[stray.begin], prefix.size);
    part.bytes += size;
  }
  return {};
}

Result<> Regrouper::read(std::size_t part, const Dialect& dialect, std::size_t key_column, Rows& rows) const {
  const Part& stored = parts_[part];
  if (stored.bytes > limits::kHeldBytes) {
    return refuse("the rows of one ID are larger than the limit of {} bytes", grouped(limits::kHeldBytes));
  }
  rows.clear();
  Buffer<char>& text = rows.text;
  for (const Chunk& chunk : stored.chunks) {
    GL_ASSERT(file_.has_value());
    if (GL_TRY(file_->read_at(chunk.offset, {extend(text, chunk.size), chunk.size})) != chunk.size) {
      return fail(Blame::outside, "a temporary file lost some of its data");
    }
  }
  append(text, view(stored.pending));

  // Closes the gaps that the prefixes leave.
  std::vector<Extent> extents;
  std::size_t end = 0;
  for (std::size_t at = 0; at < text.size();) {
    const auto prefix = load<Prefix>(&text[at]);
    std::memmove(&text[end], &text[at + sizeof prefix], prefix.size);
    at += sizeof prefix + prefix.size;
    end += prefix.size;
    extents.push_back({static_cast<std::uint32_t>(end), prefix.line});
    text[end++] = '\n';
  }
  text.resize(end);
  GL_TRY(scan(rows, dialect, extents));
  order_by_key(rows, key_column);
  return {};
}

}  // namespace gateline::csv
