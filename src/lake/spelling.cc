#include "lake/spelling.h"

#include <algorithm>
#include <chrono>
#include <cmath>

namespace gateline::lake {
namespace {

char* spell_padded(char* out, std::uint64_t number, int width) {
  for (int at = width - 1; at >= 0; --at, number /= 10) out[at] = static_cast<char>('0' + number % 10);
  return out + width;
}

/// Inlined where the scale is a constant, so that it divides by multiplying.
[[gnu::always_inline]] inline char* spell_scaled(char* out, std::int64_t units, int scale, std::uint64_t one,
                                                 int least_decimals) {
  if (units < 0) *out++ = '-';
  const std::uint64_t size = units < 0 ? 0 - static_cast<std::uint64_t>(units) : units;
  out = spell_integer(out, static_cast<std::int64_t>(size / one));
  std::uint64_t fraction = size % one;
  for (; scale - 2 >= least_decimals && fraction % 100 == 0; scale -= 2) fraction /= 100;
  for (; scale > least_decimals && fraction % 10 == 0; --scale) fraction /= 10;
  if (scale == 0) return out;
  *out = '.';
  return spell_padded(out + 1, fraction, scale);
}

}  // namespace

Result<> deflate_rows(Store& store, std::string_view key, int group, std::span<const ColumnSpec> columns,
                      const SpellRows& spell, Deflated& out) {
  // The text is deflated while it is still in cache.
  constexpr std::size_t kEnoughText = 256 << 10;
  constexpr std::size_t kRowsAtOnce = 64;
  thread_local Buffer<char> text;
  text.clear();
  out.bytes.clear();
  out.checksum = {};
  const auto add = [&](const ParquetBatch& batch) {
    for (std::size_t row = 0; row < batch.rows; row += kRowsAtOnce) {
      spell(batch.columns, row, std::min(row + kRowsAtOnce, batch.rows), text);
      if (text.size() < kEnoughText) continue;
      out.add(view(text));
      text.clear();
    }
    return Result<>{};
  };
  GL_TRY(read_parquet(store, key, columns, add, group));
  out.add(view(text));
  return {};
}

std::size_t text_bytes(std::span<const ColumnValues> columns, std::size_t first, std::size_t rows) {
  std::size_t bytes = 0;
  for (const ColumnValues& column : columns) {
    if (column.texts.empty()) continue;
    for (const std::string_view text : column.texts.subspan(first, rows)) bytes += text.size();
  }
  return bytes;
}

char* spell_real(char* out, double number) {
  // No two decimals of 15 digits share a double, so one that reads back is the shortest. That is most coordinates and
  // distances, at a third of the general cost.
  constexpr std::uint64_t kOne = 100'000'000;
  if (std::abs(number) < 1e7) {
    const auto units = static_cast<std::int64_t>(number * kOne + std::copysign(0.5, number));
    if (static_cast<double>(units) / kOne == number) return spell_scaled(out, units, 8, kOne, 0);
  }
  return std::to_chars(out, out + kMostSpelt, number, std::chars_format::fixed).ptr;
}

char* spell_decimal(char* out, std::int64_t units, int scale, int least_decimals) {
  std::uint64_t one = 1;
  for (int digit = 0; digit < scale; ++digit) one *= 10;
  return spell_scaled(out, units, scale, one, least_decimals);
}

char* spell_date(char* out, Date date, bool dashes) {
  const std::chrono::year_month_day day{std::chrono::sys_days{std::chrono::days{date.days}}};
  const int year = static_cast<int>(day.year());
  out = year >= 0 && year <= 9999 ? spell_padded(out, year, 4) : spell_integer(out, year);
  for (const unsigned part : {static_cast<unsigned>(day.month()), static_cast<unsigned>(day.day())}) {
    if (dashes) *out++ = '-';
    out = spell_padded(out, part, 2);
  }
  return out;
}

char* spell_instant(char* out, Instant instant) {
  const Date date = instant.date();
  const std::int64_t micros = instant.micros - Instant::midnight(date).micros;
  out = spell_date(out, date, true);
  *out++ = 'T';
  ServiceTime::Digits digits;
  out = std::ranges::copy(ServiceTime{static_cast<std::int32_t>(micros / kMicrosPerSecond)}.spell(digits), out).out;
  if (micros % kMicrosPerSecond != 0) {
    *out = '.';
    out = spell_padded(out + 1, micros % kMicrosPerSecond, 6);
  }
  *out = 'Z';
  return out + 1;
}

}  // namespace gateline::lake
