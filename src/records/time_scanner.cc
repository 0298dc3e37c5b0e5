#include "records/time_scanner.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <span>
#include <string>

#include "base/characters.h"
#include "base/text.h"

namespace gateline::records {
namespace {

constexpr auto kMonths =
    std::to_array<std::string_view>({"january", "february", "march", "april", "may", "june", "july", "august",
                                     "september", "october", "november", "december"});
constexpr auto kWeekdays =
    std::to_array<std::string_view>({"monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"});

/// Each step takes what it finds off the front of the text, and says whether it found it.
class Scanner {
 public:
  Scanner(std::string_view text, TimeParts& parts) : text_(text), parts_(parts) {}

  /// Whether all was read. It applies what bears on another part, which may have come later.
  bool finish() {
    if (is_pm_ && parts_.hour > 12) return false;
    if (is_pm_) parts_.hour = parts_.hour % 12 + (*is_pm_ ? 12 : 0);
    return done() && (!day_of_year_ || day_of_year(*day_of_year_));
  }

  bool moment() {
    if (int weekday = 0; name(kWeekdays, weekday)) skip_all(", ");
    if (digits() == 8 || digits() == 14) {
      if (!(number(4, 4, parts_.year) && number(2, 2, parts_.month) && number(2, 2, parts_.day))) return false;
    } else if (!date()) {
      return false;
    }
    if (!skip_one("Tt")) skip_all(", ");
    return done() || clock();
  }

  bool clock() {
    parts_.has_clock = true;
    if (digits() == 6) {
      if (!(number(2, 2, parts_.hour) && number(2, 2, parts_.minute) && number(2, 2, parts_.second))) return false;
    } else if (!(number(1, 2, parts_.hour) && skip_one(":") && number(2, 2, parts_.minute)) ||
               (skip_one(":") && !number(2, 2, parts_.second))) {
      return false;
    }
    if (skip_one(".,") && !fraction()) return false;
    skip_all(" ");
    if (half_day()) skip_all(" ");
    return done() || zone();
  }

  bool directive(char letter) {
    int other = 0;
    switch (letter) {
      case 'Y':
        return number(4, 4, parts_.year);
      case 'y':
        if (!number(2, 2, other)) return false;
        parts_.year = other + (other < 69 ? 2000 : 1900);
        return true;
      case 'm':
        return number(1, 2, parts_.month);
      case 'b':
      case 'B':
        return name(kMonths, parts_.month);
      case 'd':
        return number(1, 2, parts_.day);
      case 'j':
        return number(1, 3, day_of_year_.emplace());
      case 'a':
      case 'A':
        return name(kWeekdays, other);
      case 'H':
      case 'I':
        parts_.has_clock = true;
        return number(1, 2, parts_.hour);
      case 'p':
        return half_day();
      case 'M':
        return number(1, 2, parts_.minute);
      case 'S':
        return number(1, 2, parts_.second);
      case 'f':
        return fraction();
      case 'z':
      case 'Z':
        return zone();
      default:
        return skip_one("%");
    }
  }

  bool skip_one(std::string_view any) {
    const bool found = !text_.empty() && std::ranges::contains(any, text_.front());
    if (found) text_.remove_prefix(1);
    return found;
  }

 private:
  [[nodiscard]] bool done() const { return text_.empty(); }

  void skip_all(std::string_view any) {
    while (skip_one(any)) {
    }
  }

  [[nodiscard]] std::size_t digits() const { return std::ranges::find_if_not(text_, is_digit) - text_.begin(); }

  bool number(std::size_t least, std::size_t most, int& value) {
    const std::size_t size = std::min(digits(), most);
    if (size < least) return false;
    value = 0;
    for (const char c : text_.substr(0, size)) value = value * 10 + (c - '0');
    text_.remove_prefix(size);
    return true;
  }

  bool word(std::string_view lower) {
    const bool found = std::ranges::equal(text_.substr(0, lower.size()), lower, {}, [](char c) { return c | ' '; });
    if (found) text_.remove_prefix(lower.size());
    return found;
  }

