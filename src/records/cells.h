#pragma once

#include <memory_resource>
#include <string>
#include <string_view>

#include "formats/json_record.h"
#include "records/contract.h"
#include "records/numbers.h"

namespace gateline::records {

/// A value as its record has it, less padding. Every cell of a CSV row is a string.
struct Cell {
  std::string_view text;
  json::Kind kind = json::Kind::absent;
};

/// Room for the texts of a block that are not in its input.
class Texts {
 public:
  char* room(std::size_t size) { return static_cast<char*>(memory_.allocate(size, 1)); }
  /// The copy can be given to read_cell().
  std::string_view keep(std::string_view text) {
    char* const copy = room(text.size() + kNumberOverread);
    return {copy, text.copy(copy, text.size())};
  }
  void clear() { memory_.release(); }

 private:
  std::pmr::monotonic_buffer_resource memory_{1 << 16};
};

/// Types a cell that is not null, and has kNumberOverread readable bytes behind it.
const Flaw* read_cell(const Field& field, Notation notation, std::string_view text, json::Kind kind, Texts& texts,
                      Scalar& value);

inline bool has_constraints(const Field& field) {
  return !field.bounds.empty() || !field.listed.empty() || field.pattern || field.min_length > 0 ||
         field.max_length != SIZE_MAX;
}

/// Whether a value meets its field's constraints; if not, `complaint` says how it fails.
bool meets_constraints(const Field& field, std::string_view text, const Scalar& value, std::string& complaint);

}  // namespace gateline::records
