#include "realtime/decode.h"

#include <array>
#include <span>
#include <utility>

#include "base/text.h"
#include "realtime/wire.h"

namespace gateline::realtime {
namespace {

/// By number.
template <std::size_t Count>
using Names = std::array<std::string_view, Count>;

constexpr Names<2> kIncrementality{"FULL_DATASET", "DIFFERENTIAL"};
constexpr Names<9> kTripRelationship{"SCHEDULED",   "ADDED",      "UNSCHEDULED", "CANCELED", "",
                                     "REPLACEMENT", "DUPLICATED", "DELETED",     "NEW"};
constexpr Names<4> kStopRelationship{"SCHEDULED", "SKIPPED", "NO_DATA", "UNSCHEDULED"};
constexpr Names<4> kBoarding{"REGULAR", "NONE", "PHONE_AGENCY", "COORDINATE_WITH_DRIVER"};
constexpr Names<3> kStopStatus{"INCOMING_AT", "STOPPED_AT", "IN_TRANSIT_TO"};
constexpr Names<5> kCongestion{"UNKNOWN_CONGESTION_LEVEL", "RUNNING_SMOOTHLY", "STOP_AND_GO", "CONGESTION",
                               "SEVERE_CONGESTION"};
constexpr Names<9> kOccupancy{
    "EMPTY", "MANY_SEATS_AVAILABLE",     "FEW_SEATS_AVAILABLE", "STANDING_ROOM_ONLY", "CRUSHED_STANDING_ROOM_ONLY",
    "FULL",  "NOT_ACCEPTING_PASSENGERS", "NO_DATA_AVAILABLE",   "NOT_BOARDABLE"};
constexpr Names<4> kWheelchair{"NO_VALUE", "UNKNOWN", "WHEELCHAIR_ACCESSIBLE", "WHEELCHAIR_INACCESSIBLE"};
constexpr Names<14> kCause{"",
                           "UNKNOWN_CAUSE",
                           "OTHER_CAUSE",
                           "TECHNICAL_PROBLEM",
                           "STRIKE",
                           "DEMONSTRATION",
                           "ACCIDENT",
                           "HOLIDAY",
                           "WEATHER",
                           "MAINTENANCE",
                           "CONSTRUCTION",
                           "POLICE_ACTIVITY",
                           "MEDICAL_EMERGENCY",
                           "SPECIAL_EVENT"};
constexpr Names<12> kEffect{"",
                            "NO_SERVICE",
                            "REDUCED_SERVICE",
                            "SIGNIFICANT_DELAYS",
                            "DETOUR",
                            "ADDITIONAL_SERVICE",
                            "MODIFIED_SERVICE",
                            "OTHER_EFFECT",
                            "UNKNOWN_EFFECT",
                            "STOP_MOVED",
                            "NO_EFFECT",
                            "ACCESSIBILITY_ISSUE"};
constexpr Names<5> kSeverity{"", "UNKNOWN_SEVERITY", "INFO", "WARNING", "SEVERE"};
/// The field numbers of Alert::kTexts.
constexpr std::array<std::uint32_t, Alert::kTexts.size()> kTextFields{8, 10, 11, 12, 13, 16, 17, 18};

/// Without a call, for the short texts that come by the million.
[[gnu::always_inline]] inline bool is_plain(std::string_view text) {
  std::uint64_t bits = 0;
  if (text.size() >= 8) {
    for (std::size_t at = 0; at + 8 < text.size(); at += 8) bits |= load<std::uint64_t>(&text[at]);
    bits |= load<std::uint64_t>(&text[text.size() - 8]);
  } else if (text.size() >= 4) {
    bits = load<std::uint32_t>(&text.front()) | load<std::uint32_t>(&text[text.size() - 4]);
  } else {
    for (const char byte : text) bits |= static_cast<unsigned char>(byte);
  }
  return (bits & 0x8080808080808080) == 0;
}

template <class T>
T& given(std::optional<T>& message) {
  return message ? *message : message.emplace();
}

/// Each read() takes the fields of a message, under the numbers that the spec gives them.
class Decoder {
 public:
  explicit Decoder(Texts& texts) : texts_(texts) {}

