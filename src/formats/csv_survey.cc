#include "formats/csv_survey.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <string>

#include "base/limits.h"
#include "base/parallel.h"
#include "formats/csv_scan.h"
#include "formats/csv_simd.h"
#include "formats/rows.h"

namespace gateline::csv {
namespace {

class Surveyor {
 public:
  explicit Surveyor(const SurveyRequest& request)
      : request_(request), line_(request.first_line), block_line_(request.first_line) {}

  /// Takes the whole records at the front of `text`; returns their length.
  Result<std::size_t> take(std::string_view text, bool last) {
    simd::find_line_ends(text, ends_);
    if (last && !text.empty() && !text.ends_with('\n')) ends_.push_back(text.size());
    std::size_t at = 0;
    for (std::size_t i = 0; i < ends_.size(); ++i, ++line_) {
      std::size_t end = ends_[i] & ~simd::kOddQuotes;
      const std::uint32_t first_line = line_;
      if ((ends_[i] & simd::kOddQuotes) != 0) {
        if (!last && text.size() - end <= kContinuationBytes) break;
        end = at + record_length(text.substr(at), request_.dialect);
        for (; (ends_[i] & ~simd::kOddQuotes) < end; ++i) ++line_;
      }
      const std::string_view record{text.data() + at, end - at};
      if (record.size() > limits::kRowBytes) return row_too_long(first_line);
      if (!continues_run(record)) begin_record(record, offset_ + at, first_line);
      at = end + 1;
    }
    at = std::min(at, text.size());
    offset_ += at;
    if (text.size() - at > limits::kRowBytes + kContinuationBytes) return row_too_long(line_);
    if (offset_ - block_begin_ > limits::kHeldBytes) {
      return refuse("the rows of '{}' are larger than the limit of {} bytes", printable(key_, 60),
                    grouped(limits::kHeldBytes));
    }
    survey_.too_many_lines = line_ - 1 > limits::kLines;
    return at;
  }

  [[nodiscard]] bool gave_up() const { return survey_.too_many_lines; }

  Survey finish() && {
    if (!survey_.all_scattered) end_run(offset_);
    if (offset_ > block_begin_) cut(offset_, line_);
    if (survey_.all_scattered) {
      survey_.scattered_bytes = offset_;
      for (Survey::Block& block : survey_.blocks) block.has_strays = true;
    }
    return std::move(survey_);
  }

 private:
  [[nodiscard]] bool continues_run(std::string_view record) const {
    return !prefix_.empty() && same_id(record.substr(0, prefix_.size()), prefix_);
  }

  void begin_record(std::string_view record, std::uint64_t offset, std::uint32_t line) {
    const bool block_is_full = offset - block_begin_ >= request_.block_bytes;
    if (survey_.all_scattered || !request_.key_column) {
      if (block_is_full) cut(offset, line);
      return;
    }
    if (trim(record).empty() && !key_.empty() && offset - block_begin_ < limits::kHeldBytes / 64) return;
    const std::string_view key = key_of(record, *request_.key_column);
    if (!key.empty() && key == key_) return;
    end_run(offset);
    if (block_is_full) cut(offset, line);
    run_begin_ = offset;
    key_ = key;
    // By the end of the run, the place where it is looked up has come from memory.
    seen_.prefetch(tag_ = tag_of(key));
    if (offset > 8 * request_.block_bytes && survey_.scattered_bytes > offset) {
      survey_.all_scattered = true;
      prefix_.clear();
    }
  }

  void end_run(std::uint64_t offset) {
    if (key_.empty()) return;
    const std::size_t known = seen_.size();
    const auto block = static_cast<std::int32_t>(survey_.blocks.size());
    const std::int32_t first_block = seen_.insert(tag_, block);
    if (seen_.size() > known) return;
    survey_.scattered.insert(tag_, 0);
    survey_.scattered_bytes += 2 * (offset - run_begin_);  // The first run counts too.
    block_has_strays_ = true;
    if (first_block != block) survey_.blocks[first_block].has_strays = true;
  }

  /// Also notes the bytes up to the end of the key, which the rest of its run will most likely start with.
  std::string_view key_of(std::string_view record, std::size_t column) {
    prefix_.clear();
    for (std::size_t at = 0, index = 0;; ++index) {
      const std::size_t end = std::min(record.find(request_.dialect.delimiter, at), record.size());
      const std::string_view cell = trim(record.substr(at, end - at));
      const auto quotes = std::ranges::count(cell, '"');
      if (quotes != 0 && (quotes != 2 || !cell.starts_with('"') || !cell.ends_with('"'))) break;
      if (index == column) {
        const std::string_view key = trim(Rows::unquote(cell));
        if (end < record.size() && !key.empty()) prefix_ = record.substr(0, end + 1);
        return key;
      }
      if (end == record.size()) return {};
      at = end + 1;
    }
    cells_ = split_record(record, request_.dialect.delimiter);
    return column < cells_.size() ? trim(cells_[column].text) : std::string_view{};
  }

  void cut(std::uint64_t offset, std::uint32_t line) {
    survey_.blocks.push_back(
        {static_cast<std::uint32_t>(offset - block_begin_), block_line_, std::exchange(block_has_strays_, false)});
    block_begin_ = offset;
    block_line_ = line;
  }

  const SurveyRequest& request_;
  Survey survey_;
  /// The first block of each key.
  TagMap seen_;
  Buffer<std::uint32_t> ends_;
  std::vector<Cell> cells_;
  std::string key_, prefix_;
  std::uint64_t tag_ = 0, offset_ = 0, run_begin_ = 0, block_begin_ = 0;
  std::uint32_t line_, block_line_;
  bool block_has_strays_ = false;
};

}  // namespace

Result<Survey> survey(std::string_view start, Source& source, const SurveyRequest& request) {
  constexpr std::size_t kStep = 1 << 18;
  Surveyor surveyor{request};
  // Each piece is read in behind enough room for what the piece before left over, so that little is copied.
  constexpr std::size_t kRoom = limits::kRowBytes + kContinuationBytes + kStep;
  GL_ASSERT(start.size() <= kRoom);
  std::array<Buffer<char>, 3> pieces;
  std::string left_over{start};
  bool ended = false;
  std::atomic<bool> gave_up = false;
  const auto read = [&](std::size_t slot) -> Result<bool> {
    if (ended || gave_up) return false;
    pieces[slot].reserve(kRoom + kStep + simd::kOverread);
    pieces[slot].resize(kRoom);
    ended = GL_TRY(source.read_onto(pieces[slot], kStep)) < kStep;
    return true;
  };
  const auto take = [&](std::size_t slot) -> Result<> {
    Buffer<char>& piece = pieces[slot];
    request.observe(view(piece).substr(kRoom));
    std::ranges::copy(left_over, piece.data() + kRoom - left_over.size());
    const std::string_view text = view(piece).substr(kRoom - left_over.size());
    left_over = text.substr(GL_TRY(surveyor.take(text, piece.size() < kRoom + kStep)));
    gave_up = surveyor.gave_up();
    return {};
  };
  GL_TRY(Pipeline{pieces.size(), read, [](std::size_t) { return Result<>{}; }, take}.run());
  return std::move(surveyor).finish();
}

}  // namespace gateline::csv
