#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <vector>

#include "realtime/message.h"

namespace gateline::realtime {

/// A field that is not as the spec has it.
struct Oddity {
  enum class Kind : std::uint8_t {
    /// The number is kept.
    unknown_enum,
    /// With these the field has no value.
    too_large,
    bad_free_text,
    bad_text,
  };
  Kind kind;
  std::string_view field;
  std::string value;
};

struct Decoded {
  /// The bytes are not a protobuf message.
  bool is_broken = false;
  std::vector<Oddity> oddities;
};

/// Keeps the texts that are not among a snapshot's bytes.
using Texts = std::deque<std::string>;

/// Adds to what `header` has, as protobuf merges a message that is sent twice.
Decoded decode_header(std::string_view bytes, FeedHeader& header, Texts& texts);
Decoded decode_entity(std::string_view bytes, FeedEntity& entity, Texts& texts);

/// The stop_id that an entity of the kind `stop` adds to the timetable, or empty.
std::string_view added_stop(std::string_view entity);

}  // namespace gateline::realtime
