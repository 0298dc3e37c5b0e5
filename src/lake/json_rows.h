#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/buffer.h"
#include "lake/parquet_reader.h"

namespace gateline::lake {

/// Spells stored rows as JSON objects, in the forms that BigQuery loads. A null is left out, bytes are in base64, a map
/// is a list of `key` and `value` objects, and a number that JSON cannot hold is a string.
class JsonRows {
 public:
  /// The columns' names are the objects' keys.
  explicit JsonRows(std::span<const ColumnSpec> columns);

  /// Appends a line for each row from `first` to `end`, which should be few. Any thread may call it.
  void spell(std::span<const ColumnValues> values, std::size_t first, std::size_t end, Buffer<char>& out) const;

 private:
  struct Member {
    Type type;
    int scale;
    /// ,"name": and then padding, so that it is copied in whole words.
    std::string lead;
    std::size_t lead_size;
  };

  std::vector<Member> members_;
  /// The most that a row takes beside its texts.
  std::size_t row_room_ = 3;
};

/// UTF-8 text in quotes, with escapes.
std::string json_string(std::string_view text);

}  // namespace gateline::lake
