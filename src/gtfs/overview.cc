#include "gtfs/overview.h"

#include <unicode/uloc.h>
#include <unicode/unistr.h>

#include <algorithm>
#include <array>
#include <atomic>

#include "base/text.h"
#include "gtfs/check.h"
#include "gtfs/features.h"
#include "gtfs/rules/services.h"

namespace gateline::gtfs {
namespace {

std::vector<Overview::Agency> agencies_of(const Feed& feed) {
  std::vector<Overview::Agency> agencies;
  for (const auto row : feed.rows<kAgency>()) {
    agencies.push_back({to_utf8(row.text("agency_name")), to_utf8(row.text("agency_url")),
                        to_utf8(row.text("agency_phone")), to_utf8(row.text("agency_email")),
                        to_utf8(row.text("agency_timezone"))});
  }
  return agencies;
}

std::string language_name(std::string_view tag) {
  if (tag.empty()) return "";
  std::array<char16_t, 100> letters{};
  UErrorCode status = U_ZERO_ERROR;
  const std::int32_t size =
      uloc_getDisplayLanguage(std::string{tag}.c_str(), "en", letters.data(), letters.size(), &status);
  std::string name;
  if (U_SUCCESS(status)) icu::UnicodeString{letters.data(), size}.toUTF8String(name);
  return name;
}

Overview::Publisher publisher_of(const Feed& feed) {
  const auto rows = feed.rows<kFeedInfo>();
  if (rows.empty()) return {};
  const auto row = rows.front();
  const auto date = [&](Name<kFeedInfo, date_kind> name) -> std::optional<std::string> {
    if (!rows.has_column(name)) return std::nullopt;
    return row.has(name) ? row.date(name).iso() : "";
  };
  return {.name = to_utf8(row.text("feed_publisher_name")),
          .url = to_utf8(row.text("feed_publisher_url")),
          .email = to_utf8(row.text("feed_contact_email")),
          .language = language_name(row.text("feed_lang")),
          .version = to_utf8(row.text("feed_version")),
          .start_date = date("feed_start_date"),
          .end_date = date("feed_end_date")};
}

template <const Table& T>
std::uint64_t distinct(const Feed& feed, Name<T> name) {
  return feed.rows<T>().empty() ? 0 : feed.rows<T>().index(name).distinct();
}

void count_ids(Context& context, Overview::Counts& counts) {
  context.before.emplace_back([&feed = context.feed, &counts](Findings& /*out*/) {
    counts.stops = distinct<kStops>(feed, "stop_id");
    counts.routes = distinct<kRoutes>(feed, "route_id");
    counts.trips = distinct<kTrips>(feed, "trip_id");
    counts.agencies = distinct<kAgency>(feed, "agency_id");
    counts.blocks = distinct<kTrips>(feed, "block_id");
  });
  context.shapes.emplace_back([&counts](std::span<const Shape> shapes, Findings& /*out*/) {
    std::atomic_ref{counts.shapes} +=
        std::ranges::count_if(shapes, [](const Shape& shape) { return !shape.id.empty(); });
  });
}

Overview::DailyTrips daily_trips(const Services& services, Date validated_for) {
  constexpr std::int32_t kMostDays = 731;
  constexpr std::int32_t kDaysBefore = 90;
  const auto window = services.window();
  if (!window) return {};
  const Date first = std::max(window->first, std::min(validated_for + -kDaysBefore, window->second + (1 - kMostDays)));
  const Date last = std::min(window->second, first + (kMostDays - 1));
  std::vector<std::uint64_t> trips(last - first + 1);
  for (const WeeklyCounts& counts : services.trips_per_date()) {
    for (Date date = std::max(first, counts.first); date <= std::min(last, counts.last); date = date + 1) {
      trips[date - first] = counts.on(date);
    }
  }
  return {first, std::move(trips)};
}

}  // namespace

void describe(Context& context, Overview& overview) {
  const Feed& feed = context.feed;
  const Services& services = context.shared<Services>();
  context.before.emplace_back([&](Findings& /*out*/) {
    overview.agencies = agencies_of(feed);
    overview.service_window = services.window();
  });
  if (!context.settings.describe) return;
  context.before.emplace_back([&, date = context.settings.date](Findings& /*out*/) {
    overview.publisher = publisher_of(feed);
    overview.daily = daily_trips(services, date);
  });
  count_ids(context, overview.counts);
  list_features(context, overview.features);
  draw_network(context, overview.sketch);
}

}  // namespace gateline::gtfs
