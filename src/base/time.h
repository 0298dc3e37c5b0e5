#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace gateline {

inline constexpr std::int64_t kMicrosPerSecond = 1'000'000;
inline constexpr std::int64_t kSecondsPerDay = 86'400;
inline constexpr std::int64_t kMicrosPerDay = kSecondsPerDay * kMicrosPerSecond;

/// Division that rounds down, as times before 1970 need.
constexpr std::int64_t floor_div(std::int64_t value, std::int64_t by) { return value / by - (value % by < 0 ? 1 : 0); }

/// A day, counted from 1970-01-01.
struct Date {
  std::int32_t days = 0;

  static std::optional<Date> of(int year, unsigned month, unsigned day);
  /// Reads YYYY-MM-DD.
  static std::optional<Date> from_iso(std::string_view text);
  /// Reads YYYYMMDD.
  static std::optional<Date> from_compact(std::string_view text);
  /// Today where this machine is.
  static Date local_today();

  [[nodiscard]] std::string iso() const;
  [[nodiscard]] std::string compact() const;
  /// 0 is Monday.
  [[nodiscard]] int weekday() const { return (days % 7 + 10) % 7; }
  Date operator+(std::int32_t count) const { return {days + count}; }
  std::int32_t operator-(Date other) const { return days - other.days; }
  auto operator<=>(const Date&) const = default;
};

/// Microseconds from 1970-01-01T00:00:00Z.
struct Instant {
  std::int64_t micros = 0;

  static Instant now();
  static constexpr Instant of_seconds(std::int64_t seconds) { return {seconds * kMicrosPerSecond}; }
  /// The start of a day in UTC.
  static constexpr Instant midnight(Date date) { return {date.days * kMicrosPerDay}; }

  /// The day in UTC.
  [[nodiscard]] constexpr Date date() const { return {static_cast<std::int32_t>(floor_div(micros, kMicrosPerDay))}; }
  /// Whole seconds from 1970.
  [[nodiscard]] constexpr std::int64_t seconds() const { return floor_div(micros, kMicrosPerSecond); }
  /// 2026-03-02T08:15:00.123Z
  [[nodiscard]] std::string iso() const;
  /// 20260302T081500Z, for file names.
  [[nodiscard]] std::string compact() const;
  [[nodiscard]] std::int64_t millis_since(Instant earlier) const { return (micros - earlier.micros) / 1000; }
  auto operator<=>(const Instant&) const = default;
};

/// Seconds into a service day, which may run past 24:00:00.
struct ServiceTime {
  std::int32_t seconds = 0;

  using Digits = std::array<char, 9>;
  /// Spells HH:MM:SS, or HHH:MM:SS from 100 hours, in `digits`.
  std::string_view spell(Digits& digits) const;
  [[nodiscard]] std::string text() const;
  auto operator<=>(const ServiceTime&) const = default;
};

}  // namespace gateline
