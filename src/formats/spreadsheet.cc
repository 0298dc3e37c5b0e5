#include "formats/spreadsheet.h"

#include <charconv>

namespace gateline {
namespace {

/// Takes a cell as CSV spells it. A spreadsheet may split at a semicolon or a tab too, whatever the quotes say, so a
/// formula can start after any.
void append_guarded(std::string& csv, std::string_view cell) {
  bool may_start = true;
  for (const char letter : cell) {
    if (may_start && (letter == '=' || letter == '+' || letter == '-' || letter == '@')) csv += '\'';
    may_start = letter == ';' || letter == '\t' || letter == '\r' || letter == '\n' ||
                (may_start && (letter == ' ' || letter == '"'));
    csv += letter;
  }
}

bool is_negative_number(std::string_view cell) {
  double value = 0;
  return cell.starts_with('-') && std::from_chars(cell.begin(), cell.end(), value).ptr == cell.end() &&
         !cell.ends_with(')');  // As in -nan(A1).
}

}  // namespace

void append_as_text(std::string& csv, std::string_view text) {
  if (text.find_first_of(",;\"\t\r\n") == std::string_view::npos) return append_guarded(csv, text);
  std::string quoted{'"'};
  for (const char letter : text) quoted.append(letter == '"' ? 2 : 1, letter);
  append_guarded(csv, quoted + '"');
}

std::string FormulaGuard::take(std::string_view piece) {
  std::string csv;
  for (const char letter : piece) {
    is_in_quotes_ ^= letter == '"';
    if (!is_in_quotes_ && (letter == ',' || letter == '\r' || letter == '\n')) {
      flush(csv);
      csv += letter;
    } else {
      cell_ += letter;
    }
  }
  return csv;
}

std::string FormulaGuard::finish() {
  std::string csv;
  flush(csv);
  return csv;
}

void FormulaGuard::flush(std::string& csv) {
  if (is_negative_number(cell_)) {
    csv += cell_;
  } else {
    append_guarded(csv, cell_);
  }
  cell_.clear();
}

}  // namespace gateline
