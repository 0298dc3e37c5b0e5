#include <initializer_list>
#include <string>
#include <vector>

#include "gtfs/rules/tables.h"

namespace gateline::gtfs {
namespace {

constexpr Rule unfit_fields(std::string_view code, std::string_view summary) {
  return error(code, Domain::format, Loss::nothing, Reason::conflict, "csvRowNumber,bookingRuleId,fieldNames", summary,
               "Leave those fields blank, or correct booking_type.");
}

constexpr Rule missing_notice(std::string_view code, std::string_view summary, std::string_view fix) {
  return error(code, Domain::temporal, Loss::nothing, Reason::missing_field, "csvRowNumber,bookingRuleId", summary,
               fix);
}

constexpr Rule kUnfitForRealTime =
    unfit_fields("forbidden_real_time_booking_field_value", "A rule for booking in real time asks for prior notice.");
constexpr Rule kUnfitForSameDay = unfit_fields(
    "forbidden_same_day_booking_field_value", "A rule for booking on the day has fields meant for booking days ahead.");
constexpr Rule kUnfitForPriorDay = unfit_fields("forbidden_prior_day_booking_field_value",
                                                "A rule for booking days ahead gives its notice in minutes.");
constexpr Rule kNoLeastNotice =
    missing_notice("missing_prior_notice_duration_min", "A rule for booking on the day does not say how far ahead.",
                   "Fill in prior_notice_duration_min.");
constexpr Rule kNoLastDay =
    missing_notice("missing_prior_notice_last_day", "A rule for booking days ahead does not give the last day to book.",
                   "Fill in prior_notice_last_day.");
constexpr Rule kNoLastTime = missing_notice(
    "missing_prior_notice_last_time", "A rule for booking days ahead does not give the time at which booking closes.",
    "Fill in prior_notice_last_time.");
constexpr Rule kNoStartTime =
    error("missing_prior_notice_start_time", Domain::temporal, Loss::nothing, Reason::missing_field,
          "csvRowNumber,bookingRuleId,priorNoticeStartDay", "A rule gives the day on which booking opens, but no time.",
          "Fill in prior_notice_start_time.");
constexpr Rule kStartTimeWithoutDay = error("forbidden_prior_notice_start_time", Domain::temporal, Loss::cell,
                                            Reason::conflict, "csvRowNumber,bookingRuleId,priorNoticeStartTime",
                                            "A rule gives the time at which booking opens, but no day.",
                                            "Fill in prior_notice_start_day, or leave the time blank.");
constexpr Rule kTwoOpenings =
    error("forbidden_prior_notice_start_day", Domain::temporal, Loss::nothing, Reason::conflict,
          "csvRowNumber,bookingRuleId,priorNoticeStartDay,priorNoticeDurationMax",
          "A rule says when booking opens both in days and in minutes.",
          "Keep either prior_notice_start_day or prior_notice_duration_max.");
constexpr Rule kLeastAboveMost =
    error("invalid_prior_notice_duration_min", Domain::temporal, Loss::cell, Reason::out_of_range,
          "csvRowNumber,bookingRuleId,priorNoticeDurationMin,priorNoticeDurationMax",
          "A rule's longest notice is shorter than its shortest, so nobody could book.", "Correct or swap the two.");
constexpr Rule kClosesBeforeOpening =
    error("prior_notice_last_day_after_start_day", Domain::temporal, Loss::cell, Reason::out_of_range,
          "csvRowNumber,priorNoticeLastDay,priorNoticeStartDay", "Booking closes before it opens.",
          "Both count days before travel, so prior_notice_start_day must not be the smaller.");

using Booking = Row<kBookingRules>;
using Number = Name<kBookingRules, integer_kind>;
using Time = Name<kBookingRules, time_kind>;

enum BookingType : std::uint8_t { kRealTime, kSameDay, kPriorDay };
constexpr Number kLeast = "prior_notice_duration_min", kMost = "prior_notice_duration_max";
constexpr Number kLastDay = "prior_notice_last_day", kStartDay = "prior_notice_start_day";
constexpr Time kLastTime = "prior_notice_last_time", kStartTime = "prior_notice_start_time";
constexpr Name<kBookingRules> kService = "prior_notice_service_id";

void check_type(Booking booking, Findings& out) {
  const std::string_view id = booking.text("booking_rule_id");
  const auto forbid = [&](const Rule& rule, std::initializer_list<Name<kBookingRules>> fields) {
    std::vector<std::string> filled;
    for (const auto field : fields) {
      if (booking.has(field)) filled.emplace_back(field.text());
    }
    if (!filled.empty()) out.add(rule, booking.at("booking_type"), booking.line(), id, join(filled, ", "));
  };
  const auto require = [&](const Rule& rule, Name<kBookingRules> field) {
    if (booking.blank(field)) out.add(rule, booking.at(field), booking.line(), id);
  };
  const int type = booking.integer("booking_type");
  if (type == kRealTime) {
    forbid(kUnfitForRealTime, {kLeast, kMost, kLastDay, kLastTime, kStartDay, kStartTime, kService});
  } else if (type == kSameDay) {
    forbid(kUnfitForSameDay, {kLastDay, kLastTime, kService});
    require(kNoLeastNotice, kLeast);
  } else if (type == kPriorDay) {
    forbid(kUnfitForPriorDay, {kLeast, kMost});
    require(kNoLastDay, kLastDay);
    require(kNoLastTime, kLastTime);
  }
}

void check_notice(Booking booking, Findings& out) {
  const std::string_view id = booking.text("booking_rule_id");
  const std::uint32_t line = booking.line();
  const int least = booking.integer(kLeast), most = booking.integer(kMost);
  if (booking.has(kLeast) && booking.has(kMost) && most < least) {
    out.add<kLeastAboveMost>(booking.at(kMost), line, id, least, most);
  }
  if (booking.blank(kStartDay) && booking.has(kStartTime)) {
    out.add<kStartTimeWithoutDay>(booking.at(kStartTime), line, id, booking.time(kStartTime));
  }
  if (!booking.has(kStartDay)) return;
  const int start_day = booking.integer(kStartDay), last_day = booking.integer(kLastDay);
  if (booking.blank(kStartTime)) out.add<kNoStartTime>(booking.at(kStartTime), line, id, start_day);
  if (booking.has(kMost)) out.add<kTwoOpenings>(booking.at(kStartDay), line, id, start_day, most);
  if (booking.has(kLastDay) && last_day > start_day) {
    Where where{booking.at(kStartDay)};
    if (booking.has(kStartTime)) where.second_slot = kStartTime.slot;
    out.add<kClosesBeforeOpening>(where, line, last_day, start_day);
  }
}

void check_bookings(const Feed& feed, Findings& out) {
  for (const Booking booking : feed.rows<kBookingRules>()) {
    if (booking.has("booking_type")) check_type(booking, out);
    check_notice(booking, out);
  }
}

}  // namespace

Checks booking_rule_checks() {
  return {{{&kUnfitForRealTime, &kUnfitForSameDay, &kUnfitForPriorDay, &kNoLeastNotice, &kNoLastDay, &kNoLastTime,
            &kNoStartTime, &kStartTimeWithoutDay, &kTwoOpenings, &kLeastAboveMost, &kClosesBeforeOpening},
           {&kBookingRules},
           on_tables<check_bookings>}};
}

}  // namespace gateline::gtfs
