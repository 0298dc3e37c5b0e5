#pragma once

#include <string>
#include <string_view>

/// CSV in which no text can become a formula when a spreadsheet opens it.
namespace gateline {

/// Appends a cell of text, quoted if need be, with an apostrophe wherever a formula could start.
void append_as_text(std::string& csv, std::string_view text);

/// Puts those apostrophes into CSV that another program writes, and that comes in pieces of any size. A negative number
/// stays a number.
class FormulaGuard {
 public:
  /// The cells that this piece completes.
  std::string take(std::string_view piece);
  /// A last cell that no line end followed.
  std::string finish();

 private:
  void flush(std::string& csv);

  std::string cell_;
  bool is_in_quotes_ = false;
};

}  // namespace gateline
