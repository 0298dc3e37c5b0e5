#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/result.h"
#include "records/shape.h"

namespace re2 {
class RE2;
}

namespace gateline::records {

enum class FieldType : std::uint8_t {
  string,
  /// A string that takes any JSON value.
  any,
  /// JSON that is kept as its text.
  object,
  array,
  month,
  time,
  number,
  decimal,
  integer,
  boolean,
  date,
  datetime,
};

constexpr bool is_textual(FieldType type) { return type <= FieldType::time; }
constexpr bool is_numeric(FieldType type) { return type >= FieldType::number && type <= FieldType::integer; }

/// A typed value. Only the member that suits the type is used, and a month or a time of day has a number too.
struct Scalar {
  std::int64_t integer = 0;
  double real = 0;
  std::string_view text;
};

struct Field {
  struct Bound {
    Scalar value;
    bool is_upper, is_strict;
    /// "is over the maximum of 100"
    std::string complaint;
  };

  std::string name;
  FieldType type = FieldType::string;
  /// A column's name, or a JSON Pointer.
  std::string source;
  std::optional<std::string> constant;
  std::vector<std::string> missing_values;
  bool required = false, recommended = false, sensitive = false;

  /// For dates and times: empty, a strptime pattern, epoch_seconds or epoch_millis.
  std::string format;
  const std::chrono::time_zone* zone = nullptr;
  /// A date alone stands for its first moment.
  bool takes_dates = false;

  int decimals = 0;
  /// 2 for an amount that comes in cents.
  int implied_decimals = 0;
  /// Empty unless declared.
  std::string decimal_char, group_char;
  bool bare_number = true;
  std::vector<std::string> true_values, false_values;

  /// That of the type, and that of the `pattern` constraint.
  std::shared_ptr<const re2::RE2> form, pattern;
  std::vector<Bound> bounds;
  std::size_t min_length = 0, max_length = SIZE_MAX;
  /// The `enum` constraint, as written and as typed.
  std::vector<std::string> listed;
  std::vector<Scalar> listed_values;
};

/// What a feed's records must be: a Frictionless Table Schema, with the settings under its `gateline` keys.
struct Contract {
  std::vector<Field> fields;
  Shape shape;
  /// The slots of what is followed from one record of a device to the next.
  int device = kNone, sequence = kNone, lat = kNone, lon = kNone;
  /// 0 for no bound.
  double max_speed_kph = 0;
  bool has_foreign_keys = false;
};

struct ContractRequest {
  /// A built-in contract's name, or a path.
  std::string kind;
  /// What the feed's config changes, as a JSON object; or empty.
  std::string extension;
  bool card_data = true;
};

inline constexpr std::string_view kKinds =
    "gtfs, telemetry, fare-taps, settlements, devices or the path of a Table Schema";

bool is_built_in(std::string_view kind);
/// A mistake is a usage error.
Result<Contract> load_contract(const ContractRequest& request);

}  // namespace gateline::records
