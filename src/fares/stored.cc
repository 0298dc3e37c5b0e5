#include "fares/stored.h"

#include <algorithm>

#include "base/parallel.h"
#include "fares/tables.h"
#include "lake/layout.h"
#include "lake/side_by_side.h"

namespace gateline::fares {
namespace {

/// Runs tasks that each make a request of a store: many at once in a bucket.
Result<> ask(const lake::Store& store, std::size_t count, const std::function<Result<>(std::size_t)>& task) {
  return store.is_local() ? in_parallel(count, task) : lake::side_by_side(count, lake::kMostAtOnce, task);
}

}  // namespace

std::unexpected<Error> too_much_money() {
  return refuse("an amount or a day's sum has over 14 digits before the point");
}

Result<std::vector<Date>> StoredTable::days() const {
  std::vector<Date> found;
  for (const std::string& folder : GL_TRY(store.list_folders(lake::feed_folder(root, feed_id)))) {
    const std::optional<Date> day = lake::partition_date(folder, partition_key);
    if (day) found.push_back(*day);
  }
  return found;
}

Result<std::vector<StoredTable::File>> StoredTable::files(Period period) const {
  std::vector<Date> dates = GL_TRY(days());
  std::erase_if(dates, [&](Date day) { return !period.holds(day); });
  std::vector<std::vector<std::string>> keys(dates.size());
  GL_TRY(ask(store, dates.size(), [&](std::size_t at) -> Result<> {
    keys[at] =
        GL_TRY(store.list(formatted("{}{}={}/", lake::feed_folder(root, feed_id), partition_key, dates[at].iso())));
    return {};
  }));
  std::vector<File> found;
  for (std::size_t at = 0; at < dates.size(); ++at) {
    for (std::string& key : keys[at]) {
      if (key.ends_with(".parquet")) found.emplace_back(std::move(key), dates[at]);
    }
  }
  return found;
}

Result<std::vector<StoredTable::RowGroup>> StoredTable::row_groups(Period period, std::string_view column,
                                                                   Interval interval) const {
  const std::vector<File> all = GL_TRY(files(period));
  std::vector<std::vector<int>> indexes(all.size());
  GL_TRY(ask(store, all.size(), [&](std::size_t at) -> Result<> {
    indexes[at] = GL_TRY(lake::groups_between(store, all[at].key, column, interval.begin * kMicrosPerSecond,
                                              interval.end * kMicrosPerSecond - 1));
    return {};
  }));
  std::vector<RowGroup> found;
  for (std::size_t at = 0; at < all.size(); ++at) {
    for (const int index : indexes[at]) found.emplace_back(all[at], index);
  }
  return found;
}

std::vector<lake::ColumnSpec> StoredTable::readable(std::vector<lake::ColumnSpec> wanted) const {
  for (lake::ColumnSpec& column : wanted) {
    const auto stored = std::ranges::find(columns, column.name, &lake::ColumnSpec::name);
    if (stored != columns.end() && stored->type != column.type) column.name.clear();
  }
  return wanted;
}

std::int64_t amount_factor(std::span<const lake::ColumnSpec> columns) {
  const auto amount = std::ranges::find(columns, "amount", &lake::ColumnSpec::name);
  std::int64_t factor = 1;
  for (int scale = amount == columns.end() ? kScale : amount->scale; scale < kScale; ++scale) factor *= 10;
  return factor;
}

StoredTable fares_table(lake::Store& store, std::string_view name, const std::string& feed_id) {
  return {store, lake::fares_root(name), feed_id, {}, "service_date"};
}

Result<lake::Sink*> replace_day(const lake::FeedLog& log, lake::Transaction& transaction, std::string_view name,
                                Date day) {
  // Under a new name, since the old files go first: a tap that changes its day is then never seen in both.
  const std::string partition = lake::fares_partition(name, log.feed_id(), day);
  for (std::string& key : GL_TRY(log.store().list(partition))) transaction.remove(std::move(key));
  return &transaction.stage(partition + lake::part_name(log.next_sequence()));
}

}  // namespace gateline::fares
