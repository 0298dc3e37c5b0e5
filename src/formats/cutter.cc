#include "formats/cutter.h"

#include <algorithm>

#include "base/characters.h"
#include "base/limits.h"
#include "formats/csv_scan.h"
#include "formats/csv_simd.h"

namespace gateline {
namespace {

constexpr std::size_t kSampleBytes = 128 << 10;
constexpr std::size_t kUnfinished = std::string_view::npos;

/// The length of the JSON value at the start of a text. A damaged one ends where the next object plainly begins, and
/// a string ends with its line, so that it swallows as little as possible.
std::size_t element_length(std::string_view text) {
  std::string open;
  // The last character that is not padding, and the line that it is on.
  char last = 0;
  int last_line = 0, lines = 0, objects = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (open.empty() && at > 0 && (c == ',' || c == '\n' || c == ']' || c == '{')) return at;
    if (c == '"') {
      for (++at; at < text.size() && text[at] != '"' && text[at] != '\n'; ++at) {
        if (text[at] == '\\' && !text.substr(at + 1).starts_with('\n')) ++at;
      }
    } else if (c == '{' || c == '[') {
      const bool after_cut_line = lines == 1 && last_line == 0;
      if (c == '{' && open.ends_with('{') && (last != ':' || after_cut_line)) return at;
      objects += c == '{' ? 1 : 0;
      open += c;
    } else if ((c == '}' && objects > 0) || (c == ']' && open.ends_with('['))) {
      open.resize(open.rfind(c == '}' ? '{' : '['));
      objects -= c == '}' ? 1 : 0;
      if (open.empty()) return at + 1;
    }
    lines += c == '\n' ? 1 : 0;
    if (is_padding(c)) continue;
    last = c;
    last_line = lines;
  }
  return kUnfinished;
}

}  // namespace

Result<Cutter> Cutter::open(SourcePtr source) {
  Cutter cutter{std::move(source)};
  cutter.ended_ = GL_TRY(cutter.source_->read_onto(cutter.ahead_, kSampleBytes)) < kSampleBytes;
  const std::string_view start = view(cutter.ahead_);
  cutter.old_mac_ = std::ranges::count(start, '\r') > 0 && !start.contains('\n');
  if (cutter.old_mac_) std::ranges::replace(cutter.ahead_, '\r', '\n');
  cutter.offset_ = cutter.used_ = start.size() - without_bom(start).size();
  return cutter;
}

std::string_view Cutter::sample() const {
  const std::string_view text = view(ahead_).substr(used_);
  return ended_ ? text : text.substr(0, text.rfind('\n'));
}

void Cutter::begin(Framing framing, csv::Dialect dialect, std::size_t skip) {
  framing_ = framing;
  dialect_ = dialect;
  skip = std::min(skip, ahead_.size() - used_);
  line_ += std::ranges::count(view(ahead_).substr(used_, skip), '\n');
  used_ += skip;
  offset_ += skip;
}

Result<> Cutter::read(Buffer<char>& text, std::size_t bytes) {
  text.reserve(text.size() + bytes + 2 * simd::kOverread);
  const std::string_view waiting = view(ahead_).substr(used_, bytes);
  append(text, waiting);
  used_ += waiting.size();
  bytes -= waiting.size();
  if (ended_ || bytes == 0) return {};
  const std::size_t got = GL_TRY(source_->read_onto(text, bytes));
  ended_ = got < bytes;
  if (old_mac_) std::replace(text.end() - static_cast<std::ptrdiff_t>(got), text.end(), '\r', '\n');
  return {};
}

Result<bool> Cutter::next(Block& block, std::size_t bytes) {
  Rows& rows = block.rows;
  rows.clear();
  block.offset = offset_;
  block.first_line = line_;
  std::size_t taken = 0;
  while (taken == 0) {
    if (rows.text.size() > limits::kRowBytes + csv::kContinuationBytes) return csv::row_too_long(line_);
    GL_TRY(read(rows.text, std::max(bytes, rows.text.size())));
    if (rows.text.empty()) return false;
    const bool last = ended_ && used_ == ahead_.size();
    taken = framing_ == Framing::elements ? take_elements(rows, last) : take_lines(rows, last);
  }
  for (const Rows::Record& record : rows.records) {
    if (record.end - record.begin > limits::kRowBytes) return csv::row_too_long(record.line);
  }
  offset_ += taken;
  if (line_ > limits::kLines) return refuse("it has more than {} lines", grouped(limits::kLines));

  const std::string_view rest = view(rows.text).substr(taken);
  if (used_ == ahead_.size()) {
    ahead_.assign(rest.begin(), rest.end());
    used_ = 0;
  } else {
    used_ -= rest.size();
  }
  rows.text.resize(taken);
  if (framing_ != Framing::csv) rows.seal();
  return true;
}

std::size_t Cutter::take_lines(Rows& rows, bool last) {
  const std::string_view text = view(rows.text);
  simd::find_line_ends(text, ends_);
  if (last && !text.ends_with('\n')) ends_.push_back(text.size());
  std::uint32_t at = 0;
  for (std::size_t i = 0; i < ends_.size(); ++i, ++line_) {
    std::uint32_t end = ends_[i] & ~simd::kOddQuotes;
    if (framing_ == Framing::lines) {
      if (!trim(text.substr(at, end - at)).empty()) rows.records.push_back({0, at, end, line_, 0});
    } else if (end != ends_[i]) {
      if (!last && text.size() - end <= csv::kContinuationBytes) break;
      end = at + csv::record_length(text.substr(at), dialect_);
      for (; (ends_[i] & ~simd::kOddQuotes) < end; ++i) ++line_;
    }
    at = end + 1;
  }
  return std::min<std::size_t>(at, text.size());
}

std::size_t Cutter::take_elements(Rows& rows, bool last) {
  const std::string_view text = view(rows.text);
  std::uint32_t at = 0;
  while (at < text.size()) {
    const char c = text[at];
    if (c == (in_array_ ? ']' : '[') || c == ',' || is_padding(c)) {
      in_array_ ^= c == '[' || c == ']';
      line_ += c == '\n' ? 1 : 0;
      ++at;
      continue;
    }
    const std::size_t length = element_length(text.substr(at));
    if (length == kUnfinished && !last) break;
    const std::string_view element = trim(text.substr(at, length));
    const auto end = static_cast<std::uint32_t>(at + element.size());
    rows.records.push_back({0, at, end, line_, 0});
    line_ += std::ranges::count(element, '\n');
    at = end;
  }
  return at;
}

}  // namespace gateline
