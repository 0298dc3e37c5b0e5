#pragma once

#include <cstdint>
#include <string>

namespace gateline::lake {

enum class Type : std::uint8_t {
  /// UTF-8.
  text,
  binary,
  boolean,
  int32,
  int64,
  float64,
  /// Days from 1970, as an int32.
  date,
  /// Microseconds from 1970 in UTC, as an int64.
  timestamp,
  /// Units of ten to the power of minus `scale`, as an int64 of at most 18 digits.
  decimal,
  /// map<string, string>
  text_map,
};

/// Every column may hold nulls.
struct ColumnSpec {
  std::string name;
  Type type = Type::text;
  int scale = 0;
};

}  // namespace gateline::lake