  Decoded result() && { return std::move(result_); }

  // clang-format off
  void read(std::string_view bytes, FeedHeader& to) {
    for (Wire in = wire(bytes); in.more();) switch (const std::uint32_t tag = in.tag()) {
      case bytes_at(1): text(in, to.gtfs_realtime_version, "gtfs_realtime_version"); break;
      case varint_at(2): to.incrementality = name(in, kIncrementality, "incrementality"); break;
      case varint_at(3): to.timestamp = time(in); break;
      case bytes_at(4): free_text(in, to.feed_version, "feed_version"); break;
      default: in.skip(tag);
    }
  }

  void read(std::string_view bytes, FeedEntity& to) {
    for (Wire in = wire(bytes); in.more();) switch (const std::uint32_t tag = in.tag()) {
      case bytes_at(1): text(in, to.id, "id"); break;
      case varint_at(2): to.is_deleted = in.varint() != 0; break;
      case bytes_at(3): read(in.bytes(), given(to.trip_update), to.stop_time_updates); break;
      case bytes_at(4): read(in.bytes(), given(to.vehicle)); break;
      case bytes_at(5): read(in.bytes(), given(to.alert)); break;
      case bytes_at(6): to.other_kind = "shape"; in.skip(tag); break;
      case bytes_at(7): to.other_kind = "stop"; in.skip(tag); break;
      case bytes_at(8): to.other_kind = "trip_modifications"; in.skip(tag); break;
      default: in.skip(tag);
    }
  }

 private:
  void read(std::string_view bytes, TripDescriptor& to) {
    to.is_given = true;
    for (Wire in = wire(bytes); in.more();) switch (const std::uint32_t tag = in.tag()) {
      case bytes_at(1): text(in, to.trip_id, "trip.trip_id"); break;
      case bytes_at(2): text(in, to.start_time, "trip.start_time"); break;
      case bytes_at(3): text(in, to.start_date, "trip.start_date"); break;
      case varint_at(4): to.schedule_relationship = name(in, kTripRelationship, "trip.schedule_relationship"); break;
      case bytes_at(5): text(in, to.route_id, "trip.route_id"); break;
      case varint_at(6): count(in, to.direction_id, "trip.direction_id"); break;
      case bytes_at(7): read_modified_trip(in.bytes(), to); break;
      default: in.skip(tag);
    }
  }

  void read_modified_trip(std::string_view bytes, TripDescriptor& to) {
    for (Wire in = wire(bytes); in.more();) switch (const std::uint32_t tag = in.tag()) {
      case bytes_at(1): text(in, to.modifications_id, "modified_trip.modifications_id"); break;
      case bytes_at(2): text(in, to.affected_trip_id, "modified_trip.affected_trip_id"); break;
      case bytes_at(3): text(in, to.modified_start_time, "modified_trip.start_time"); break;
      case bytes_at(4): text(in, to.modified_start_date, "modified_trip.start_date"); break;
      default: in.skip(tag);
    }
  }

  void read(std::string_view bytes, VehicleDescriptor& to) {
    for (Wire in = wire(bytes); in.more();) switch (const std::uint32_t tag = in.tag()) {
      case bytes_at(1): text(in, to.id, "vehicle.id"); break;
      case bytes_at(2): free_text(in, to.label, "vehicle.label"); break;
      case bytes_at(3): free_text(in, to.license_plate, "vehicle.license_plate"); break;
      case varint_at(4): to.wheelchair_accessible = name(in, kWheelchair, "vehicle.wheelchair_accessible"); break;
      default: in.skip(tag);
    }
  }

  void read(std::string_view bytes, TripUpdate& to, std::vector<StopTimeUpdate>& updates) {
    for (Wire in = wire(bytes); in.more();) switch (const std::uint32_t tag = in.tag()) {
      case bytes_at(1): read(in.bytes(), to.trip); break;
      case bytes_at(2): read(updates.emplace_back(in.bytes())); break;
      case bytes_at(3): read(in.bytes(), to.vehicle); break;
      case varint_at(4): to.timestamp = time(in); break;
      case varint_at(5): to.delay = integer(in); break;
      case bytes_at(6): read(in.bytes(), to.properties); break;
      default: in.skip(tag);
    }
  }