  /// In full or by its first three letters; counts from 1.
  bool name(std::span<const std::string_view> names, int& value) {
    if (digits() > 0) return false;
    const auto found = std::ranges::find_if(names, [&](auto each) { return word(each) || word(each.substr(0, 3)); });
    if (found != names.end()) value = static_cast<int>(found - names.begin()) + 1;
    return found != names.end();
  }

  bool gap() {
    const std::size_t before = text_.size();
    skip_all("-/., ");
    return text_.size() < before;
  }

  bool year() { return digits() == 4 && number(4, 4, parts_.year); }
  bool day() { return digits() <= 2 && number(1, 2, parts_.day); }

  bool date() {
    if (year()) return gap() && (name(kMonths, parts_.month) || number(1, 2, parts_.month)) && gap() && day();
    if (name(kMonths, parts_.month)) return gap() && day() && gap() && year();
    if (!day()) return false;
    // With points, the day is first wherever they are used.
    const bool has_points = text_.starts_with('.');
    if (!gap()) return false;
    if (name(kMonths, parts_.month)) return gap() && year();
    if (!number(1, 2, parts_.month) || !gap() || !year()) return false;
    if (has_points) return true;
    parts_.order_in_doubt = parts_.day <= 12 && parts_.month <= 12 && parts_.day != parts_.month;
    if (parts_.month > 12) std::swap(parts_.day, parts_.month);
    return true;
  }

  bool day_of_year(int day) {
    using namespace std::chrono;
    const year_month_day date{sys_days{std::chrono::year{parts_.year} / January / 1} + days{day - 1}};
    parts_.month = static_cast<int>(static_cast<unsigned>(date.month()));
    parts_.day = static_cast<int>(static_cast<unsigned>(date.day()));
    return static_cast<int>(date.year()) == parts_.year;
  }

  /// The lake holds microseconds, so further digits are dropped.
  bool fraction() {
    const std::size_t size = digits();
    if (!number(1, 6, parts_.micros)) return false;
    for (std::size_t place = size; place < 6; ++place) parts_.micros *= 10;
    text_.remove_prefix(digits());
    return true;
  }

  bool half_day() {
    const bool is_pm = word("pm");
    if (is_pm || word("am")) is_pm_ = is_pm;
    return is_pm_.has_value();
  }

  bool zone() {
    const bool is_utc = word("z") || word("utc") || word("gmt");
    const bool west = text_.starts_with('-');
    int hours = 0;
    int minutes = 0;
    if (skip_one("+-")) {
      if (!number(2, 2, hours) || ((skip_one(":") || digits() > 0) && !number(2, 2, minutes))) return false;
    } else if (!is_utc) {
      return false;
    }
    parts_.offset_minutes = (west ? -1 : 1) * (hours * 60 + minutes);
    return hours <= 18 && minutes <= 59;
  }

  std::string_view text_;
  TimeParts& parts_;
  std::optional<bool> is_pm_;
  std::optional<int> day_of_year_;
};

}  // namespace

bool scan_moment(std::string_view text, TimeParts& parts) {
  Scanner scanner{text, parts};
  return scanner.moment() && scanner.finish();
}

bool scan_clock(std::string_view text, TimeParts& parts) {
  Scanner scanner{text, parts};
  return scanner.clock() && scanner.finish();
}

bool scan_by_pattern(std::string_view text, std::string_view pattern, TimeParts& parts) {
  // A spreadsheet takes 03042026 for a number, and drops its zero.
  const bool lost_zero = text.size() == 7 && (pattern == "%m%d%Y" || pattern == "%d%m%Y");
  const std::string padded = lost_zero ? '0' + std::string{text} : "";
  Scanner scanner{lost_zero ? padded : text, parts};
  for (std::size_t at = 0; at < pattern.size(); ++at) {
    if (!(pattern[at] == '%' ? scanner.directive(pattern[++at]) : scanner.skip_one(pattern.substr(at, 1))))
      return false;
  }
  return scanner.finish();
}

}  // namespace gateline::records
