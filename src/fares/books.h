#pragma once

#include <optional>
#include <set>

#include "base/zone.h"
#include "fares/names.h"
#include "fares/stored.h"

namespace gateline::fares {

enum Side : std::uint8_t { ours, theirs };

/// A tap or a settlement, less its transaction_id.
struct Entry {
  /// A refund's is negative.
  std::int64_t amount;
  Date day;
  std::int32_t currency, run;
  std::uint32_t line;
  Side side;
};

struct NamedEntry : Entry {
  std::string_view id;
};

/// Says which business day an instant is in.
struct BusinessDays {
  Zone zone;
  /// Seconds after midnight on the clock.
  std::int32_t start = 0;

  [[nodiscard]] Date of(Instant instant) const;
};

/// Currency codes are the same in any letter case.
std::string currency_code(std::string_view text);

/// The taps and the settlements, as entries by business day.
class Books {
 public:
  Books(StoredTable taps, StoredTable settlements, BusinessDays days)
      : tables_{std::move(taps), std::move(settlements)}, days_(days) {}

  using Visit = std::function<Result<>(std::size_t worker, std::span<const NamedEntry>)>;
  /// Appends the positions of the IDs that it wants.
  using Select = std::function<void(std::span<const std::string_view> ids, Buffer<std::uint32_t>& rows)>;
  /// Visits those of a period, in no order, from up to workers() threads. The IDs last for the call.
  Result<> read(Period period, const Visit& visit, const Select& select = {});
  /// Whether any settlement of the period has a transaction_id.
  [[nodiscard]] Result<bool> names_transactions(Period period) const;
  /// The currencies that the files of some days name.
  Result<std::set<std::int32_t>> currencies_in(Period period);

  /// Each holds a pile in memory, so more cores do not bring more of them.
  static std::size_t workers();
  /// Runs task(worker, 0) to task(worker, count - 1).
  static Result<> share(std::size_t count, const std::function<Result<>(std::size_t worker, std::size_t)>& task);

  Names currencies, runs;
  /// What a record that names no currency is in.
  std::int32_t default_currency = kNone;

 private:
  struct Group {
    Side side;
    StoredTable::File file;
    int index;
  };

  [[nodiscard]] Result<std::vector<Group>> groups_of(Period period) const;
  Result<> read_group(const Group& group, Period period, const Select& select,
                      const std::function<Result<>(std::span<const NamedEntry>)>& visit);

  std::array<StoredTable, 2> tables_;
  BusinessDays days_;
};

}  // namespace gateline::fares
