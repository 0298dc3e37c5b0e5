#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "base/text.h"
#include "base/time.h"
#include "lake/commit.h"
#include "lake/parquet_reader.h"

namespace gateline::fares {

inline constexpr std::int32_t kHour = 3600;

/// Amounts are stored in 18 digits.
inline constexpr std::int64_t kMostUnits = 999'999'999'999'999'999;

std::unexpected<Error> too_much_money();

/// What takes the `amount` among some columns to kScale.
std::int64_t amount_factor(std::span<const lake::ColumnSpec> columns);

/// Takes a stored amount to kScale, by its table's amount_factor().
inline Result<std::int64_t> rescaled(std::int64_t units, std::int64_t factor) {
  if (factor != 1 && std::abs(units) > kMostUnits / factor) return too_much_money();
  return units * factor;
}

inline constexpr std::string_view kRefund = "refund";

/// A feed's contract may let in another letter case, or an amount that is negative already.
inline bool is_refund(std::string_view type, std::int64_t amount) {
  return amount < 0 || (type.size() == kRefund.size() && ascii_lower(type) == kRefund);
}

/// What a tap or a settlement adds to revenue.
inline std::int64_t signed_amount(std::string_view type, std::int64_t amount) {
  return is_refund(type, amount) ? -std::abs(amount) : amount;
}

/// Both ends are in it.
struct Period {
  Date from, to;

  [[nodiscard]] bool holds(Date date) const { return from <= date && date <= to; }
  [[nodiscard]] Period widened(std::int32_t days) const { return {from + -days, to + days}; }
};

inline constexpr Period kAllDays{Date{INT32_MIN}, Date{INT32_MAX}};

/// Seconds from 1970.
constexpr std::int64_t seconds_of(std::int64_t micros) { return Instant{micros}.seconds(); }

/// In seconds from 1970, without its end.
struct Interval {
  std::int64_t begin = 0, end = 0;

  [[nodiscard]] bool holds(std::int64_t time) const { return begin <= time && time < end; }
  [[nodiscard]] bool empty() const { return begin >= end; }
  [[nodiscard]] Interval widened(std::int64_t seconds) const { return {begin - seconds, end + seconds}; }
  [[nodiscard]] Interval within(Interval other) const {
    return {std::max(begin, other.begin), std::min(end, other.end)};
  }
  /// The days that it touches in UTC.
  [[nodiscard]] Period days() const { return {Instant::of_seconds(begin).date(), Instant::of_seconds(end - 1).date()}; }
};

/// One feed's part of a table that is partitioned by date. Read it under the feed's lock.
struct StoredTable {
  struct File {
    std::string key;
    Date day;
  };
  struct RowGroup {
    File file;
    int index;
  };

  /// The dates of its partitions, in order.
  [[nodiscard]] Result<std::vector<Date>> days() const;
  [[nodiscard]] Result<std::vector<File>> files(Period period) const;
  /// Those that may hold a row whose `column`, a timestamp, is in the interval; with no column, all.
  [[nodiscard]] Result<std::vector<RowGroup>> row_groups(Period period, std::string_view column = {},
                                                         Interval interval = {}) const;
  /// Renames the columns that the feed's contract gives another type, so that they read as null.
  [[nodiscard]] std::vector<lake::ColumnSpec> readable(std::vector<lake::ColumnSpec> wanted) const;
  Result<> read(const File& file, std::vector<lake::ColumnSpec> wanted,
                const std::function<Result<>(const lake::ParquetBatch&)>& visit) const {
    return lake::read_parquet(store, file.key, readable(std::move(wanted)), visit);
  }

  lake::Store& store;
  std::string root, feed_id;
  /// The contract's, for a feed of records.
  std::vector<lake::ColumnSpec> columns;
  std::string_view partition_key = "dt";
};

/// One of the tables under valid/fares.
StoredTable fares_table(lake::Store& store, std::string_view name, const std::string& feed_id);

/// Stages a day's one file of such a table, in place of the last.
Result<lake::Sink*> replace_day(const lake::FeedLog& log, lake::Transaction& transaction, std::string_view name,
                                Date day);

}  // namespace gateline::fares