  void read(std::string_view bytes, TripProperties& to) {
    for (Wire in = wire(bytes); in.more();) switch (const std::uint32_t tag = in.tag()) {
      case bytes_at(1): text(in, to.trip_id, "trip_properties.trip_id"); break;
      case bytes_at(2): text(in, to.start_date, "trip_properties.start_date"); break;
      case bytes_at(3): text(in, to.start_time, "trip_properties.start_time"); break;
      case bytes_at(4): text(in, to.shape_id, "trip_properties.shape_id"); break;
      case bytes_at(5): free_text(in, to.trip_headsign, "trip_properties.trip_headsign"); break;
      case bytes_at(6): free_text(in, to.trip_short_name, "trip_properties.trip_short_name"); break;
      default: in.skip(tag);
    }
  }

  void read(StopTimeUpdate& to) {
    for (Wire in = wire(to.bytes); in.more();) switch (const std::uint32_t tag = in.tag()) {
      case varint_at(1): count(in, to.stop_sequence, "stop_sequence"); break;
      case bytes_at(2): read(in.bytes(), to.arrival); break;
      case bytes_at(3): read(in.bytes(), to.departure); break;
      case bytes_at(4): text(in, to.stop_id, "stop_id"); break;
      case varint_at(5): to.schedule_relationship = name(in, kStopRelationship, "schedule_relationship"); break;
      case bytes_at(6): read_stop_time_properties(in.bytes(), to); break;
      case varint_at(7):
        to.has_more = true;
        to.departure_occupancy_status = name(in, kOccupancy, "departure_occupancy_status");
        break;
      default: in.skip(tag);
    }
  }

  void read_stop_time_properties(std::string_view bytes, StopTimeUpdate& to) {
    to.has_more = true;
    for (Wire in = wire(bytes); in.more();) switch (const std::uint32_t tag = in.tag()) {
      case bytes_at(1): text(in, to.assigned_stop_id, "assigned_stop_id"); break;
      case bytes_at(2): free_text(in, to.stop_headsign, "stop_headsign"); break;
      case varint_at(3): to.pickup_type = name(in, kBoarding, "pickup_type"); break;
      case varint_at(4): to.drop_off_type = name(in, kBoarding, "drop_off_type"); break;
      default: in.skip(tag);
    }
  }

  [[gnu::always_inline]] void read(std::string_view bytes, StopTimeEvent& to) {
    to.is_given = true;
    for (Wire in = wire(bytes); in.more();) {
      if (const std::uint32_t tag = in.tag(); tag == varint_at(2)) { to.time = time(in); to.has_time = true; }
      else if (tag == varint_at(1)) to.delay = integer(in);
      else if (tag == varint_at(3)) to.uncertainty = integer(in);
      else if (tag == varint_at(4)) to.scheduled_time = time(in);
      else in.skip(tag);
    }
  }

  void read(std::string_view bytes, VehiclePosition& to) {
    to.bytes = bytes;
    for (Wire in = wire(bytes); in.more();) switch (const std::uint32_t tag = in.tag()) {
      case bytes_at(1): read(in.bytes(), to.trip); break;
      case bytes_at(2): read_position(in.bytes(), to); break;
      case varint_at(3): count(in, to.current_stop_sequence, "current_stop_sequence"); break;
      case varint_at(4): to.current_status = name(in, kStopStatus, "current_status"); break;
      case varint_at(5): to.timestamp = time(in); break;
      case varint_at(6): to.congestion_level = name(in, kCongestion, "congestion_level"); break;
      case bytes_at(7): text(in, to.stop_id, "stop_id"); break;
      case bytes_at(8): read(in.bytes(), to.vehicle); break;
      case varint_at(9): to.occupancy_status = name(in, kOccupancy, "occupancy_status"); break;
      case varint_at(10): count(in, to.occupancy_percentage, "occupancy_percentage"); break;
      case bytes_at(11): read(in.bytes(), to.carriages.emplace_back()); break;
      default: in.skip(tag);
    }
  }

