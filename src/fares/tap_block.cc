#include "fares/tap_block.h"

namespace gateline::fares {
namespace {

enum Column : std::uint8_t { id, time, device, media, type, amount, currency, vehicle, stop, lat, lon, run, line };

constexpr std::size_t kBlockRows = 16 << 10;
constexpr std::size_t kBlockIdBytes = 4 << 20;

}  // namespace

TapReader::TapReader(const StoredTable& table, std::vector<StoredTable::RowGroup> groups, Interval interval,
                     Vocabulary& names)
    : table_(table),
      groups_(std::move(groups)),
      interval_(interval),
      names_(names),
      columns_(table.readable({{"transaction_id"},
                               {"tap_timestamp", lake::Type::timestamp},
                               {"device_id"},
                               {"fare_media_type"},
                               {"transaction_type"},
                               {"amount", lake::Type::decimal},
                               {"currency"},
                               {"vehicle_id"},
                               {"origin_stop_id"},
                               {"lat", lake::Type::float64},
                               {"lon", lake::Type::float64},
                               {"run_id"},
                               {"source_line", lake::Type::int64}})) {}

Result<bool> TapReader::next(TapBlock& block) {
  block.taps.clear();
  block.cargo.clear();
  block.ids.clear();
  block.id_starts.assign(1, 0);
  while (block.taps.size() < kBlockRows && block.ids.size() < kBlockIdBytes) {
    if (!scan_) {
      if (next_group_ == groups_.size()) break;
      const StoredTable::RowGroup& group = groups_[next_group_++];
      scan_.emplace(GL_TRY(lake::ParquetScan::open(table_.store, group.file.key, columns_, group.index)));
    }
    const lake::ParquetBatch batch = GL_TRY(scan_->next());
    if (batch.rows == 0) {
      scan_.reset();
    } else {
      GL_TRY(take(batch, block));
    }
  }
  return !block.taps.empty();
}

Result<> TapReader::take(const lake::ParquetBatch& batch, TapBlock& block) {
  const auto columns = batch.columns;
  const std::int64_t factor = amount_factor(table_.columns);
  const auto keys = [&](Column column, Names& names) { return keys_of(columns[column].texts, names, keys_[column]); };
  const auto devices = keys(device, names_.devices);
  const auto vehicles = keys(vehicle, names_.vehicles);
  const auto stops = keys(stop, names_.stops);
  const auto medias = keys(media, names_.media);
  const auto currencies = keys(currency, names_.currencies);
  const auto runs = keys(run, names_.runs);
  for (std::size_t row = 0; row < batch.rows; ++row) {
    const std::int64_t micros = columns[time].integers[row];
    if (micros < interval_.begin * kMicrosPerSecond || micros >= interval_.end * kMicrosPerSecond) continue;
    const bool is_placed = (columns[lat].defined[row] & columns[lon].defined[row]) != 0;
    block.taps.push_back({micros, devices[row], vehicles[row], stops[row],
                          Place::of(is_placed, columns[lat].reals[row], columns[lon].reals[row])});
    const std::int64_t units = GL_TRY(rescaled(columns[amount].integers[row], factor));
    block.cargo.push_back({std::abs(units), columns[line].integers[row], medias[row], currencies[row], runs[row],
                           is_refund(columns[type].texts[row], units)});
    append(block.ids, columns[id].texts[row]);
    block.id_starts.push_back(block.ids.size());
  }
  return {};
}

}  // namespace gateline::fares
