#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

namespace gateline::gtfs {

/// The spans of time that are still open during a sweep through the day, in lanes by kind. A search for clashes can
/// then count or pass over a whole lane at once.
class Ongoing {
 public:
  struct Span {
    std::int32_t end;
    /// The caller's own number for it.
    std::int32_t item;
  };
  struct Lane {
    std::int32_t kind;
    std::vector<Span> spans;
  };

  /// The lanes with spans that end after `time`, which must not fall from one call to the next.
  std::span<const Lane> after(std::int32_t time) {
    for (std::size_t at = 0; at < used_;) {
      std::vector<Span>& spans = lanes_[at].spans;
      for (; !spans.empty() && spans.front().end <= time; spans.pop_back()) {
        std::ranges::pop_heap(spans, std::greater{}, &Span::end);
      }
      if (spans.empty()) {
        std::swap(lanes_[at], lanes_[--used_]);
      } else {
        ++at;
      }
    }
    return {lanes_.data(), used_};
  }

  void add(std::int32_t kind, Span span) {
    std::size_t at = 0;
    while (at < used_ && lanes_[at].kind != kind) ++at;
    if (at == lanes_.size()) lanes_.emplace_back();
    if (at == used_) lanes_[used_++].kind = kind;
    lanes_[at].spans.push_back(span);
    std::ranges::push_heap(lanes_[at].spans, std::greater{}, &Span::end);
  }

  void clear() {
    while (used_ > 0) lanes_[--used_].spans.clear();
  }

 private:
  /// Those past `used_` are empty, and kept for their memory.
  std::vector<Lane> lanes_;
  std::size_t used_ = 0;
};

}  // namespace gateline::gtfs
