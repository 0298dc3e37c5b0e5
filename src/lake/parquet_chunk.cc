#include "lake/parquet_chunk.h"

#include <algorithm>

namespace gateline::lake {
namespace {

constexpr std::size_t kLeastToCompress = 128;
/// A page this large that shrinks by less than an eighth speaks for the next few.
constexpr std::size_t kLeastToJudge = 4096;
constexpr int kRestingPages = 15;

}  // namespace

void Chunk::add_page(PageEncoding encoding, std::size_t slots, std::size_t values, std::string_view body) {
  add_null_pages(encoding);
  values_ += values;
  nulls_ += slots - values;
  store(encoding, slots, body);
}

void Chunk::widen(Bounds more) {
  bounds_ = bounds_ ? Bounds{std::min(bounds_->min, more.min), std::max(bounds_->max, more.max)} : more;
}

void Chunk::seal() { add_null_pages(pages_.empty() ? PageEncoding::plain : pages_.back().encoding); }

void Chunk::clear() {
  plain_ = false;
  dictionary_.clear();
  pages_.clear();
  bytes_.clear();
  values_ = nulls_ = 0;
  bounds_.reset();
}

void Chunk::add_null_pages(PageEncoding encoding) {
  while (waiting_nulls_ > 0) {
    const std::size_t rows = std::min(waiting_nulls_, kPageRows);
    waiting_nulls_ -= rows;
    nulls_ += rows;
    Buffer<char> body;
    if (in_map_) put_levels(body, [&] { put_run(body, 0, rows, 1); });
    put_levels(body, [&] { put_run(body, 0, rows, in_map_ ? 2 : 1); });
    // Without values, a page still has its encoding's header.
    if (encoding == PageEncoding::dictionary) body.push_back(1);
    if (encoding == PageEncoding::delta) put_deltas(body, std::span<const std::int32_t>{});
    store(encoding, rows, view(body));
  }
}

void Chunk::store(PageEncoding encoding, std::size_t slots, std::string_view body) {
  const std::size_t start = bytes_.size();
  if (body.size() < kLeastToCompress) {
    put_stored(bytes_, body);
  } else if (resting_ > 0) {
    --resting_;
    put_stored(bytes_, body);
  } else {
    put_compressed(bytes_, body, plain_ ? Repeats::few : Repeats::many);
    if (body.size() >= kLeastToJudge && (bytes_.size() - start) * 8 > body.size() * 7) resting_ = kRestingPages;
  }
  pages_.push_back({encoding, slots, body.size(), bytes_.size() - start});
}

}  // namespace gateline::lake
