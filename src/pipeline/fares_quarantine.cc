#include "pipeline/fares_quarantine.h"

#include <unordered_map>
#include <unordered_set>

#include "fares/tables.h"
#include "formats/memory_source.h"
#include "lake/layout.h"
#include "pipeline/records_feed.h"
#include "records/reader.h"

namespace gateline::pipeline {
namespace {

using lake::Type;

/// The amount that the least number of 12 digits is read as.
std::int64_t least_card_units(const records::Contract& contract) {
  const auto amount = std::ranges::find(contract.fields, "amount", &records::Field::name);
  const int implied = amount == contract.fields.end() ? 0 : amount->implied_decimals;
  std::int64_t units = 100'000'000'000;
  for (int place = implied; place < fares::kScale; ++place) units *= 10;
  return units;
}

/// Types single records, by the header of the input that they came in.
class Rereader {
 public:
  Rereader(lake::Store& store, RecordsSetup setup, const fares::BusinessDays& days)
      : store_(store),
        setup_(std::move(setup)),
        days_(days),
        names_(setup_.contract),
        reader_(setup_.contract, names_, setup_.seal(), true) {}

  Result<> read(std::string_view original, std::string_view raw_path, Quarantined& record) {
    const std::string bytes = setup_.key ? GL_TRY(setup_.key->open(original, record.entry_id)) : std::string{original};
    if (raw_path != raw_path_) GL_TRY(find_layouts(raw_path));
    record.is_read = !layouts_.empty();
    for (const records::Layout& layout : layouts_) {
      Rows& rows = block_.rows;
      rows.clear();
      GL_TRY(setup_.feed.encoding.decode(std::make_unique<MemorySource>(bytes))
                 ->read_onto(rows.text, 4 * bytes.size() + 16));
      if (layout.framing == Framing::csv) {
        rows.text.push_back('\n');
      } else {
        rows.records.push_back({0, 0, static_cast<std::uint32_t>(rows.text.size()), 1, 0});
        rows.seal();
      }
      if (reader_.read(block_, layout) && rows.size() == 1) take(record);
      if (record.amount) break;
    }
    return {};
  }

 private:
  /// One for each text of the input. There is none if it has expired.
  Result<> find_layouts(std::string_view raw_path) {
    raw_path_ = raw_path;
    layouts_.clear();
    if (!GL_TRY(store_.exists(raw_path_))) return {};
    const bool is_at_hand = !setup_.key && store_.is_local();
    for (const Member& member : GL_TRY(unpack(open_raw(store_, raw_path_, setup_.seal()),
                                              is_at_hand ? store_.locate(raw_path_) : "", setup_.feed.encoding))) {
      const Cutter cutter = GL_TRY(Cutter::open(GL_TRY(member.open())));
      if (auto layout = records::find_layout(cutter.sample(), setup_.contract, names_))
        layouts_.push_back(*std::move(layout));
    }
    return {};
  }

  /// Null unless the record has a sound value in the column.
  [[nodiscard]] const lake::ColumnValues* value(std::string_view name, Type type) const {
    const std::vector<lake::ColumnSpec>& columns = setup_.contract.shape.columns;
    const auto found = std::ranges::find(columns, name, &lake::ColumnSpec::name);
    if (found == columns.end() || found->type != type) return nullptr;
    const lake::ColumnValues& values = reader_.columns()[found - columns.begin()];
    return values.defined[0] != 0 ? &values : nullptr;
  }

  [[nodiscard]] std::string_view text(std::string_view name) const {
    const lake::ColumnValues* const values = value(name, Type::text);
    return values != nullptr ? values->texts[0] : std::string_view{};
  }

  void take(Quarantined& record) const {
    record.transaction_id = text("transaction_id");
    // A bad record's cells may have slipped, and these two are stored in the clear: neither may be a card number.
    if (text("currency").size() <= 3) record.currency = text("currency");
    if (const auto* date = value("business_date", Type::date))
      record.day = Date{static_cast<std::int32_t>(date->integers[0])};
    if (const auto* time = value("tap_timestamp", Type::timestamp)) record.day = days_.of({time->integers[0]});
    if (const auto* amount = value("amount", Type::decimal)) {
      const Result<std::int64_t> units =
          fares::rescaled(amount->integers[0], fares::amount_factor(setup_.contract.shape.columns));
      if (units && std::abs(*units) < least_card_)
        record.amount = fares::signed_amount(text("transaction_type"), *units);
    }
  }

