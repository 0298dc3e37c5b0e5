#include "gtfs/rules/stop_places.h"

#include "gtfs/rules/common.h"

namespace gateline::gtfs {

StopPlaces::StopPlaces(Context& context) {
  constexpr int kGenerations = 3;
  const auto stops = context.feed.rows<kStops>();
  points_.assign(stops.size() + 1, Point::of({}));
  states_.assign(stops.size() + 1, CellState::blank);
  for (const auto stop : stops) {
    const std::size_t at = stop.index() + 1;
    std::optional holder = stop;
    for (int generation = 0; holder && generation < kGenerations; ++generation) {
      if (const auto place = place_of(*holder)) {
        points_[at] = Point::of(*place);
        states_[at] = CellState::filled;
        break;
      }
      if (holder->broken("stop_lat") || holder->broken("stop_lon")) states_[at] = CellState::broken;
      holder = stops.get(holder->parent("parent_station"));
    }
  }
}

}  // namespace gateline::gtfs
