#include <algorithm>

#include "base/format.h"
#include "gtfs/rules/tables.h"

// Comparisons with the last published version.
namespace gateline::gtfs {
namespace {

constexpr Rule kSuddenTripLoss =
    warning("sudden_trip_loss", Domain::temporal, "previousFeedDate,previousTrips,trips",
            "The feed has far fewer trips than the last published version.",
            "Check that the export covers every route and period. A seasonal change can do this too.")
        .ours()
        .tunable(50, "percent of trips lost");
constexpr Rule kWholesaleIdChange =
    warning("wholesale_id_change", Domain::referential, "filename,fieldName,previousFeedDate,previousIds,missingIds",
            "Most of the stop or route IDs of the last published version are gone.",
            "Keep IDs from one version to the next: realtime feeds, fare data and saved favourites refer to them.")
        .ours()
        .tunable(50, "percent of IDs gone");

bool exceeds(std::uint64_t part, std::uint64_t whole, double percent) {
  return 100 * static_cast<double>(part) > percent * static_cast<double>(whole);
}

void check_trips(const Feed& feed, const Settings& settings, Findings& out) {
  if (!settings.baseline) return;
  const std::uint64_t before = settings.baseline->trips, now = feed.rows<kTrips>().index("trip_id").distinct();
  if (now >= before || !exceeds(before - now, before, out.threshold(kSuddenTripLoss))) return;
  const Date date = settings.baseline->feed_date;
  const std::string note =
      formatted("The feed has {}, where the version of {} had {}.", counted(now, "trip"), date.iso(), grouped(before));
  out.add<kSuddenTripLoss>(Where{kTrips}.noting(note), date, before, now);
}

template <const Table& T>
void check_ids(const View<T>& rows, std::type_identity_t<Name<T>> key, const std::vector<std::string>& before,
               Date date, Findings& out) {
  const KeyIndex& now = rows.index(key);
  const std::uint64_t gone =
      std::ranges::count_if(before, [&](const std::string& id) { return now.find(id) == kNone; });
  if (!exceeds(gone, before.size(), out.threshold(kWholesaleIdChange))) return;
  const std::string note = formatted("The feed lacks {} of the {} that the version of {} had.", grouped(gone),
                                     counted(before.size(), key.text()), date.iso());
  out.add<kWholesaleIdChange>(Where{T}.noting(note), T.file, key.text(), date, before.size(), gone);
}

void check_stop_ids(const Feed& feed, const Settings& settings, Findings& out) {
  if (const auto& last = settings.baseline)
    check_ids(feed.rows<kStops>(), "stop_id", last->stop_ids, last->feed_date, out);
}

void check_route_ids(const Feed& feed, const Settings& settings, Findings& out) {
  if (const auto& last = settings.baseline)
    check_ids(feed.rows<kRoutes>(), "route_id", last->route_ids, last->feed_date, out);
}

}  // namespace

Checks baseline_checks() {
  return {
      {{&kSuddenTripLoss}, {&kTrips}, on_tables<check_trips>},
      {{&kWholesaleIdChange}, {&kStops}, on_tables<check_stop_ids>},
      {{&kWholesaleIdChange}, {&kRoutes}, on_tables<check_route_ids>},
  };
}

}  // namespace gateline::gtfs
