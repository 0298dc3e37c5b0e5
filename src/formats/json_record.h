#pragma once

#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

namespace gateline::json {

enum class Kind : std::uint8_t { absent, null, string, number, boolean, nested };

struct Member {
  std::string_view name;
  /// A string's content; anything else as it is written, so that no number passes through a double.
  std::string_view text;
  Kind kind = Kind::absent;
};

/// Reads JSON objects, for one thread at a time. 64 bytes past the end of a record must be readable.
class Reader {
 public:
  Reader();
  ~Reader();

  /// False unless the record is one sound object. The texts last as long as the record, or until forget().
  bool read(std::string_view record, std::vector<Member>& members);
  /// The value at a JSON Pointer, in a record that read() has accepted.
  Member at(std::string_view record, std::string_view pointer);
  void forget();

 private:
  class Parser;
  std::unique_ptr<Parser> parser_;
};

/// Whether a text is one JSON object or array.
bool is_nested(std::string_view text);
/// Of such a text.
std::size_t count_members(std::string_view text);

}  // namespace gateline::json
