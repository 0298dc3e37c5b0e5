#include <unicode/uchar.h>

#include "gtfs/rules/tables.h"

namespace gateline::gtfs {
namespace {

constexpr Rule kNotMixedCase =
    warning("mixed_case_recommended_field", Domain::format, "filename,fieldName,fieldValue,csvRowNumber",
            "A text that riders read is all in capitals or all in lower case.",
            "Write it as on a sign, as in Main Street. Scripts without case raise this too, and can ignore it.");

/// The kinds of letter, as bits.
enum Letter : std::uint8_t { kNoLetter = 0, kUpper = 1, kLower = 2, kCaseless = 4 };

/// Takes the first character off a text, and adds its length in UTF-16 units to `units`.
Letter take_letter(std::string_view& text, int& units) {
  if (const char byte = text.front(); static_cast<unsigned char>(byte) < 0x80) {
    text.remove_prefix(1);
    ++units;
    if (byte >= 'a' && byte <= 'z') return kLower;
    return byte >= 'A' && byte <= 'Z' ? kUpper : kNoLetter;
  }
  const std::int32_t character = next_character(text);
  units += character > 0xFFFF ? 2 : 1;
  if (u_isupper(character) != 0) return kUpper;
  if (u_islower(character) != 0) return kLower;
  return u_isalpha(character) != 0 ? kCaseless : kNoLetter;
}

/// True of a lone word in lower case, and of two or more words of which none mixes cases. Single letters are not
/// words. As in the canonical validator, anything before the first letter counts as one.
bool lacks_mixed_case(std::string_view text) {
  int pieces = 0, words = 0;
  unsigned last_word = kNoLetter;
  for (bool first = true; !text.empty(); first = false) {
    unsigned letters = kNoLetter;
    int length = 0;
    for (int units = 0; !text.empty(); length = units) {
      const Letter letter = take_letter(text, units);
      if (letter == kNoLetter) break;
      letters |= letter;
      if ((letters & kUpper) != 0 && (letters & kLower) != 0) return false;
    }
    if (length == 0 && !first) continue;
    ++pieces;
    if (length == 1) continue;
    ++words;
    last_word = letters;
  }
  return pieces == 1 ? last_word == kLower : words >= 2;
}

void check_column(const Batch& batch, int slot, Findings& out) {
  const Table& table = batch.table();
  std::string_view previous;
  bool lacking = false;
  for (std::uint32_t row = 0; row < batch.size(); ++row) {
    if (!batch.has(row, slot)) continue;
    const std::string_view text = batch.text(row, slot);
    if (text != previous) lacking = lacks_mixed_case(text);
    previous = text;
    if (!lacking) continue;
    out.add<kNotMixedCase>(Position{&batch, row, slot}, table.file, table.fields[slot].name, text, batch.line(row));
  }
}

void start(Context& context) {
  for (const Table* table : kTables) {
    const Loaded& loaded = context.feed[*table];
    for (int slot = 0; slot < std::ssize(table->fields); ++slot) {
      if (!table->fields[slot].is_rider_facing || loaded.status != Status::read) continue;
      context.before.emplace_back([&loaded, slot](Findings& out) { check_column(loaded.batch, slot, out); });
    }
  }
}

}  // namespace

Checks name_checks() { return {{{&kNotMixedCase}, {}, start}}; }

}  // namespace gateline::gtfs
