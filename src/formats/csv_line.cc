#include "formats/csv_line.h"

#include <algorithm>

#include "base/text.h"

namespace gateline::csv {
namespace {

std::size_t skip_padding(std::string_view text, std::size_t at, char delimiter) {
  while (at < text.size() && text[at] != delimiter && is_padding(text[at])) ++at;
  return at;
}

/// Reads a quoted cell from just after its opening quote; returns the position of the delimiter or the end.
std::size_t read_quoted(std::string_view record, std::size_t at, char delimiter, Cell& cell) {
  for (; at < record.size(); ++at) {
    if (record[at] == '"') {
      if (record.substr(at + 1).starts_with('"') &&
          // In "Hall "North"", the last two quotes are an inner one and the closing one.
          cell.quoting == Quoting::sound) {
        ++at;
      } else if (const auto next = skip_padding(record, at + 1, delimiter);
                 next == record.size() || record[next] == delimiter) {
        return next;
      } else {
        cell.quoting = Quoting::ambiguous;
      }
    }
    cell.text += record[at];
  }
  cell.quoting = Quoting::unclosed;
  return at;
}

bool has_odd_quotes(std::string_view text) { return std::ranges::count(text, '"') % 2 == 1; }

}  // namespace

std::vector<Cell> split_record(std::string_view record, char delimiter) {
  std::vector<Cell> cells;
  for (std::size_t at = 0; at <= record.size(); ++at) {
    Cell& cell = cells.emplace_back();
    const std::size_t start = skip_padding(record, at, delimiter);
    const std::size_t plain_end = std::min(record.find(delimiter, start), record.size());
    const std::string_view plain = trim(record.substr(start, plain_end - start));
    if (plain.starts_with('"')) {
      at = read_quoted(record, start + 1, delimiter, cell);
      // In "Hall" North, the quotes pair up before the delimiter, so the cell ends there.
      if (cell.quoting == Quoting::sound || at <= plain_end || has_odd_quotes(plain) || plain.starts_with("\"\"") ||
          record.substr(start + 1, plain_end - start - 1).find('"') == std::string_view::npos) {
        continue;
      }
      cell = {std::string{plain}, Quoting::ambiguous};
    } else {
      cell = {std::string{plain}, plain.contains('"') ? Quoting::stray : Quoting::sound};
    }
    at = plain_end;
  }
  return cells;
}

std::size_t record_length(std::string_view text, const Dialect& dialect) {
  const std::string_view first = text.substr(0, text.find('\n'));
  if (!has_odd_quotes(first) || split_record(first, dialect.delimiter).back().quoting != Quoting::unclosed) {
    return first.size();
  }
  const auto looks_whole = [&](std::string_view line) {
    return static_cast<std::size_t>(std::ranges::count(line, dialect.delimiter)) + 1 == dialect.columns;
  };
  for (std::size_t end = first.size(); end < text.size();) {
    const std::string_view line = text.substr(end + 1, text.find('\n', end + 1) - end - 1);
    end += line.size() + 1;
    if (end - first.size() >= kContinuationBytes) break;
    // Two lines that each have the header's width are two rows, whatever their quotes say.
    if (dialect.columns > 1 && looks_whole(first) && looks_whole(line)) break;
    if (!has_odd_quotes(line)) continue;
    const auto cells = split_record(text.substr(0, end), dialect.delimiter);
    const bool sound = std::ranges::all_of(cells, [](const Cell& cell) { return cell.quoting == Quoting::sound; });
    return sound && cells.size() == dialect.columns ? end : first.size();
  }
  return first.size();
}

}  // namespace gateline::csv
