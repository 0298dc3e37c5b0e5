#include "fares/devices.h"

#include <set>

namespace gateline::fares {
namespace {

constexpr std::int64_t kOpen = INT64_MAX;

struct Row {
  std::int64_t from, to;
  std::int32_t vehicle, stop;
};

}  // namespace

Result<> DeviceMap::read(const StoredTable& table, Vocabulary& names) {
  using lake::Type;
  ByKey<std::vector<Row>> devices;
  for (const StoredTable::File& file : GL_TRY(table.files(kAllDays))) {
    GL_TRY(table.read(
        file,
        {{"device_id"}, {"valid_from", Type::timestamp}, {"valid_to", Type::timestamp}, {"vehicle_id"}, {"stop_id"}},
        [&](const lake::ParquetBatch& batch) {
          const auto columns = batch.columns;
          for (std::size_t row = 0; row < batch.rows; ++row) {
            const std::int32_t device = names.devices.key(columns[0].texts[row]);
            if (device == kNone) continue;
            devices.set(device).push_back(
                {columns[1].integers[row], columns[2].defined[row] != 0 ? columns[2].integers[row] : kOpen,
                 names.vehicles.key(columns[3].texts[row]), names.stops.key(columns[4].texts[row])});
          }
          return Result<>{};
        }));
  }

  for (std::int32_t device = 0; device < std::ssize(devices.values()); ++device) {
    std::vector<Row>& rows = devices.values()[device];
    std::ranges::sort(rows, {}, &Row::from);
    std::vector<std::pair<std::int64_t, std::size_t>> edges;
    for (std::size_t at = 0; at < rows.size(); ++at) {
      if (rows[at].to == kOpen && at + 1 < rows.size()) rows[at].to = rows[at + 1].from;
      if (rows[at].from < rows[at].to) edges.insert(edges.end(), {{rows[at].from, at}, {rows[at].to, at}});
    }
    std::ranges::sort(edges);
    std::set<std::size_t, std::greater<>> holding;
    for (const auto& [instant, at] : edges) {
      if (holding.erase(at) == 0) holding.insert(at);
      Mount mount;
      if (!holding.empty()) mount = {rows[*holding.begin()].vehicle, rows[*holding.begin()].stop};
      if (holding.size() > 1) {
        const Row& earlier = rows[*std::next(holding.begin())];
        mount.is_disputed = earlier.vehicle != mount.vehicle || earlier.stop != mount.stop;
      }
      changes_.set(device).push_back({instant, mount});
    }
  }
  return {};
}

}  // namespace gateline::fares
