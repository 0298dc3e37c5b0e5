#include "formats/csv_scan.h"

#include <algorithm>

#include "base/limits.h"
#include "formats/csv_simd.h"

namespace gateline::csv {
namespace {

class Scanner {
 public:
  Scanner(Rows& rows, const Dialect& dialect, std::span<const Extent> extents)
      : rows_(rows), dialect_(dialect), extents_(extents) {
    rows_.columns = dialect.columns;
    unterminated_ = !view(rows_.text).ends_with('\n');
    if (unterminated_) rows_.text.push_back('\n');
    end_ = rows_.text.size();
    rows_.seal();
  }

  Result<> run(std::size_t begin, std::uint32_t first_line) {
    at_ = begin;
    line_ = first_line;
    while (at_ < end_) {
      // A window keeps the positions in cache. It ends with a line.
      const std::size_t window = input().find('\n', std::min(end_ - 1, at_ + kWindow)) + 1;
      const std::size_t first = rows_.bounds.size();
      rows_.bounds.push_back(at_ - 1);
      const auto found = simd::find_separators(input().substr(0, window), at_, dialect_.delimiter, rows_.bounds);
      rows_.unusual_bytes |= found.unusual_bytes;
      if (!take_uniform_lines(first, found.newlines)) GL_TRY(take_lines(first, found.newlines));
      if (found.stop < window) GL_TRY(take_carefully(record_end()));
      if (rows_.size() + rows_.empty_lines.size() > limits::kHeldRows) {
        return refuse("more than {} rows would have to be held at once", grouped(limits::kHeldRows));
      }
    }
    for (std::size_t row = 0; row < extents_.size(); ++row) rows_.records[row].line = extents_[row].line;
    rows_.seal();
    return {};
  }

 private:
  static constexpr std::size_t kWindow = 1 << 15;

  [[nodiscard]] std::string_view input() const { return {rows_.text.data(), end_}; }

  [[nodiscard]] std::size_t record_end() const {
    return extents_.empty() ? at_ + record_length(input().substr(at_), dialect_) : extents_[rows_.size()].end;
  }

  /// Whether a line of the right width surely holds a value and is within the limit.
  [[nodiscard]] bool is_ordinary(std::uint32_t begin, std::uint32_t end) const {
    const char* line = rows_.text.data() + begin;
    const auto is_value = [&](char c) { return c != dialect_.delimiter && c != '"' && !is_padding(c); };
    return end - begin <= limits::kRowBytes && std::any_of(line, line + (end - begin), is_value);
  }

  /// The usual case: every line has the header's width, so the separators are the bounds as they stand.
  bool take_uniform_lines(std::size_t first, std::size_t lines) {
    const std::size_t width = dialect_.columns;
    if (first + lines * width >= rows_.bounds.size()) return false;
    Rows::Record* out = extend(rows_.records, lines);
    const std::uint32_t* bound = &rows_.bounds[first];
    for (std::uint32_t i = 0; i < lines; ++i, bound += width) {
      if (rows_.text[bound[width]] != '\n' || !is_ordinary(bound[0] + 1, bound[width])) {
        rows_.records.resize(rows_.size() - lines);
        return false;
      }
      out[i] = {static_cast<std::uint32_t>(first + i * width), bound[0] + 1, bound[width], line_ + i, 0};
    }
    at_ = *bound + 1;
    line_ += lines;
    return true;
  }

  Result<> take_lines(std::size_t first, std::size_t lines) {
    for (; lines > 0; --lines) {
      std::size_t last = first + 1;
      while (rows_.text[rows_.bounds[last]] != '\n') ++last;
      const std::uint32_t end = rows_.bounds[last];
      if (last - first == dialect_.columns && is_ordinary(at_, end)) {
        rows_.records.push_back({static_cast<std::uint32_t>(first), at_, end, line_++, 0});
        at_ = end + 1;
      } else {
        GL_TRY(take_carefully(end));
      }
      first = last;
    }
    return {};
  }

  Result<> take_carefully(std::uint32_t end) {
    const std::string_view bytes = input().substr(at_, end - at_);
    if (bytes.size() > limits::kRowBytes) return row_too_long(line_);
    Rows::Record record{0, at_, end, line_, 0};
    at_ = end + 1;
    line_ += 1 + std::ranges::count(bytes, '\n');
    if (trim(bytes).empty()) {
      // The canonical validator reports padding on a last line that has no newline, such as a Ctrl-Z.
      if (at_ == end_ && unterminated_ && !bytes.empty()) rows_.empty_lines.push_back(record.line);
      return {};
    }

    const std::vector<Cell> cells = split_record(bytes, dialect_.delimiter);
    Rows::Irregularity irregularity{static_cast<std::uint32_t>(cells.size()), true, {}};
    texts_.clear();
    bool empty = true;
    for (const Cell& cell : cells) {
      const bool blank = trim(cell.text).empty() && cell.quoting == Quoting::sound;
      empty &= blank;
      if (texts_.size() >= dialect_.columns) irregularity.surplus_is_blank &= blank;
      if (cell.quoting != Quoting::sound) irregularity.quoting.emplace_back(texts_.size(), cell.quoting);
      texts_.emplace_back(cell.text);
    }
    if (empty) {
      rows_.empty_lines.push_back(record.line);
      return {};
    }
    if (cells.size() != dialect_.columns || !irregularity.quoting.empty()) {
      rows_.irregularities.push_back(std::move(irregularity));
      record.irregularity = rows_.irregularities.size();
    }
    rows_.add(record, texts_);
    if (rows_.text.size() > 3 * limits::kHeldBytes) return refuse("it has too many malformed rows to hold");
    return {};
  }

  Rows& rows_;
  Dialect dialect_;
  std::span<const Extent> extents_;
  std::size_t end_;
  bool unterminated_;
  std::uint32_t at_ = 0;
  std::uint32_t line_ = 0;
  std::vector<std::string_view> texts_;
};

}  // namespace

Result<> scan(Rows& rows, const Dialect& dialect, std::size_t begin, std::uint32_t first_line) {
  return Scanner{rows, dialect, {}}.run(begin, first_line);
}

Result<> scan(Rows& rows, const Dialect& dialect, std::span<const Extent> extents) {
  return Scanner{rows, dialect, extents}.run(0, 1);
}

std::unexpected<Error> row_too_long(std::uint32_t line) {
  return refuse("line {} is longer than the limit of {} bytes", line, grouped(limits::kRowBytes));
}

}  // namespace gateline::csv
