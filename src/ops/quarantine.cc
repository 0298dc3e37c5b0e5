#include "ops/quarantine.h"

#include <set>
#include <unordered_map>

#include "base/format.h"
#include "base/hash.h"
#include "lake/json_rows.h"
#include "lake/layout.h"
#include "lake/ledger.h"

namespace gateline::ops {
namespace {

std::size_t position_of(std::string_view column) {
  const auto columns = lake::quarantine_columns();
  return std::ranges::find(columns, column, &lake::ColumnSpec::name) - columns.begin();
}

bool is_wanted(std::string_view key, const LedgerFilter& filter) {
  const std::optional<Date> day = lake::partition_date(key, "dt");
  return day && day >= filter.from.value_or(*day) && day <= filter.to.value_or(*day) &&
         (filter.tier.empty() || lake::partition_value(key, "severity_tier") == filter.tier);
}

Result<std::vector<std::string>> in_order_of_commit(lake::Store& store, std::string_view table,
                                                    std::string_view feed_id) {
  std::vector<std::string> keys = GL_TRY(store.list(lake::feed_folder(table, feed_id)));
  std::erase_if(keys, [](std::string_view key) { return !key.ends_with(".parquet"); });
  std::ranges::stable_sort(keys, {}, [](std::string_view key) { return key.substr(key.rfind('/')); });
  return keys;
}

/// The last resolution of each of a feed's entries that has one.
class LastResolutions {
 public:
  Result<> read(lake::Store& store, std::string_view feed_id) {
    const std::vector<lake::ColumnSpec> columns{
        {"entry_id"}, {"resolution"}, {"rule_id"}, {"reason_code"}, {"message"}};
    for (const std::string& key : GL_TRY(in_order_of_commit(store, lake::kResolutions, feed_id))) {
      GL_TRY(lake::read_parquet(store, key, columns, [&](const lake::ParquetBatch& batch) {
        for (std::size_t row = 0; row < batch.rows; ++row) {
          const auto text = [&](int column) { return std::string{batch.columns[column].texts[row]}; };
          add(batch.columns[0].texts[row], {text(1), text(2), text(3), text(4)});
        }
        return Result<>{};
      }));
    }
    return {};
  }

  [[nodiscard]] const Resolution* find(std::string_view entry_id) const {
    const auto found = by_entry_.find(hash_bytes(entry_id));
    return found == by_entry_.end() ? nullptr : found->second;
  }

 private:
  void add(std::string_view entry_id, Resolution resolution) {
    by_entry_[hash_bytes(entry_id)] = &*distinct_.insert(std::move(resolution)).first;
  }

