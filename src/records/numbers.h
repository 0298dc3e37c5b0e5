#pragma once

#include <cstdint>
#include <string_view>

#include "records/contract.h"
#include "records/flaw.h"

namespace gateline::records {

/// Which decimal marks some numbers have been seen to use.
struct Marks {
  bool point = false, comma = false;

  /// Learns nothing from 1,234 or 1.234.
  void learn(std::string_view number);
};

/// What 1,234 and 1.234 mean in a column whose contract does not say.
struct Notation {
  enum Meaning : std::uint8_t { unknown, decimals, thousands };
  Meaning point = decimals, comma = unknown;

  /// Goes by the column's other numbers, or failing that by the file's.
  static Notation of(const Field& field, Marks column, Marks file, char delimiter);
};

/// How far read_number() may read past the end of its text.
inline constexpr std::size_t kNumberOverread = 8;

/// Reads a number, an integer or an amount as people write them. `is_plain` says that it is a JSON number.
const Flaw* read_number(const Field& field, Notation notation, std::string_view text, bool is_plain, Scalar& value);

}  // namespace gateline::records
