#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/zone.h"
#include "lake/parquet_reader.h"

namespace gateline::lake {

/// A version of a timetable in a lake.
struct StoredTimetable {
  Store& store;
  std::string feed_id;
  Date feed_date;

  /// Calls `visit` for each row of a table, such as `trips`.
  Result<> each_row(std::string_view table, const std::vector<ColumnSpec>& columns,
                    const std::function<void(std::span<const ColumnValues>, std::size_t row)>& visit) const;
};

/// When the services of a stored timetable run, and in which time zone.
class StoredCalendar {
 public:
  static Result<StoredCalendar> read(const StoredTimetable& timetable);

  [[nodiscard]] const Zone& zone() const { return zone_; }
  /// A number for runs(), or -1 for a service_id without dates.
  [[nodiscard]] std::int32_t service(std::string_view id) const;
  [[nodiscard]] bool runs(std::int32_t service, Date date) const;
  /// Adds up the weights of the services that run on each date. The dates are in order, and none has a sum of 0.
  [[nodiscard]] std::vector<std::pair<Date, std::uint64_t>> sum_by_date(
      const std::map<std::int32_t, std::uint64_t>& weights) const;

 private:
  struct Service {
    Date first, last;
    /// Bit 0 is Monday.
    unsigned weekdays = 0;
    /// True for a date that is added.
    std::map<Date, bool> exceptions;
  };

  explicit StoredCalendar(Zone zone) : zone_(zone) {}
  Service& add(std::string_view id);

  Zone zone_;
  std::map<std::string, std::int32_t, std::less<>> numbers_;
  std::vector<Service> services_;
};

}  // namespace gateline::lake
