#include "records/times.h"

#include "base/decimal.h"
#include "base/time.h"
#include "records/time_scanner.h"
#include "table/scalars.h"

namespace gateline::records {
namespace {

constexpr Flaw kUnreadable{&kBadTimestamp,
                           "is not a date or time in a known spelling; the field's `format` can name one"};
constexpr Flaw kOtherFormat{&kBadTimestamp, "does not match the field's `format`"};
constexpr Flaw kNoSuchTime{&kBadTimestamp, "is not on the calendar or the clock"};
constexpr Flaw kDayOrMonth{&kBadTimestamp,
                           "could have the day or the month first; the field's `format`, such as %d/%m/%Y, settles it"};
constexpr Flaw kNoClock{&kBadTimestamp, "has no time of day; the field's `takes_dates` would make that midnight"};
constexpr Flaw kHasClock{&kBadTimestamp, "has a time of day, but the field's `type` is date"};
constexpr Flaw kHasZone{&kBadTimestamp, "has an offset, which the `type` time cannot hold"};
constexpr Flaw kNoZone{&kBadTimestamp, "has no time zone; the contract's `timezone` settles it"};
constexpr Flaw kRepeatedHour{&kBadTimestamp,
                             "is in the hour that its `timezone` repeats in autumn; only an offset, or a `timezone` "
                             "without daylight saving such as Etc/GMT+6, settles it"};
constexpr Flaw kSkippedHour{&kBadTimestamp, "is in the hour that its `timezone` skips in spring"};

constexpr std::int64_t kYear10000 = 253'402'300'800 * kMicrosPerSecond;

/// The short cut for 2026-03-02T08:15:00Z on the same day as the time before.
bool read_usual(std::string_view text, std::int64_t& micros) {
  thread_local std::array<char, 10> last_text{};
  thread_local std::optional<Date> last_date;
  std::int32_t seconds = 0;
  if (text.size() != 20 || text[10] != 'T' || text[19] != 'Z' || !parse_service_time(text.substr(11, 8), seconds)) {
    return false;
  }
  if (!text.starts_with(std::string_view{last_text.data(), last_text.size()})) {
    text.copy(last_text.data(), last_text.size());
    last_date = text.starts_with("0000") ? std::nullopt : Date::from_iso(text.substr(0, last_text.size()));
  }
  if (!last_date || seconds >= kSecondsPerDay) return false;
  micros = last_date->days * kMicrosPerDay + seconds * kMicrosPerSecond;
  return true;
}

/// How many decimals take a number to microseconds, or -1 if it is no epoch time. Unless the contract says, only the
/// lengths of this century's seconds, milliseconds and microseconds are.
int epoch_scale(const Field& field, std::string_view text) {
  if (!field.format.empty()) return field.format == "epoch_seconds" ? 6 : field.format == "epoch_millis" ? 3 : -1;
  if (field.type != FieldType::datetime || text.size() < 10 || text[4] == '-' || text[0] != '1') return -1;
  const std::size_t digits = std::min(text.find('.'), text.size());
  return digits == 10 || digits == 13 || digits == 16 ? static_cast<int>(16 - digits) : -1;
}

bool read_epoch(std::string_view text, int scale, std::int64_t& micros) {
  const std::size_t point = text.find('.');
  if (point != std::string_view::npos && text.find_first_not_of("0123456789", point + 1) == std::string_view::npos) {
    text = text.substr(0, point + 1 + scale);
  }
  const auto exact = parse_decimal(text, scale);
  if (exact) micros = exact->units;
  return exact && micros >= 0 && micros < kYear10000;
}

const Flaw* to_utc(const std::chrono::time_zone& zone, std::int64_t& micros) {
  using namespace std::chrono;
  // Asking the zone is slow, and its answer holds for months.
  thread_local const time_zone* last_zone = nullptr;
  thread_local sys_info last;
  const auto moment = floor<seconds>(microseconds{micros});
  if (last_zone != &zone || sys_seconds{moment - days{2}} < last.begin || sys_seconds{moment + days{2}} > last.end) {
    const local_info found = zone.get_info(local_seconds{moment});
    if (found.result != local_info::unique)
      return found.result == local_info::ambiguous ? &kRepeatedHour : &kSkippedHour;
    last_zone = &zone;
    last = found.first;
  }
  micros -= last.offset.count() * kMicrosPerSecond;
  return nullptr;
}

const Flaw* settle(const Field& field, const TimeParts& parts, std::int64_t& value) {
  if (parts.hour > 23 || parts.minute > 59 || parts.second > 59) return &kNoSuchTime;
  value = ((parts.hour * 60LL + parts.minute) * 60 + parts.second) * kMicrosPerSecond + parts.micros;
  if (field.type == FieldType::time) return parts.offset_minutes.value_or(0) == 0 ? nullptr : &kHasZone;

  const std::optional<Date> date = Date::of(parts.year, parts.month, parts.day);
  if (!date || parts.year == 0) return &kNoSuchTime;
  if (parts.order_in_doubt) return &kDayOrMonth;
  if (field.type == FieldType::date) {
    // A spreadsheet gives every date a midnight.
    if (value != 0 && field.format.empty()) return &kHasClock;
    value = date->days;
    return nullptr;
  }
  if (!parts.has_clock && !field.takes_dates && field.format.empty()) return &kNoClock;
  value += date->days * kMicrosPerDay;
  if (parts.offset_minutes) {
    value -= *parts.offset_minutes * 60LL * kMicrosPerSecond;
  } else if (field.zone != nullptr) {
    if (const Flaw* flaw = to_utc(*field.zone, value)) return flaw;
  } else if (parts.has_clock || !field.takes_dates) {
    return &kNoZone;
  }
  return value < kYear10000 ? nullptr : &kNoSuchTime;
}

}  // namespace

bool is_time_format(std::string_view format) {
  if (format == "epoch_seconds" || format == "epoch_millis") return true;
  for (std::size_t at = format.find('%'); at != std::string_view::npos; at = format.find('%', at + 2)) {
    if (at + 1 == format.size() || !std::string_view{"YymbBdjaAHIpMSfzZ%"}.contains(format[at + 1])) return false;
  }
  return format.contains('%');
}

const Flaw* read_time(const Field& field, std::string_view text, std::int64_t& value) {
  if (field.type == FieldType::datetime && field.format.empty() && read_usual(text, value)) return nullptr;
  if (const int scale = epoch_scale(field, text); scale >= 0 && read_epoch(text, scale, value)) {
    if (field.type == FieldType::datetime) return nullptr;
    if (value % kMicrosPerDay != 0) return &kHasClock;
    value /= kMicrosPerDay;
    return nullptr;
  }
  TimeParts parts;
  if (!field.format.empty()) {
    if (!scan_by_pattern(text, field.format, parts)) return &kOtherFormat;
  } else if (!(field.type == FieldType::time ? scan_clock(text, parts) : scan_moment(text, parts))) {
    return &kUnreadable;
  }
  return settle(field, parts, value);
}

}  // namespace gateline::records
