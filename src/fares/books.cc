#include "fares/books.h"

#include <atomic>

#include "base/parallel.h"

namespace gateline::fares {

using lake::Type;

Date BusinessDays::of(Instant instant) const {
  const Date date = zone.date_at(instant);
  return instant < zone.at(date, start) ? date + -1 : date;
}

std::string currency_code(std::string_view text) {
  std::string code{text};
  for (char& letter : code) letter = letter >= 'a' && letter <= 'z' ? static_cast<char>(letter - 'a' + 'A') : letter;
  return code;
}

std::size_t Books::workers() { return std::min<std::size_t>(thread_count(), 4); }

Result<> Books::share(std::size_t count, const std::function<Result<>(std::size_t, std::size_t)>& task) {
  std::atomic<std::size_t> next = 0;
  return in_parallel(workers(), [&](std::size_t worker) -> Result<> {
    for (std::size_t at = next++; at < count; at = next++) GL_TRY(task(worker, at));
    return {};
  });
}

Result<> Books::read(Period period, const Visit& visit) {
  const Instant begin = days_.zone.at(period.from, days_.start);
  const Instant last{days_.zone.at(period.to + 1, days_.start).micros - 1};
  const auto taps = GL_TRY(tables_[ours].files({begin.date(), last.date()}));
  const auto settlements = GL_TRY(tables_[theirs].files(period));
  return share(taps.size() + settlements.size(), [&](std::size_t worker, std::size_t at) {
    const bool is_taps = at < taps.size();
    return read_file(is_taps ? ours : theirs, is_taps ? taps[at] : settlements[at - taps.size()], period,
                     [&](std::span<const NamedEntry> entries) { return visit(worker, entries); });
  });
}

Result<> Books::read_file(Side side, const StoredTable::File& file, Period period,
                          const std::function<Result<>(std::span<const NamedEntry>)>& visit) {
  enum Column : std::uint8_t { id, when, amount, currency, run, line, type };
  const std::vector<lake::ColumnSpec> wanted{
      {"transaction_id"},
      side == ours ? lake::ColumnSpec{"tap_timestamp", Type::timestamp} : lake::ColumnSpec{"business_date", Type::date},
      {"amount", Type::decimal},
      {"currency"},
      {"run_id"},
      {"source_line", Type::int64},
      {side == ours ? "transaction_type" : ""}};
  // A day in UTC meets at most these business days.
  const Date first = file.day + -2;
  std::array<std::int64_t, 3> starts{};
  for (int at = 0; at < 3; ++at) starts[at] = days_.zone.at(first + (at + 1), days_.start).micros;

  const std::int64_t factor = amount_factor(tables_[side].columns);
  NameCache currency_keys{currencies, currency_code};
  NameCache run_keys{runs};
  Buffer<NamedEntry> entries;
  return tables_[side].read(file, wanted, [&](const lake::ParquetBatch& batch) -> Result<> {
    const auto columns = batch.columns;
    entries.resize(batch.rows);
    std::size_t kept = 0;
    for (std::size_t row = 0; row < batch.rows; ++row) {
      const std::int64_t time = columns[when].integers[row];
      const Date day = side == theirs
                           ? Date{static_cast<std::int32_t>(time)}
                           : first + (int{time >= starts[0]} + int{time >= starts[1]} + int{time >= starts[2]});
      if (!period.holds(day)) continue;
      const std::int64_t units = GL_TRY(rescaled(columns[amount].integers[row], factor));
      const std::int32_t named = currency_keys.key(columns[currency].texts[row]);
      entries[kept++] = {
          {columns[type].texts[row] == "refund" ? -units : units, day, named == kNone ? default_currency : named,
           run_keys.key(columns[run].texts[row]), static_cast<std::uint32_t>(columns[line].integers[row]), side},
          columns[id].texts[row]};
    }
    return visit(std::span{entries}.first(kept));
  });
}

Result<bool> Books::names_transactions(Period period) const {
  for (const StoredTable::File& file : GL_TRY(tables_[theirs].files(period))) {
    const auto columns = tables_[theirs].readable({{"transaction_id"}});
    if (!GL_TRY(lake::outline_parquet(tables_[theirs].store, file.key, columns)).filled.empty()) return true;
  }
  return false;
}

}  // namespace gateline::fares