  lake::Store& store_;
  RecordsSetup setup_;
  const fares::BusinessDays& days_;
  records::Names names_;
  records::Reader reader_;
  std::int64_t least_card_ = least_card_units(setup_.contract);
  std::string raw_path_;
  std::vector<records::Layout> layouts_;
  Cutter::Block block_;
};

/// Whether each entry that a replay has tried is settled, by the hash of its ID.
Result<std::unordered_map<std::uint64_t, bool>> read_resolutions(const lake::FeedLog& log, fares::Period period) {
  const fares::StoredTable table{log.store(), std::string{lake::kResolutions}, log.feed_id()};
  std::unordered_map<std::uint64_t, bool> settled;
  for (const fares::StoredTable::File& file : GL_TRY(table.files(period))) {
    GL_TRY(table.read(file, {{"entry_id"}, {"resolution"}}, [&](const lake::ParquetBatch& batch) {
      for (std::size_t row = 0; row < batch.rows; ++row)
        settled[hash_bytes(batch.columns[0].texts[row])] = batch.columns[1].texts[row] != "quarantined";
      return Result<>{};
    }));
  }
  return settled;
}

}  // namespace

Result<> read_quarantined(const lake::FeedLog& log, FeedConfig feed, const fares::BusinessDays& days, Date since,
                          const std::function<void(const Quarantined&)>& visit) {
  const fares::Period period{since, fares::kAllDays.to};
  const fares::StoredTable ledger{log.store(), std::string{lake::kQuarantine}, log.feed_id()};
  const auto files = GL_TRY(ledger.files(period));
  if (files.empty()) return {};
  const auto settled = GL_TRY(read_resolutions(log, period));

  const RecordsHistory history = GL_TRY(RecordsHistory::of(log, log.state()));
  if (feed.kind.empty()) {
    feed.kind = history.contract;
    feed.encoding = GL_TRY(Encoding::named(history.input.encoding.empty() ? "utf-8" : history.input.encoding));
  }
  feed.card_data = !history.key_id.empty();
  std::optional<Rereader> rereader;
  if (auto setup = RecordsSetup::of(std::move(feed)); setup && (setup->key ? setup->key->id() : "") == history.key_id)
    rereader.emplace(log.store(), *std::move(setup), days);

  // An input that is blocked enters its records each time that it comes.
  std::unordered_set<std::uint64_t> places;
  enum Column : std::uint8_t { entry_id, reason, original, raw_path };
  const auto take = [&](const lake::ParquetBatch& batch, Date arrived) -> Result<> {
    for (std::size_t row = 0; row < batch.rows; ++row) {
      const auto text = [&](Column column) { return batch.columns[column].texts[row]; };
      const std::string_view id = text(entry_id);
      const std::string_view input = input_of(text(raw_path));
      // An ID ends in the entry's line and offset.
      const std::uint64_t place = hash_bytes(input, hash_bytes(id.substr(id.rfind(':') + 1)));
      if (text(reason) == name_of(Reason::superseded) || !places.insert(place).second) continue;
      if (const auto found = settled.find(hash_bytes(id)); found != settled.end() && found->second) continue;
      Quarantined record{id, input, arrived};
      if (rereader) GL_TRY(rereader->read(text(original), text(raw_path), record));
      visit(record);
    }
    return {};
  };
  for (const fares::StoredTable::File& file : files) {
    GL_TRY(ledger.read(file, {{"entry_id"}, {"reason_code"}, {"original", Type::binary}, {"raw_path"}},
                       [&](const lake::ParquetBatch& batch) { return take(batch, file.day); }));
  }
  return {};
}

}  // namespace gateline::pipeline