  void read_position(std::string_view bytes, VehiclePosition& to) {
    to.has_position = true;
    for (Wire in = wire(bytes); in.more();) switch (const std::uint32_t tag = in.tag()) {
      case fixed32_at(1): to.latitude = in.fixed<float>(); break;
      case fixed32_at(2): to.longitude = in.fixed<float>(); break;
      case fixed32_at(3): to.bearing = in.fixed<float>(); break;
      case fixed64_at(4): to.odometer = in.fixed<double>(); break;
      case fixed32_at(5): to.speed = in.fixed<float>(); break;
      default: in.skip(tag);
    }
  }

  void read(std::string_view bytes, CarriageDetails& to) {
    for (Wire in = wire(bytes); in.more();) switch (const std::uint32_t tag = in.tag()) {
      case bytes_at(1): text(in, to.id, "carriage.id"); break;
      case bytes_at(2): free_text(in, to.label, "carriage.label"); break;
      case varint_at(3): to.occupancy_status = name(in, kOccupancy, "carriage.occupancy_status"); break;
      case varint_at(4): to.occupancy_percentage = integer(in); break;
      case varint_at(5): count(in, to.carriage_sequence, "carriage.carriage_sequence"); break;
      default: in.skip(tag);
    }
  }

  void read(std::string_view bytes, Alert& to) {
    for (Wire in = wire(bytes); in.more();) switch (const std::uint32_t tag = in.tag()) {
      case bytes_at(1): case bytes_at(2): case bytes_at(3):
        read(in.bytes(), to.periods[(tag >> 3) - 1].emplace_back());
        break;
      case bytes_at(5): read(in.bytes(), to.informed_entities.emplace_back()); break;
      case varint_at(6): to.cause = name(in, kCause, "cause"); break;
      case varint_at(7): to.effect = name(in, kEffect, "effect"); break;
      case varint_at(14): to.severity_level = name(in, kSeverity, "severity_level"); break;
      case bytes_at(15): read_list(in.bytes(), to.images, "image"); break;
      default:
        const std::size_t at = std::ranges::find(kTextFields, tag, bytes_at) - kTextFields.begin();
        if (at < kTextFields.size()) read_list(in.bytes(), to.texts[at], Alert::kTexts[at]); else in.skip(tag);
    }
  }

  void read(std::string_view bytes, TimeRange& to) {
    for (Wire in = wire(bytes); in.more();) switch (const std::uint32_t tag = in.tag()) {
      case varint_at(1): to.start = time(in); break;
      case varint_at(2): to.end = time(in); break;
      default: in.skip(tag);
    }
  }

  void read(std::string_view bytes, EntitySelector& to) {
    for (Wire in = wire(bytes); in.more();) switch (const std::uint32_t tag = in.tag()) {
      case bytes_at(1): text(in, to.agency_id, "informed_entity.agency_id"); break;
      case bytes_at(2): text(in, to.route_id, "informed_entity.route_id"); break;
      case varint_at(3): to.route_type = integer(in); break;
      case bytes_at(4): read(in.bytes(), to.trip); break;
      case bytes_at(5): text(in, to.stop_id, "informed_entity.stop_id"); break;
      case varint_at(6): count(in, to.direction_id, "informed_entity.direction_id"); break;
      default: in.skip(tag);
    }
  }

  void read(std::string_view bytes, Translation& to, std::string_view field) {
    for (Wire in = wire(bytes); in.more();) switch (const std::uint32_t tag = in.tag()) {
      case bytes_at(1): free_text(in, to.text, field); break;
      case bytes_at(2): free_text(in, to.language, field); break;
      default: in.skip(tag);
    }
  }

  void read(std::string_view bytes, LocalizedImage& to, std::string_view field) {
    for (Wire in = wire(bytes); in.more();) switch (const std::uint32_t tag = in.tag()) {
      case bytes_at(1): free_text(in, to.url, field); break;
      case bytes_at(2): free_text(in, to.media_type, field); break;
      case bytes_at(3): free_text(in, to.language, field); break;
      default: in.skip(tag);
    }
  }
  // clang-format on

