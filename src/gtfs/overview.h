#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/geo.h"
#include "base/time.h"
#include "gtfs/sketch.h"

namespace gateline::gtfs {

class Context;

/// What a feed is, as opposed to what is wrong with it. Texts are valid UTF-8.
struct Overview {
  struct Agency {
    std::string name, url, phone, email, timezone;
  };
  /// The first row of feed_info.txt.
  struct Publisher {
    /// The language is named in English.
    std::string name, url, email, language, version;
    /// YYYY-MM-DD, or empty for a blank; none without the column.
    std::optional<std::string> start_date, end_date;
  };
  /// Of distinct IDs.
  struct Counts {
    std::uint64_t shapes = 0, stops = 0, routes = 0, trips = 0, agencies = 0, blocks = 0;
  };
  /// Consecutive days of the service window: all of them, or two years' worth around the date of validation.
  struct DailyTrips {
    Date first;
    std::vector<std::uint64_t> trips;
  };

  std::vector<Agency> agencies;
  /// The first and last date on which any trip runs.
  std::optional<std::pair<Date, Date>> service_window;

  // Only with Settings::describe.
  Publisher publisher;
  Counts counts;
  std::vector<std::string_view> features;
  DailyTrips daily;
  Sketch sketch;
};

/// Adds the hooks that fill `overview`. What only reports need is gathered if Settings::describe asks for it.
void describe(Context& context, Overview& overview);

}  // namespace gateline::gtfs
