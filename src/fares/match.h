#pragma once

#include <array>
#include <string_view>

#include "fares/devices.h"
#include "fares/service_day.h"
#include "fares/tracks.h"

namespace gateline::fares {

struct Limits {
  /// How far from a tap a position may be, and a timetabled call, in seconds.
  std::int32_t window = 90, schedule_window = 15 * 60;
  /// How far from it a stop may be, in metres.
  float radius = 50;
};

/// How long before or after a tap a vehicle's trip still tells its block.
inline constexpr std::int32_t kBlockMemory = 4 * kHour;

enum class Method : std::uint8_t { realtime, schedule, stop, unmatched };
inline constexpr std::array<std::string_view, 4> kMethods{"realtime", "schedule", "stop", "unmatched"};

/// Why a trip or a stop is missing.
enum class Lack : std::uint8_t {
  no_timetable,
  unknown_device,
  no_position,
  unknown_stop,
  no_trip_near,
  unknown_trip,
  no_place,
  no_stop_near,
  none,
};
inline constexpr std::array<std::string_view, 8> kLacks{"no_timetable", "unknown_device", "no_position",
                                                        "unknown_stop", "no_trip_near",   "unknown_trip",
                                                        "no_place",     "no_stop_near"};

/// What a tap says of itself, in the vocabulary's keys.
struct Tap {
  std::int64_t micros;
  std::int32_t device, vehicle, stop;
  Place place;
};

/// kNone stands for null. The keys are those of the date's timetable, and the vehicle's is the vocabulary's. A trip or
/// route that the timetable lacks has its key in the vocabulary, plus the number that the timetable has.
struct Match {
  Date date;
  std::int32_t vehicle = kNone, trip = kNone, start = kNone, route = kNone, stop = kNone, sequence = kNone;
  std::int32_t gap = kNone, distance = kNone;
  Method method = Method::unmatched;
  Lack lack = Lack::none;
  bool is_ambiguous = false;
};

/// All that is known of service around some taps. It holds every day that any of them can belong to, so a tap's match
/// does not depend on which day is being aligned.
struct Service {
  /// A run of a trip. `trip` is null if the day's timetable lacks it.
  struct Run {
    const ServiceDay* day = nullptr;
    const Timetable::Trip* trip = nullptr;
    std::int32_t key = kNone;
  };

  [[nodiscard]] const ServiceDay& calendar_day(std::int64_t time) const;
  /// Of the days that a tap at `time` can belong to, the one on which a vehicle had this duty when it was `seen`.
  [[nodiscard]] Run run_of(const Tracks::Duty& duty, std::int64_t seen, std::int64_t time) const;

  Limits limits;
  const DeviceMap& devices;
  Tracks tracks;
  std::vector<ServiceDay> days;
};

/// Matches taps, for one thread at a time. It is quickest if they come in order of time.
class Matcher {
 public:
  explicit Matcher(const Service& service) : service_(service) {}

  Match match(const Tap& tap);

 private:
  const Service& service_;
  /// For each vehicle, where its last tap fell among its positions.
  ByKey<std::uint32_t> cursors_;
};

}  // namespace gateline::fares
