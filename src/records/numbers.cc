#include "records/numbers.h"

#include <algorithm>
#include <charconv>

#include "base/decimal.h"
#include "base/text.h"
#include "table/scalars.h"

namespace gateline::records {
namespace {

constexpr Flaw kNotNumber{&kTypeError, "is not a number"};
constexpr Flaw kNotWhole{&kTypeError, "is not a whole number"};
constexpr Flaw kNotCents{&kTypeError, "is not a whole number, which `implied_decimals` says it is"};
constexpr Flaw kTooPrecise{&kTypeError, "has more decimals than the field's `decimals` holds, and is not rounded"};
constexpr Flaw kTooLarge{&kTypeError, "has more digits than its column holds"};
constexpr Flaw kTwoReadings{
    &kTypeError, "could have a decimal mark or a thousands separator; the contract's `decimalChar` settles it"};

constexpr std::string_view kDigits = "0123456789";
constexpr std::size_t kNowhere = std::string_view::npos;
constexpr auto kPowers = [] {
  std::array<std::int64_t, 19> powers{1};
  for (std::size_t at = 1; at < powers.size(); ++at) powers[at] = powers[at - 1] * 10;
  return powers;
}();

/// As 1,234 and 12.345 are, which could be read in two ways.
bool is_doubtful(std::string_view number) {
  if (number.size() < 5 || number.size() > 7 || number[0] == '0') return false;
  const std::size_t mark = number.size() - 4;
  return (number[mark] == '.' || number[mark] == ',') && number.find_first_not_of(kDigits) == mark &&
         number.find_last_not_of(kDigits) == mark;
}

/// The decimal mark that a number which is not doubtful shows by itself, or 0.
char mark_of(std::string_view number) {
  const std::size_t last = number.find_last_of(".,");
  if (last == kNowhere) return 0;
  if (number.find(number[last]) == last) return number[last];
  return number[last] == '.' ? ',' : '.';
}

bool strip(std::string_view& text, std::initializer_list<std::string_view> affixes) {
  for (const std::string_view affix : affixes) {
    if (!text.starts_with(affix) && !text.ends_with(affix)) continue;
    text = trim(text.starts_with(affix) ? text.substr(affix.size()) : text.substr(0, text.size() - affix.size()));
    return true;
  }
  return false;
}

/// Takes off the sign and the currency; returns whether it was negative.
bool undress(std::string_view& text, bool is_money, bool is_bare) {
  bool negative = is_money && text.starts_with('(') && text.ends_with(')');
  if (negative) text = trim(text.substr(1, text.size() - 2));
  const auto sign = [&] { negative = negative || strip(text, {"-", "−"}); };
  sign();
  if (text.starts_with('+')) text.remove_prefix(1);
  if (is_money && strip(text, {"$", "€", "£", "¥"})) strip(text, {"\u00A0"});
  if (!is_bare) {
    text = text.substr(0, text.find_last_of(kDigits) + 1);
    text.remove_prefix(std::min(text.find_first_of("0123456789-.,"), text.size()));
  }
  sign();
  return negative;
}

/// Appends the digits of a whole part, whose groups must be of three (or of two, as in India, but for the last).
bool ungroup(std::string_view whole, std::string_view separator, std::string& digits) {
  for (bool first = true;; first = false) {
    const std::size_t size = std::min(whole.find_first_not_of(kDigits), whole.size());
    digits += whole.substr(0, size);
    if (size == whole.size()) return first || size == 3;
    if (size > 3 || size < (first ? 1 : 2) || (first && whole[0] == '0')) return false;
    whole.remove_prefix(size);
    const auto separators = std::to_array<std::string_view>({separator, " ", "\u00A0", "\u202F", "'", "’"});
    const auto* found =
        std::ranges::find_if(separators, [&](std::string_view each) { return whole.starts_with(each); });
    if (found == separators.end()) return false;
    whole.remove_prefix(found->size());
  }
}

/// Writes a number again with a point and nothing else.
const Flaw* respell(const Field& field, Notation notation, std::string_view text, std::string& plain) {
  if (undress(text, field.type == FieldType::decimal, field.bare_number)) plain = "-";
  std::string mark = field.decimal_char;
  if (mark.empty() && !field.group_char.empty()) mark = field.group_char == "." ? "," : ".";
  if (mark.empty() && is_doubtful(text)) {
    const bool point = text.contains('.');
    const Notation::Meaning meaning = point ? notation.point : notation.comma;
    if (meaning == Notation::unknown) return &kTwoReadings;
    mark = point == (meaning == Notation::decimals) ? "." : ",";
  }
  if (mark.empty()) mark = mark_of(text) == ',' ? "," : ".";

  const std::size_t end = std::min({text.find(mark), text.find_first_of("eE"), text.size()});
  const std::string separator = !field.group_char.empty() ? field.group_char : mark == "." ? "," : ".";
  if (!ungroup(text.substr(0, end), separator, plain)) return &kNotNumber;
  text.remove_prefix(end);
  if (text.starts_with(mark)) {
    plain += '.';
    text.remove_prefix(mark.size());
  }
  plain += text;
  return plain.empty() ? &kNotNumber : nullptr;
}

/// The short cut for digits with at most one point, as nearly all amounts are.
bool read_simple_units(std::string_view text, int scale, std::int64_t& units) {
  if (std::ssize(text) + scale > 18) return false;
  int decimals = -1;
  units = 0;
  for (const char c : text) {
    if (c == '.' && decimals < 0 && text.size() > 1) {
      decimals = 0;
    } else if (c < '0' || c > '9') {
      return false;
    } else {
      units = units * 10 + (c - '0');
      decimals += decimals >= 0 ? 1 : 0;
    }
  }
  if (decimals > scale) return false;
  units *= kPowers[scale - std::max(decimals, 0)];
  return true;
}

const Flaw* read_plain(const Field& field, std::string_view text, Scalar& value) {
  if (field.type == FieldType::number) {
    if (!parse_real(text, value.real)) return &kNotNumber;
    value.real += 0.0;  // So that -0 is the same content as 0.
    return nullptr;
  }
  const int scale = field.implied_decimals == 0 ? field.decimals : 0;
  if (!read_simple_units(text, scale, value.integer)) {
    if (field.type == FieldType::integer) {
      // All 19 digits, which an amount does not have.
      const auto [end, error] = std::from_chars(text.begin(), text.end(), value.integer);
      const std::string_view rest{end, text.end()};
      if (error == std::errc{} && (rest.empty() || (rest[0] == '.' && rest.find_first_not_of('0', 1) == kNowhere)))
        return nullptr;
    }
    const auto exact = parse_decimal(text, scale);
    if (!exact && exact.error() == DecimalError::not_a_number) return &kNotNumber;
    if (!exact && exact.error() == DecimalError::too_large) return &kTooLarge;
    if (!exact && field.type == FieldType::integer) return &kNotWhole;
    if (!exact) return field.implied_decimals == 0 ? &kTooPrecise : &kNotCents;
    value.integer = exact->units;
  }
  if (field.implied_decimals == 0) return nullptr;
  const int shift = field.decimals - field.implied_decimals;
  if (std::abs(value.integer) >= kPowers[18 - shift]) return &kTooLarge;
  value.integer *= kPowers[shift];
  return nullptr;
}

}  // namespace

void Marks::learn(std::string_view number) {
  undress(number, true, true);
  if (is_doubtful(number) || number.find_first_not_of("0123456789.,") != kNowhere) return;
  const char mark = mark_of(number);
  point |= mark == '.';
  comma |= mark == ',';
}

Notation Notation::of(const Field& field, Marks column, Marks file, char delimiter) {
  if (column.point && column.comma) return {unknown, unknown};
  if (column.point) return {decimals, thousands};
  if (column.comma) return {thousands, decimals};
  if (file.point && !file.comma) return {decimals, field.type == FieldType::number ? unknown : thousands};
  if (file.comma && !file.point) {
    return field.type == FieldType::integer ? Notation{thousands, decimals} : Notation{unknown, decimals};
  }
  // Semicolons are what a spreadsheet writes where the comma is the decimal mark.
  return {file.comma || (delimiter == ';' && field.type != FieldType::number) ? unknown : decimals, unknown};
}

const Flaw* read_number(const Field& field, Notation notation, std::string_view text, bool is_plain, Scalar& value) {
  if (is_plain) return read_plain(field, text, value);
  const bool declared = !field.decimal_char.empty() || !field.group_char.empty();
  const bool point_is_decimal =
      declared ? field.decimal_char == "." || (field.decimal_char.empty() && field.group_char != ".")
               : notation.point == Notation::decimals;
  if (point_is_decimal && read_plain(field, text, value) == nullptr) return nullptr;
  std::string plain;
  const Flaw* flaw = respell(field, notation, text, plain);
  plain.reserve(plain.size() + kNumberOverread);
  return flaw != nullptr ? flaw : read_plain(field, plain, value);
}

}  // namespace gateline::records
