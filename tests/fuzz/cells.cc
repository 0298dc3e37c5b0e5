// One cell, which is read as every type and compared with what other libraries make of it.
#include <re2/re2.h>
#include <simdjson.h>

#include <ctime>
#include <nlohmann/json.hpp>

#include "base/decimal.h"
#include "formats/csv_scan.h"
#include "harness.h"
#include "table/parse.h"
#include "table/scalars.h"

namespace gateline::fuzz {
namespace {

/// Has room behind the text for those who read past it, filled so as to mislead them.
class Padded {
 public:
  Padded(std::string_view text, std::size_t room) : size_(text.size()), bytes_(text.size() + room, '7') {
    text.copy(bytes_.data(), size_);
  }
  [[nodiscard]] std::string_view text() const { return {bytes_.data(), size_}; }

 private:
  std::size_t size_;
  std::vector<char> bytes_;
};

const RE2 kNumber{R"([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)"};

/// The digits before any exponent, without the zeros at either end.
std::string significant(std::string_view text) {
  std::string digits;
  std::ranges::copy_if(text.substr(0, text.find_first_of("eE")), std::back_inserter(digits),
                       [](char c) { return c >= '0' && c <= '9'; });
  digits.erase(digits.find_last_not_of('0') + 1);
  return digits.erase(0, digits.find_first_not_of('0'));
}

void check_numbers(const std::string& text) {
  static const RE2 kInteger{R"([-+]?\d+)"};
  const Padded cell{text, 8};
  const bool is_number = RE2::FullMatch(text, kNumber);
  errno = 0;
  const double expected = std::strtod(text.c_str(), nullptr);
  const bool is_extreme = errno == ERANGE;

  double real = 0;
  GL_ASSERT(parse_real(cell.text(), real) ? is_number && real == expected && std::isfinite(real)
                                          : !is_number || is_extreme);
  std::int32_t integer = 0;
  const bool fits = RE2::FullMatch(text, kInteger) && expected >= INT32_MIN && expected <= INT32_MAX;
  GL_ASSERT(parse_integer(cell.text(), integer) ? fits && integer == expected : !fits);
  for (const int scale : {0, 6, 18}) {
    const auto amount = parse_decimal(cell.text(), scale);
    if (!amount) continue;
    GL_ASSERT(is_number && significant(text) == significant(std::to_string(amount->units)));
    GL_ASSERT(std::strtod(formatted("{}e-{}", amount->units, scale).c_str(), nullptr) == expected);
  }
}

void check_times(const std::string& text) {
  static const RE2 kClock{R"((\d{1,3}):([0-5]\d):([0-5]\d))"}, kCompact{R"((\d{4})(\d\d)(\d\d))"};
  int hours = 0, minutes = 0, seconds = 0;
  const bool is_clock = RE2::FullMatch(text, kClock, &hours, &minutes, &seconds);
  std::int32_t found = 0;
  GL_ASSERT(parse_service_time(Padded{text, 8}.text(), found) == is_clock);
  GL_ASSERT(!is_clock || found == hours * 3600 + minutes * 60 + seconds);

  int year = 0, month = 0, day = 0;
  const bool is_compact = RE2::FullMatch(text, kCompact, &year, &month, &day);
  std::tm parts{.tm_mday = day, .tm_mon = month - 1, .tm_year = year - 1900};
  const std::int64_t days = timegm(&parts) / kSecondsPerDay;
  const bool is_date = is_compact && parts.tm_mday == day && parts.tm_mon == month - 1;
  const std::optional<Date> date = Date::from_compact(text);
  GL_ASSERT(date ? is_date && date->days == days : !is_date);
}

void check_json(const std::string& text) {
  if (!text.starts_with('{')) return;
  static json::Reader reader;
  static const RE2 kDisputed{
      R"((?s).*(NaN|Infinity|\\u[dD]|\d[eE]|\d{300}|([\[{].*){60}|[\x00-\x08\x0B\x0C\x0E-\x1F]).*)", RE2::Latin1};
  const Padded record{text, 64};
  std::vector<json::Member> members;
  reader.forget();
  const bool is_read = reader.read(record.text(), members);
  const auto expected = nlohmann::json::parse(text, nullptr, false);
  GL_ASSERT(is_read == expected.is_object() || RE2::FullMatch(text, kDisputed));
  if (!is_read || expected.size() != members.size() || !expected.is_object()) return;
  for (const json::Member& member : members) {
    const nlohmann::json& value = expected.at(member.name);
    GL_ASSERT(value ==
              (member.kind == json::Kind::string ? nlohmann::json(member.text) : nlohmann::json::parse(member.text)));
  }
}

/// A field of each kind, and for numbers of each sign.
std::vector<Field> every_field() {
  std::vector<Field> fields;
  for (int kind = 0; kind <= std::to_underlying(Kind::money); ++kind) fields.push_back({"", static_cast<Kind>(kind)});
  for (const Sign sign : {Sign::non_negative, Sign::positive, Sign::non_zero}) {
    for (const Kind kind : {Kind::integer, Kind::real}) fields.push_back(Field{"", kind}.is(sign));
  }
  return fields;
}

/// The vector code's short cuts give what the parsers of one cell do.
void check_value(const Batch& batch, std::uint32_t row, std::size_t slot, std::string_view text) {
  const Field& field = batch.table().fields[slot];
  const bool is_whole = field.kind == Kind::integer || field.kind == Kind::enumeration;
  if (!is_whole && !is_real(field.kind) && field.kind != Kind::time) return;
  double real = 0;
  std::int32_t integer = 0;
  const bool is_read = is_real(field.kind) ? parse_real(text, real)
                       : is_whole          ? parse_integer(text, integer)
                                           : parse_service_time(text, integer);
  const double value = real + integer;
  const double most = field.kind == Kind::latitude ? 90 : field.kind == Kind::longitude ? 180 : INFINITY;
  const bool has_sign = std::array{true, value >= 0, value > 0, value != 0}[std::to_underlying(field.sign)];
  GL_ASSERT(batch.has(row, slot) == (is_read && has_sign && std::abs(value) <= most));
  const double found = is_real(field.kind) ? batch.columns[slot].reals[row] : batch.integer(row, slot);
  GL_ASSERT(found == (batch.has(row, slot) ? value : 0));
}

/// However it is quoted and its line ends, a timetable's cell has a value, or one finding that says why not.
void check_timetable_cell(const std::string& text) {
  static const std::vector<Field> fields = every_field();
  static const Table table{"cells", "cells.txt", fields};
  static const Layout layout = [] {
    Layout one_column{table, {}};
    std::ranges::fill(one_column.sources, 0);
    return one_column;
  }();
  std::string quoted = "\"";
  for (const char c : text) quoted.append(c == '"' ? 2 : 1, c);
  quoted += '"';
  std::array lines{quoted + '\n', (text.contains('"') || text.contains(',') ? quoted : text) + "\n"};
  if (is_one_in(2, text)) std::swap(lines[0], lines[1]);
  if (is_one_in(3, text)) lines[1].insert(lines[1].size() - 1, "\r");
  Batch batch{&layout};
  append(batch.rows.text, lines[0] + lines[1]);
  must(csv::scan(batch.rows, {',', 1}, 0, 1));
  GL_ASSERT(batch.size() == lines.size());

  std::vector<CellProblem> problems;
  parse_columns(batch, {"US"}, problems);
  const Padded cell{text, 8};
  for (std::uint32_t row = 0; row < batch.size(); ++row) {
    GL_ASSERT(batch.rows.cell(row, 0) == text);
    std::vector<int> findings(fields.size());
    for (const CellProblem& problem : problems) {
      findings[problem.slot] += problem.row == row && problem.type >= CellProblem::undecodable ? 1 : 0;
    }
    for (std::size_t slot = 0; slot < fields.size(); ++slot) {
      GL_ASSERT(batch.has(row, slot) ? findings[slot] == 0 && is_utf8(text) : findings[slot] == 1);
      check_value(batch, row, slot, cell.text());
    }
  }
}

/// A record's cell has a flaw, or a value that is stored without loss and reads back the same.
void check_record_cell(const records::Field& field, records::Notation notation, const std::string& text) {
  using records::FieldType;
  static records::Texts texts;
  const auto read = [&](const records::Field& as, std::string_view cell, records::Scalar& into) {
    return records::read_cell(as, notation, cell, json::Kind::string, texts, into) == nullptr;
  };
  const Padded cell{text, 8};
  records::Scalar value, again;
  if (!read(field, cell.text(), value)) return;
  std::string complaint;
  GL_ASSERT(records::meets_constraints(field, cell.text(), value, complaint) == complaint.empty());
  if (field.type == FieldType::number) GL_ASSERT(std::isfinite(value.real));
  if (field.type == FieldType::decimal || field.type == FieldType::integer) {
    GL_ASSERT(significant(text) == significant(std::to_string(value.integer)));
    GL_ASSERT(value.integer >= 0 || text.contains('-') || text.contains("−") || text.contains('('));
  }
  if (field.type == FieldType::datetime) {
    const std::int64_t millis = floor_div(value.integer, 1000) * 1000;
    GL_ASSERT(read({.type = field.type}, Instant{millis}.iso(), again) && again.integer == millis);
  }
  if (field.type == FieldType::date) {
    const Date date{static_cast<std::int32_t>(value.integer)};
    GL_ASSERT(Date::from_iso(date.iso()) == date);
  }
  if (field.type == FieldType::time) {
    GL_ASSERT(read({.type = field.type}, value.text, again) && again.integer == value.integer);
    texts.clear();
  }
}

}  // namespace

void mutate(std::string& input, std::size_t room) { mutate_bytes(input, std::min(room, input.size() + 8)); }

void check(std::string_view input) {
  GL_ASSERT(is_utf8(input) == simdjson::validate_utf8(input));
  GL_ASSERT(simdjson::validate_utf8(to_utf8(input)) && simdjson::validate_utf8(printable(input, 9)));
  const std::string text{trim(input)};
  if (text.empty()) return;
  check_numbers(text);
  check_times(text);
  check_json(text);
  if (!text.contains('\n')) check_timetable_cell(text);

  using Notation = records::Notation;
  static const records::Contract contract = must(records::load_contract({"every_type.json"}));
  const Notation notation = is_one_in(2, input) ? Notation{} : Notation{Notation::thousands, Notation::decimals};
  for (const records::Field& field : contract.fields) check_record_cell(field, notation, text);
}

}  // namespace gateline::fuzz
