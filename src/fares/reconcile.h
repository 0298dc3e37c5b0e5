#pragma once

#include <map>

#include "fares/books.h"
#include "fares/piles.h"

namespace gateline::fares {

/// In units of kScale.
using Money = __int128;

/// What a part of a variance is due to. These are the classes of open item.
enum class Cause : std::uint8_t {
  other_day,
  in_transit,
  overdue,
  settled_late,
  amount_differs,
  only_theirs,
  duplicate_reference,
  total_differs,
};
inline constexpr std::array<std::string_view, 8> kCauses{"other_day",           "in_transit",     "overdue",
                                                         "settled_late",        "amount_differs", "only_theirs",
                                                         "duplicate_reference", "total_differs"};

struct Sum {
  std::uint64_t records = 0;
  Money amount = 0;

  void operator+=(const Sum& more) {
    records += more.records;
    amount += more.amount;
  }
};

/// A business day in one currency.
struct Line {
  [[nodiscard]] Money variance() const { return sides[ours].amount - sides[theirs].amount; }
  void operator+=(const Line& more);

  /// By Side.
  std::array<Sum, 2> sides, quarantined;
  /// Some of the quarantined records could not be read again.
  std::array<bool, 2> is_unread{};
  Money refunds = 0;
  /// What each run's input adds.
  std::map<std::pair<Side, std::int32_t>, Sum> runs;

  /// They add up to the variance.
  std::array<Money, kCauses.size()> causes{};
  /// The sizes of the open items that are neither in transit nor on another day.
  Money unexplained = 0;
  std::uint64_t open_items = 0;
  /// The taps that have no settlement of their own for their amount.
  std::uint64_t unmatched = 0;
  std::uint64_t free_rides = 0;

  /// The settlements that name no transaction, and the first of them.
  Sum totals;
  std::optional<Entry> first_total;
};

/// By day and currency.
using Lines = std::map<std::pair<Date, std::int32_t>, Line>;

/// An open item, less its transaction_id. One that is about a whole day has no ID, and its entries are sums.
struct Item {
  Cause cause;
  Date day;
  std::int32_t currency;
  /// Its part of the day's variance.
  std::int64_t variance;
  std::optional<Entry> tap, settlement;
};

class Suspects;

struct Terms {
  /// A settlement may take this many days.
  std::int32_t lag_days = 3;
  /// How far from its tap a settlement is looked for.
  std::int32_t search_days = 35;
  Date as_of;
  /// Whether a settlement within the lag may bear another date than its tap.
  bool allows_other_day = false;
  std::int64_t tolerance = 0;
};

enum class Balance : std::uint8_t { balanced, in_transit, variance };
inline constexpr std::array<std::string_view, 3> kBalances{"balanced", "in_transit", "variance"};

Balance balance_of(const Line& line, const Terms& terms);

/// The taps of a period against the settlements.
class Reconciliation {
 public:
  /// If the books have no default currency and the period names just one, that becomes it. A period that names none
  /// goes by the days around it.
  Reconciliation(Books& books, Period period, Terms terms);

  Result<> run();

  Lines& lines() { return lines_; }
  /// In order of currency, cause and ID, for each half a million or so.
  Result<> each_item(Date day, const std::function<Result<>(const Item&, std::string_view id)>& visit) const;

 private:
  Result<> add_up(Suspects* suspects);
  Result<> explain(const Suspects& suspects);
  Result<> explain_pile(std::size_t worker, std::string_view packed, Lines& found);
  Result<> explain_totals(bool is_itemised);
  Result<> note(std::size_t worker, const Item& item, std::string_view id, Line& line);

  Books& books_;
  Period period_;
  /// The days in which its entries may have their partners.
  Period around_;
  Terms terms_;
  Lines lines_;
  /// The days that have lines, each with a pile of items.
  std::map<Date, std::size_t> piles_;
  std::optional<Piles> items_;
};

}  // namespace gateline::fares
