#include "fares/tracks.h"

#include "base/parallel.h"
#include "table/scalars.h"

namespace gateline::fares {
namespace {

using Position = Tracks::Position;

enum Column : std::uint8_t {
  vehicle_id,
  label,
  timestamp,
  snapshot_time,
  lat,
  lon,
  trip_id,
  route_id,
  start_time,
  date
};

const std::vector<lake::ColumnSpec>& wanted() {
  using lake::Type;
  static const std::vector<lake::ColumnSpec> columns{{"vehicle_id"},
                                                     {"vehicle_label"},
                                                     {"timestamp", Type::timestamp},
                                                     {"snapshot_time", Type::timestamp},
                                                     {"latitude", Type::float64},
                                                     {"longitude", Type::float64},
                                                     {"trip_id"},
                                                     {"route_id"},
                                                     {"start_time"},
                                                     {"service_date", Type::date}};
  return columns;
}

/// The positions of one row group, under names of its own.
class Piece {
 public:
  Result<> read(lake::Store& store, const StoredTable::RowGroup& group, Interval interval) {
    duties_.resize(1);
    for (Vehicle& vehicle : vehicles_.values()) vehicle = {.positions = std::move(vehicle.positions)};
    return lake::read_parquet(
        store, group.file.key, wanted(),
        [&](const lake::ParquetBatch& batch) {
          for (std::size_t row = 0; row < batch.rows; ++row) add(batch.columns, row, interval);
          return Result<>{};
        },
        group.index);
  }

  void move_to(Tracks& tracks, Vocabulary& names) {
    const auto shift = static_cast<std::int32_t>(tracks.duties.size()) - 1;
    for (Tracks::Duty duty : std::span{duties_}.subspan(1)) {
      duty.trip = names.trips.key(trips_.text(duty.trip));
      duty.route = names.routes.key(routes_.text(duty.route));
      tracks.duties.push_back(duty);
    }
    for (std::int32_t key = 0; key < vehicle_ids_.size(); ++key) {
      Buffer<Position>& own = vehicles_.set(key).positions;
      if (own.empty()) continue;
      for (Position& position : own) position.duty += position.duty == 0 ? 0 : shift;
      Buffer<Position>& all = tracks.by_vehicle.set(names.vehicles.key(vehicle_ids_.text(key))).positions;
      std::ranges::copy(own, extend(all, own.size()));
      own.clear();
    }
  }

 private:
  struct Vehicle {
    /// Its last descriptor, which the next position most likely repeats.
    std::string trip, route, start;
    std::int64_t date = 0;
    std::int32_t duty = 0;
    Buffer<Position> positions;
  };

  void add(std::span<const lake::ColumnValues> columns, std::size_t row, Interval interval) {
    const auto text = [&](Column column) { return columns[column].texts[row]; };
    const auto has = [&](Column column) { return columns[column].defined[row] != 0; };
    const std::int64_t time = seconds_of(columns[has(timestamp) ? timestamp : snapshot_time].integers[row]);
    if (!interval.holds(time)) return;
    const std::int32_t key = vehicle_ids_.key(text(text(vehicle_id).empty() ? label : vehicle_id));
    if (key == kNone) return;

    Vehicle& vehicle = vehicles_.set(key);
    const std::int64_t day = columns[date].integers[row];
    if (!same_id(vehicle.trip, text(trip_id)) || !same_id(vehicle.start, text(start_time)) || vehicle.date != day ||
        (vehicle.trip.empty() && vehicle.route != text(route_id))) {
      vehicle.trip = text(trip_id);
      vehicle.route = text(route_id);
      vehicle.start = text(start_time);
      vehicle.date = day;
      vehicle.duty = static_cast<std::int32_t>(duties_.size());
      std::int32_t start = 0;
      const bool is_timed = parse_service_time(vehicle.start, start);
      duties_.push_back({trips_.key(vehicle.trip), routes_.key(vehicle.route), is_timed ? start : kNone,
                         has(date) ? std::optional{Date{static_cast<std::int32_t>(day)}} : std::nullopt});
    }
    const Position position{static_cast<std::int32_t>(time - interval.begin), vehicle.duty,
                            Place::of(has(lat) && has(lon), columns[lat].reals[row], columns[lon].reals[row])};
    // A feed that is polled faster than its vehicles report repeats itself.
    if (vehicle.positions.empty() || bytes_of(vehicle.positions.back()) != bytes_of(position))
      vehicle.positions.push_back(position);
  }

  Names vehicle_ids_, trips_, routes_;
  ByKey<Vehicle> vehicles_;
  std::vector<Tracks::Duty> duties_;
};

void finish(Tracks::Track& track, std::span<const Tracks::Duty> duties) {
  Buffer<Position>& positions = track.positions;
  if (!std::ranges::is_sorted(positions, {}, &Position::time)) std::ranges::stable_sort(positions, {}, &Position::time);
  for (std::size_t at = 0; at < positions.size(); ++at) {
    const std::int32_t duty = positions[at].duty;
    const bool is_inner =
        at > 0 && at + 1 < positions.size() && positions[at - 1].duty == duty && positions[at + 1].duty == duty;
    if (!is_inner && duties[duty].trip != kNone) track.spells.push_back(positions[at]);
  }
}

}  // namespace

Result<> Tracks::read(const StoredTable& table, Interval interval, Vocabulary& names) {
  origin = interval.begin;
  const auto groups = GL_TRY(table.row_groups(interval.days(), "snapshot_time", interval));
  const std::size_t slots = std::min<std::size_t>(thread_count() + 1, 6);
  std::vector<Piece> pieces(slots);
  std::vector<std::size_t> taken(slots);
  std::size_t next = 0;
  GL_TRY(Pipeline{
      slots, [&](std::size_t slot) -> Result<bool> { return (taken[slot] = next++) < groups.size(); },
      [&](std::size_t slot) { return pieces[slot].read(table.store, groups[taken[slot]], interval); },
      [&](std::size_t slot) {
        pieces[slot].move_to(*this, names);
        return Result<>{};
      }}.run());
  return in_parallel(by_vehicle.values().size(), [&](std::size_t vehicle) {
    finish(by_vehicle.values()[vehicle], duties);
    return Result<>{};
  });
}

}  // namespace gateline::fares
