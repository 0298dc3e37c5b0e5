#include "base/time.h"

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <ctime>

#include "base/characters.h"

namespace gateline {
namespace {

std::optional<Date> from_digits(std::string_view year, std::string_view month, std::string_view day) {
  bool digits = true;
  const auto number = [&](std::string_view text) {
    unsigned value = 0;
    for (const char c : text) {
      digits &= is_digit(c);
      value = value * 10 + static_cast<unsigned>(c - '0');
    }
    return value;
  };
  const auto date = Date::of(static_cast<int>(number(year)), number(month), number(day));
  return digits ? date : std::nullopt;
}

std::string spell_instant(Instant instant, bool compact) {
  const auto millis = static_cast<int>((instant.micros - instant.date().days * kMicrosPerDay) / 1000);
  std::string clock = ServiceTime{millis / 1000}.text();
  if (!compact) return instant.date().iso() + 'T' + clock + '.' + std::to_string(1000 + millis % 1000).substr(1) + 'Z';
  std::erase(clock, ':');
  return instant.date().compact() + 'T' + clock + 'Z';
}

}  // namespace

std::optional<Date> Date::of(int year, unsigned month, unsigned day) {
  const std::chrono::year_month_day date{std::chrono::year{year}, std::chrono::month{month}, std::chrono::day{day}};
  if (!date.ok()) return std::nullopt;
  return Date{static_cast<std::int32_t>(std::chrono::sys_days{date}.time_since_epoch().count())};
}

std::optional<Date> Date::from_iso(std::string_view text) {
  if (text.size() != 10 || text[4] != '-' || text[7] != '-') return std::nullopt;
  return from_digits(text.substr(0, 4), text.substr(5, 2), text.substr(8));
}

std::optional<Date> Date::from_compact(std::string_view text) {
  if (text.size() != 8) return std::nullopt;
  return from_digits(text.substr(0, 4), text.substr(4, 2), text.substr(6));
}

Date Date::local_today() {
  const std::time_t now = std::time(nullptr);
  std::tm local{};
  localtime_r(&now, &local);
  return Instant::of_seconds(now + local.tm_gmtoff).date();
}

std::string Date::iso() const {
  const std::chrono::year_month_day date{std::chrono::sys_days{std::chrono::days{days}}};
  std::array<char, 24> text{};
  std::snprintf(text.data(), text.size(), "%04d-%02u-%02u", static_cast<int>(date.year()),
                static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()));
  return text.data();
}

std::string Date::compact() const {
  std::string text = iso();
  std::erase(text, '-');
  return text;
}

Instant Instant::now() {
  return {std::chrono::floor<std::chrono::microseconds>(std::chrono::system_clock::now()).time_since_epoch().count()};
}

std::string Instant::iso() const { return spell_instant(*this, false); }
std::string Instant::compact() const { return spell_instant(*this, true); }

std::string_view ServiceTime::spell(Digits& digits) const {
  const auto digit = [](int value) { return static_cast<char>('0' + value % 10); };
  const int hour = seconds / 3600;
  const int minute = seconds / 60 % 60;
  const int second = seconds % 60;
  digits = {digit(hour / 100),  digit(hour / 10), digit(hour), ':', digit(minute / 10), digit(minute), ':',
            digit(second / 10), digit(second)};
  return std::string_view{digits.data(), digits.size()}.substr(hour < 100 ? 1 : 0);
}

std::string ServiceTime::text() const {
  Digits digits;
  return std::string{spell(digits)};
}

}  // namespace gateline
