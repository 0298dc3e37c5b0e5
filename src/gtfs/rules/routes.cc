#include <charconv>
#include <map>
#include <set>
#include <tuple>

#include "base/format.h"
#include "gtfs/rules/route_type.h"
#include "gtfs/rules/tables.h"

namespace gateline::gtfs {
namespace {

constexpr Rule kNameless =
    error("route_both_short_and_long_name_missing", Domain::format, Loss::nothing, Reason::missing_field,
          "routeId,csvRowNumber", "A route has no name.", "Fill in route_short_name, route_long_name or both.");
constexpr Rule kShortNameTooLong =
    warning("route_short_name_too_long", Domain::format, "routeId,csvRowNumber,routeShortName",
            "A route's short name is too long for a badge.",
            "Keep it to 12 characters, and put the rest in route_long_name.")
        .tunable(12, "characters");
constexpr Rule kLongNameRepeatsShort =
    warning("route_long_name_contains_short_name", Domain::format, "routeId,csvRowNumber,routeShortName,routeLongName",
            "A route's long name starts with its short name, so apps that show both say it twice.",
            "Take the short name out of route_long_name.");
constexpr Rule kDescriptionRepeatsName =
    warning("same_name_and_description_for_route", Domain::format, "csvRowNumber,routeId,routeDesc,specifiedField",
            "A route's description only repeats its name.", "Say something more in route_desc, or leave it blank.");
constexpr Rule kLowContrast =
    warning("route_color_contrast", Domain::format, "routeId,csvRowNumber,routeColor,routeTextColor",
            "A route's text colour is hard to read against its colour.", "Put light text on dark, or dark on light.")
        .tunable(72, "luma, of 255");
constexpr Rule kDuplicateName =
    warning("duplicate_route_name", Domain::format,
            "csvRowNumber1,routeId1,csvRowNumber2,routeId2,routeShortName,routeLongName,routeTypeValue,agencyId",
            "Two routes of one agency and type have the same names.",
            "Merge them, with direction_id and headsigns for their variants, or name them apart.");
constexpr Rule kNetworksTwice =
    error("route_networks_specified_in_more_than_one_file", Domain::referential, Loss::nothing, Reason::conflict,
          "fieldName,fileNameA,fileNameB", "Networks are defined both in routes.txt and in files of their own.",
          "Remove the network_id column from routes.txt, or remove networks.txt and route_networks.txt.");
constexpr Rule kFerryWithoutBikeRule =
    warning("missing_bike_allowance", Domain::format, "csvRowNumber,routeId,tripId",
            "A ferry trip does not say whether it takes bicycles.", "Set bikes_allowed to 1 (yes) or 2 (no).");
constexpr Rule kMixedBlock =
    warning("inconsistent_route_type_for_block_id", Domain::referential, "blockId,routeIds,routeTypes",
            "A block, which one vehicle runs, has trips of different modes.",
            "Give each vehicle its own block_id, or correct route_type.");

using Route = Row<kRoutes>;

/// In UTF-16 units, as the canonical validator counts.
int length_of(std::string_view text) {
  int units = 0;
  while (!text.empty()) units += next_character(text) > 0xFFFF ? 2 : 1;
  return units;
}

bool starts_with_word(std::string_view text, std::string_view word) {
  if (!text.starts_with(word)) return false;
  return text.size() == word.size() || std::string_view{" \t\v\f-()"}.contains(text[word.size()]);
}

void check_names(Route route, double longest_short_name, Findings& out) {
  const std::string_view id = route.text("route_id");
  const std::string_view short_name = route.text("route_short_name"), long_name = route.text("route_long_name");
  if (route.blank("route_short_name") && route.blank("route_long_name")) {
    out.add<kNameless>(route.at("route_short_name"), id, route.line());
  }
  if (length_of(short_name) > longest_short_name) {
    out.add<kShortNameTooLong>(route.at("route_short_name"), id, route.line(), short_name);
  }
  const std::string short_folded = fold_case(short_name), long_folded = fold_case(long_name);
  if (!short_name.empty() && starts_with_word(long_folded, short_folded)) {
    out.add<kLongNameRepeatsShort>(route.at("route_long_name"), id, route.line(), short_name, long_name);
  }
  const std::string description = fold_case(route.text("route_desc"));
  if (!description.empty() && (description == short_folded || description == long_folded)) {
    out.add<kDescriptionRepeatsName>(route.at("route_desc"), route.line(), id, route.text("route_desc"),
                                     description == short_folded ? "route_short_name" : "route_long_name");
  }
}

struct Color {
  int rgb = 0;

