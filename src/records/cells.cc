#include "records/cells.h"

#include <re2/re2.h>

#include <algorithm>

#include "base/characters.h"
#include "base/text.h"
#include "base/time.h"
#include "records/times.h"

namespace gateline::records {
namespace {

constexpr Flaw kNotText{&kTypeError, "is not text"};
constexpr Flaw kNotBoolean{&kTypeError, "is in neither `trueValues` nor `falseValues`"};
constexpr Flaw kNotObject{&kTypeError, "is not a JSON object"};
constexpr Flaw kNotArray{&kTypeError, "is not a JSON array"};
constexpr Flaw kWrongForm{&kTypeError, "does not have the form of its `type` and `format`"};

std::string clock_text(std::int64_t micros) {
  const std::string whole = ServiceTime{static_cast<std::int32_t>(micros / kMicrosPerSecond)}.text();
  return micros % kMicrosPerSecond == 0 ? whole : formatted("{}.{:06}", whole, micros % kMicrosPerSecond);
}

std::partial_ordering compare(const Field& field, const Scalar& a, const Scalar& b) {
  return field.type == FieldType::number ? a.real <=> b.real : a.integer <=> b.integer;
}

bool is_listed(const Field& field, const Scalar& value) {
  if (field.type < FieldType::time) return std::ranges::contains(field.listed, value.text);
  return std::ranges::any_of(field.listed_values, [&](const Scalar& each) { return compare(field, value, each) == 0; });
}

/// In characters, or for an object or array in members.
std::size_t length_of(const Field& field, std::string_view text) {
  if (field.type != FieldType::object && field.type != FieldType::array) {
    return std::ranges::count_if(text, starts_character);
  }
  return json::count_members(text);
}

}  // namespace

const Flaw* read_cell(const Field& field, Notation notation, std::string_view text, json::Kind kind, Texts& texts,
                      Scalar& value) {
  value.text = text;
  if (text.empty()) return is_textual(field.type) ? nullptr : &kWrongForm;
  if (field.form && !RE2::FullMatch(text, *field.form)) return &kWrongForm;
  switch (field.type) {
    case FieldType::string:
      return kind == json::Kind::string || kind == json::Kind::number ? nullptr : &kNotText;
    case FieldType::any:
      return nullptr;
    case FieldType::object:
      return text.starts_with('{') && json::is_nested(text) ? nullptr : &kNotObject;
    case FieldType::array:
      return text.starts_with('[') && json::is_nested(text) ? nullptr : &kNotArray;
    case FieldType::month:
      value.integer = Date::from_iso(std::string{text} + "-01").value_or(Date{}).days;
      return nullptr;
    case FieldType::time: {
      const Flaw* flaw = read_time(field, text, value.integer);
      if (flaw == nullptr) value.text = texts.keep(clock_text(value.integer));
      return flaw;
    }
    case FieldType::boolean:
      if (kind == json::Kind::boolean) return value.integer = text == "true" ? 1 : 0, nullptr;
      value.integer = std::ranges::contains(field.true_values, text) ? 1 : 0;
      return value.integer == 1 || std::ranges::contains(field.false_values, text) ? nullptr : &kNotBoolean;
    case FieldType::date:
    case FieldType::datetime:
      return read_time(field, text, value.integer);
    default:
      return read_number(field, notation, text, kind == json::Kind::number, value);
  }
}

bool meets_constraints(const Field& field, std::string_view text, const Scalar& value, std::string& complaint) {
  for (const Field::Bound& bound : field.bounds) {
    const auto order = bound.is_upper ? compare(field, value, bound.value) : compare(field, bound.value, value);
    if (order > 0 || (order == 0 && bound.is_strict)) return complaint = bound.complaint, false;
  }
  if (!field.listed.empty() && !is_listed(field, value)) {
    return complaint = "is not one of: " + printable(join(field.listed, ", ")), false;
  }
  if (field.pattern && !RE2::FullMatch(text, *field.pattern)) {
    return complaint = "does not match the pattern " + field.pattern->pattern(), false;
  }
  if (field.min_length == 0 && field.max_length == SIZE_MAX) return true;
  const std::size_t length = length_of(field, text);
  if (length < field.min_length) return complaint = formatted("is shorter than {}", field.min_length), false;
  if (length > field.max_length) return complaint = formatted("is longer than {}", field.max_length), false;
  return true;
}

}  // namespace gateline::records
