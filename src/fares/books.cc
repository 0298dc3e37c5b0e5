#include "fares/books.h"

#include <atomic>

#include "base/packing.h"
#include "base/parallel.h"

namespace gateline::fares {

using lake::Type;

namespace {

/// Some rows of a row group, and their IDs.
struct Chosen {
  Result<> read(const StoredTable& table, const StoredTable::RowGroup& group, const Books::Select& select) {
    std::uint32_t passed = 0;
    const auto take = [&](const lake::ParquetBatch& batch) {
      const std::size_t known = rows.size();
      select(batch.columns[0].texts, rows);
      for (std::uint32_t& row : std::span{rows}.subspan(known)) {
        pack_text(ids, batch.columns[0].texts[row]);
        row += passed;
      }
      passed += batch.rows;
      return Result<>{};
    };
    return lake::read_parquet(table.store, group.file.key, table.readable({{"transaction_id"}}), take, group.index);
  }

  Buffer<std::uint32_t> rows;
  Buffer<char> ids;
};

/// Whether a file has a text in a column, by its footer.
Result<bool> has_any(const StoredTable& table, const StoredTable::File& file, const char* column) {
  return !GL_TRY(lake::outline_parquet(table.store, file.key, table.readable({{column}}))).filled.empty();
}

}  // namespace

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

Result<std::vector<Books::Group>> Books::groups_of(Period period) const {
  const Interval time{days_.zone.at(period.from, days_.start).seconds(),
                      days_.zone.at(period.to + 1, days_.start).seconds()};
  std::vector<Group> groups;
  for (auto& [file, index] : GL_TRY(tables_[ours].row_groups(time.days(), "tap_timestamp", time)))
    groups.emplace_back(ours, std::move(file), index);
  for (auto& [file, index] : GL_TRY(tables_[theirs].row_groups(period)))
    groups.emplace_back(theirs, std::move(file), index);
  return groups;
}

Result<> Books::read(Period period, const Visit& visit, const Select& select) {
  const std::vector<Group> groups = GL_TRY(groups_of(period));
  return share(groups.size(), [&](std::size_t worker, std::size_t at) {
    return read_group(groups[at], period, select,
                      [&](std::span<const NamedEntry> entries) { return visit(worker, entries); });
  });
}

Result<> Books::read_group(const Group& group, Period period, const Select& select,
                           const std::function<Result<>(std::span<const NamedEntry>)>& visit) {
  const Side side = group.side;
  const StoredTable& table = tables_[side];
  // Most of the days around a period have none of the IDs, so those are read first.
  Chosen chosen;
  if (select) {
    GL_TRY(chosen.read(table, {group.file, group.index}, select));
    if (chosen.rows.empty()) return {};
  }

  enum Column : std::uint8_t { id, when, amount, currency, run, line, type };
  const std::vector<lake::ColumnSpec> wanted =
      table.readable({{select ? "" : "transaction_id"},
                      side == ours ? lake::ColumnSpec{"tap_timestamp", Type::timestamp}
                                   : lake::ColumnSpec{"business_date", Type::date},
                      {"amount", Type::decimal},
                      {"currency"},
                      {"run_id"},
                      {"source_line", Type::int64},
                      {side == ours ? "transaction_type" : ""}});
  // A day in UTC meets at most these business days.
  const Date first = group.file.day + -2;
  std::array<std::int64_t, 3> starts{};
  for (int at = 0; at < 3; ++at) starts[at] = days_.zone.at(first + (at + 1), days_.start).micros;

  const std::int64_t factor = amount_factor(table.columns);
  NameCache currency_names{currencies, currency_code};
  NameCache run_names{runs};
  Buffer<std::int32_t> currency_keys;
  Buffer<std::int32_t> run_keys;
  Buffer<NamedEntry> entries;
  std::size_t passed = 0;
  std::size_t next_chosen = 0;
  Unpacker chosen_ids{chosen.ids.data()};
  const auto take = [&](const lake::ParquetBatch& batch) -> Result<> {
    const std::size_t offset = std::exchange(passed, passed + batch.rows);
    const auto has_chosen = [&] { return next_chosen < chosen.rows.size() && chosen.rows[next_chosen] < passed; };
    if (select && !has_chosen()) return {};
    const auto columns = batch.columns;
    keys_of(columns[currency].texts, currency_names, currency_keys);
    keys_of(columns[run].texts, run_names, run_keys);
    entries.resize(batch.rows);
    NamedEntry* end = entries.data();
    const auto add = [&] [[gnu::always_inline]] (std::size_t row, std::string_view name) {
      const std::int64_t time = columns[when].integers[row];
      const Date day = side == theirs
                           ? Date{static_cast<std::int32_t>(time)}
                           : first + (int{time >= starts[0]} + int{time >= starts[1]} + int{time >= starts[2]});
      *end = {{signed_amount(columns[type].texts[row], columns[amount].integers[row]), day,
               currency_keys[row] == kNone ? default_currency : currency_keys[row], run_keys[row],
               static_cast<std::uint32_t>(columns[line].integers[row]), side},
              name};
      end += period.holds(day) ? 1 : 0;
    };
    for (; has_chosen(); ++next_chosen) add(chosen.rows[next_chosen] - offset, chosen_ids.text());
    for (std::size_t row = 0, rows = select ? 0 : batch.rows; row < rows; ++row) add(row, columns[id].texts[row]);
    for (NamedEntry* entry = entries.data(); factor != 1 && entry != end; ++entry)
      entry->amount = GL_TRY(rescaled(entry->amount, factor));
    return visit({entries.data(), end});
  };
  return lake::read_parquet(table.store, group.file.key, wanted, take, group.index);
}

Result<bool> Books::names_transactions(Period period) const {
  for (const StoredTable::File& file : GL_TRY(tables_[theirs].files(period))) {
    if (GL_TRY(has_any(tables_[theirs], file, "transaction_id"))) return true;
  }
  return false;
}

Result<std::set<std::int32_t>> Books::currencies_in(Period period) {
  NameCache names{currencies, currency_code};
  Buffer<std::int32_t> keys;
  std::set<std::int32_t> found;
  for (const StoredTable& table : tables_) {
    for (const StoredTable::File& file : GL_TRY(table.files(period))) {
      if (!GL_TRY(has_any(table, file, "currency"))) continue;
      GL_TRY(table.read(file, {{"currency"}}, [&](const lake::ParquetBatch& batch) {
        keys_of(batch.columns[0].texts, names, keys);
        found.insert(keys.begin(), std::ranges::unique(keys).begin());
        return Result<>{};
      }));
    }
  }
  found.erase(kNone);
  return found;
}

}  // namespace gateline::fares