  explicit Color(std::string_view digits) { std::from_chars(digits.begin(), digits.end(), rgb, 16); }
  [[nodiscard]] int luma() const {
    return static_cast<int>(0.30 * (rgb >> 16 & 0xFF) + 0.59 * (rgb >> 8 & 0xFF) + 0.11 * (rgb & 0xFF));
  }
  [[nodiscard]] std::string text() const { return formatted("#{:06X}", rgb); }
};

void check_rows(const Feed& feed, Findings& out) {
  const double longest_short_name = out.threshold(kShortNameTooLong), least_contrast = out.threshold(kLowContrast);
  for (const Route route : feed.rows<kRoutes>()) {
    check_names(route, longest_short_name, out);
    if (!route.has("route_color") || !route.has("route_text_color")) continue;
    const Color ground{route.text("route_color")}, text{route.text("route_text_color")};
    if (std::abs(ground.luma() - text.luma()) < least_contrast) {
      out.add<kLowContrast>(route.at("route_text_color"), route.text("route_id"), route.line(), ground.text(),
                            text.text());
    }
  }
}

void check_duplicates(const Feed& feed, Findings& out) {
  std::map<std::tuple<std::string_view, std::string_view, int, std::string_view>, Route> seen;
  for (const Route route : feed.rows<kRoutes>()) {
    const int type = route_type(route);
    if (type == kUnreadable || route.broken("route_short_name") || route.broken("route_long_name")) continue;
    const auto [at, is_new] = seen.try_emplace(
        {route.text("route_short_name"), route.text("route_long_name"), type, route.text("agency_id")}, route);
    if (is_new) continue;
    const Route first = at->second;
    out.add<kDuplicateName>(route.at(), first.line(), first.text("route_id"), route.line(), route.text("route_id"),
                            route.text("route_short_name"), route.text("route_long_name"), type,
                            route.text("agency_id"));
  }
}

void check_networks(const Feed& feed, Findings& out) {
  if (!feed.rows<kRoutes>().has_column("network_id")) return;
  for (const Table* table : {&kRouteNetworks, &kNetworks}) {
    if (feed[*table].status == Status::absent) continue;
    out.add<kNetworksTwice>(Where{kRoutes}, "network_id", kRoutes.file, table->file);
  }
}

void check_ferries(const Feed& feed, Findings& out) {
  constexpr int kFerry = 4;
  const auto routes = feed.rows<kRoutes>();
  const KeyIndex& by_id = routes.index("route_id");
  // A route that is listed twice has its trips counted twice.
  std::map<std::int32_t, int> listings;
  for (const Route route : routes) {
    if (route_type(route) == kFerry && route.has("route_id")) ++listings[by_id.first(route.index())];
  }
  if (listings.empty()) return;
  for (const auto trip : feed.rows<kTrips>()) {
    const int bikes = choice(trip, "bikes_allowed");
    const auto ferry = bikes == 0 || bikes == kUnlisted ? listings.find(trip.parent("route_id")) : listings.end();
    if (ferry == listings.end()) continue;
    out.add<kFerryWithoutBikeRule>(trip.at("bikes_allowed"), trip.line(), trip.text("route_id"), trip.text("trip_id"));
    out.add_unsampled(kFerryWithoutBikeRule, kTrips, ferry->second - 1);
  }
}

/// The distinct texts that it is given, joined in the order of their first coming.
class Listing {
 public:
  void add(std::string_view item) {
    if (seen_.insert(item).second) text_.append(seen_.size() > 1 ? ", " : "").append(item);
  }
  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  std::set<std::string_view> seen_;
  std::string text_;
};

void check_blocks(const Feed& feed, Findings& out) {
  const auto trips = feed.rows<kTrips>();
  if (!trips.has_column("block_id")) return;
  // Counting from kNone.
  std::vector<int> types{kUnreadable};
  for (const Route route : feed.rows<kRoutes>()) types.push_back(route_type(route));
  const auto type_of = [&](Row<kTrips> trip) { return types[trip.parent("route_id") + 1]; };

  const KeyIndex& by_block = trips.index("block_id");
  std::vector<std::int8_t> block_types(trips.size(), kUnreadable);
  std::set<std::int32_t> mixed;
  for (const auto trip : trips) {
    const std::int32_t block = by_block.first(trip.index());
    const auto type = static_cast<std::int8_t>(type_of(trip));
    if (block == kNone || type == kUnreadable) continue;
    if (const std::int8_t before = std::exchange(block_types[block], type); before != kUnreadable && before != type) {
      mixed.insert(block);
    }
  }
  for (const std::int32_t block : mixed) {
    Listing routes, modes;
    for (std::int32_t at = block; at != kNone; at = by_block.next(at)) {
      routes.add(trips[at].text("route_id"));
      if (type_of(trips[at]) != kUnreadable) modes.add(route_type_name(type_of(trips[at])));
    }
    out.add<kMixedBlock>(trips[block].at("block_id"), trips[block].text("block_id"), routes.text(), modes.text());
  }
}

}  // namespace

Checks route_checks() {
  return {
      {{&kNameless, &kShortNameTooLong, &kLongNameRepeatsShort, &kDescriptionRepeatsName, &kLowContrast},
       {&kRoutes},
       on_tables<check_rows>},
      {{&kDuplicateName}, {&kRoutes}, on_tables<check_duplicates>},
      {{&kNetworksTwice}, {&kRoutes}, on_tables<check_networks>},
      {{&kFerryWithoutBikeRule}, {&kRoutes, &kTrips}, on_tables<check_ferries>},
      {{&kMixedBlock}, {&kRoutes, &kTrips}, on_tables<check_blocks>},
  };
}

}  // namespace gateline::gtfs