  /// A TranslatedString or a TranslatedImage.
  template <class T>
  void read_list(std::string_view bytes, std::vector<T>& to, std::string_view field) {
    for (Wire in = wire(bytes); in.more();) {
      if (const std::uint32_t tag = in.tag(); tag == bytes_at(1)) {
        read(in.bytes(), to.emplace_back(), field);
      } else {
        in.skip(tag);
      }
    }
  }

  Wire wire(std::string_view bytes) { return {bytes, result_.is_broken}; }

  [[gnu::always_inline]] static PosixTime time(Wire& in) { return {static_cast<std::int64_t>(in.varint())}; }
  [[gnu::always_inline]] static std::int32_t integer(Wire& in) { return static_cast<std::int32_t>(in.varint()); }

  /// A uint32, which is stored as an int32. These set the field in place, since copying an optional that has just been
  /// built stalls the processor.
  [[gnu::always_inline]] void count(Wire& in, Number& to, std::string_view field) {
    const auto number = static_cast<std::uint32_t>(in.varint());
    to.emplace(static_cast<std::int32_t>(number));
    if (std::in_range<std::int32_t>(number)) [[likely]]
      return;
    note(Oddity::Kind::too_large, field, number);
    to.reset();
  }

  [[gnu::always_inline]] void text(Wire& in, Text& to, std::string_view field,
                                   Oddity::Kind fault = Oddity::Kind::bad_text) {
    const std::string_view bytes = in.bytes();
    to.emplace(bytes.data(), bytes.size());
    if (!is_plain(bytes) && !accepts(bytes, field, fault)) [[unlikely]]
      to.reset();
  }
  [[gnu::always_inline]] void free_text(Wire& in, Text& to, std::string_view field) {
    text(in, to, field, Oddity::Kind::bad_free_text);
  }

  [[gnu::always_inline]] std::string_view name(Wire& in, std::span<const std::string_view> names,
                                               std::string_view field) {
    const std::int32_t number = integer(in);
    if (static_cast<std::uint32_t>(number) < names.size() && !names[number].empty()) [[likely]]
      return names[number];
    return unnamed(number, field);
  }

  [[gnu::noinline]] bool accepts(std::string_view bytes, std::string_view field, Oddity::Kind fault) {
    if (is_utf8(bytes)) return true;
    result_.oddities.push_back({fault, field, printable(bytes, 80)});
    return false;
  }

  [[gnu::noinline]] void note(Oddity::Kind kind, std::string_view field, std::int64_t number) {
    result_.oddities.push_back({kind, field, std::to_string(number)});
  }

  [[gnu::noinline]] std::string_view unnamed(std::int32_t number, std::string_view field) {
    note(Oddity::Kind::unknown_enum, field, number);
    const std::string& digits = result_.oddities.back().value;
    return !texts_.empty() && texts_.back() == digits ? texts_.back() : texts_.emplace_back(digits);
  }

  Texts& texts_;
  Decoded result_;
};

std::string_view first_field(std::string_view message, std::uint32_t wanted) {
  bool broken = false;
  for (Wire in{message, broken}; in.more();) {
    const std::uint32_t tag = in.tag();
    if (tag == wanted) return in.bytes();
    in.skip(tag);
  }
  return {};
}

}  // namespace

Decoded decode_header(std::string_view bytes, FeedHeader& header, Texts& texts) {
  Decoder decoder{texts};
  decoder.read(bytes, header);
  return std::move(decoder).result();
}

Decoded decode_entity(std::string_view bytes, FeedEntity& entity, Texts& texts) {
  entity.bytes = bytes;
  entity.id.reset();
  entity.is_deleted.reset();
  entity.trip_update.reset();
  entity.stop_time_updates.clear();
  entity.vehicle.reset();
  entity.alert.reset();
  entity.other_kind = {};
  Decoder decoder{texts};
  decoder.read(bytes, entity);
  return std::move(decoder).result();
}

std::string_view added_stop(std::string_view entity) {
  return first_field(first_field(entity, bytes_at(7)), bytes_at(1));
}

}  // namespace gateline::realtime