  std::set<Resolution> distinct_;
  std::unordered_map<std::uint64_t, const Resolution*> by_entry_;
};

bool has_value(const LedgerEntry& entry, std::size_t column, std::string_view value) {
  if (entry.batch.columns[column].texts[entry.row] == value) return true;
  if (entry.replayed == nullptr) return false;
  const std::string_view name = lake::quarantine_columns()[column].name;
  return (name == "rule_id" && entry.replayed->rule_id == value) ||
         (name == "reason_code" && entry.replayed->reason_code == value);
}

}  // namespace

bool LedgerEntry::is_sealed() const {
  return batch.columns[position_of("raw_path")].texts[row].ends_with(records::kSealedExtension);
}

Result<std::optional<std::string>> LedgerEntry::original(const records::Seal* seal) const {
  const std::string_view stored = batch.columns[position_of("original")].texts[row];
  if (!is_sealed()) return std::string{stored};
  if (seal == nullptr) return std::nullopt;
  return GL_TRY(seal->open(stored, batch.columns[position_of("entry_id")].texts[row]));
}

std::string LedgerEntry::text(const std::optional<std::string>& original) const {
  const auto cell = [&](std::string_view column) {
    return printable(batch.columns[position_of(column)].texts[row], 240);
  };
  const std::string what = cell("scope") == "cell" ? "the cell " + cell("field_path") : "the row";
  std::string grounds = formatted("{} ({})\n  {}\n", cell("rule_id"), cell("reason_code"), cell("message"));
  if (replayed != nullptr && replayed->is_settled()) {
    grounds += formatted("  A replay settled it: {}.\n", printable(replayed->resolution));
  } else if (replayed != nullptr) {
    grounds = formatted("{} ({}), as of its last replay\n  {}\n", printable(replayed->rule_id),
                        printable(replayed->reason_code), printable(replayed->message, 240));
  }
  return formatted("{} {} {}:{}  {}, {}  | {}\n\n", tier, feed_id, cell("table_name"),
                   batch.columns[position_of("source_line")].integers[row], what, grounds,
                   printable(original.value_or("(sealed; --unseal shows it)"), 240));
}

std::string LedgerEntry::json(const std::optional<std::string>& original) const {
  // Spelt out, since a ledger has millions of entries and a document for each takes four times as long.
  const auto string = [](std::string_view bytes) { return lake::json_string(to_utf8(bytes)); };
  std::string line = R"({"feed_id":)" + string(feed_id);
  const auto add = [&](std::string_view name, std::string_view value) {
    line.append(",\"").append(name).append("\":").append(value);
  };
  add("severity_tier", string(tier));
  const auto columns = lake::quarantine_columns();
  for (std::size_t at = 0; at < columns.size(); ++at) {
    const lake::ColumnValues& values = batch.columns[at];
    const auto& [name, type, scale] = columns[at];
    if (type == lake::Type::binary) {
      add(name, original ? string(*original) : "null");
    } else if (values.defined[row] == 0) {
      add(name, "null");
    } else if (type == lake::Type::timestamp) {
      add(name, string(Instant{values.integers[row]}.iso()));
    } else {
      add(name, type == lake::Type::int64 ? std::to_string(values.integers[row]) : string(values.texts[row]));
    }
  }
  if (original && !is_utf8(*original)) add("original_hex", string(to_hex(*original)));
  if (is_sealed()) add("sealed", "true");
  add("resolution", replayed != nullptr ? string(replayed->resolution) : "null");
  if (replayed != nullptr && !replayed->is_settled()) {
    add("last_replay", formatted(R"({{"rule_id":{},"reason_code":{},"message":{}}})", string(replayed->rule_id),
                                 string(replayed->reason_code), string(replayed->message)));
  }
  return line + "}\n";
}

Result<> read_ledger(lake::Store& store, std::string_view feed_id, const LedgerFilter& filter,
                     const std::function<Result<>(const LedgerEntry&)>& visit) {
  std::vector<std::string> keys;
  LastResolutions resolutions;
  {
    // Entries never change, so the lock need not outlast the listing, or hold up a run behind a pager.
    const lake::FeedLog log = GL_TRY(lake::FeedLog::open(store, feed_id));
    keys = GL_TRY(in_order_of_commit(store, lake::kQuarantine, feed_id));
    GL_TRY(resolutions.read(store, feed_id));
  }
  const std::size_t id_column = position_of("entry_id");
  std::vector<std::pair<std::size_t, std::string_view>> tests;
  for (const auto& [column, value] : filter.equal) tests.emplace_back(position_of(column), value);

  for (const std::string& key : keys) {
    if (!is_wanted(key, filter)) continue;
    if (!GL_TRY(store.exists(key)))
      return fail(Blame::outside, "the ledger was compacted while it was read; run again");
    const std::string_view tier = lake::partition_value(key, "severity_tier").value_or("");
    GL_TRY(lake::read_parquet(store, key, lake::quarantine_columns(), [&](const lake::ParquetBatch& batch) -> Result<> {
      for (std::size_t row = 0; row < batch.rows; ++row) {
        const LedgerEntry entry{feed_id, tier, batch, row, resolutions.find(batch.columns[id_column].texts[row])};
        const auto passes = [&](const auto& test) { return has_value(entry, test.first, test.second); };
        if (std::ranges::all_of(tests, passes)) GL_TRY(visit(entry));
      }
      return {};
    }));
  }
  return {};
}

}  // namespace gateline::ops
