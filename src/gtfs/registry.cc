#include "gtfs/registry.h"

#include <algorithm>
#include <array>

#include "base/result.h"
#include "gtfs/locations.h"
#include "gtfs/rules/streamed.h"
#include "gtfs/rules/tables.h"
#include "gtfs/schema_rules.h"

namespace gateline::gtfs {
namespace {

// clang-format off
constexpr std::array kSchemaRules{
    &kUnreadableInput, &kInputTooLarge, &kCsvParsingFailed, &kTooManyRows, &kNoTrips, &kBreakerTripped,
    &kMissingRequiredFile, &kMissingCalendars, &kMissingRecommendedFile, &kFilesInSubfolder, &kUnknownFile,
    &kUnusualCompression, &kEmptyFile, &kEmptyRequiredFile, &kInvalidDelimiter, &kHeaderNotFirst, &kInvalidEncoding,
    &kInvalidLineEnding, &kMissingRequiredColumn, &kDuplicatedColumn, &kEmptyColumnName, &kUnknownColumn,
    &kInvalidRowLength, &kInvalidQuoting, &kEmptyRow, &kCommentLine, &kMoreThanOneEntity, &kMissingRequiredField,
    &kMissingRecommendedField, &kInvalidCharacter, &kNewLineInValue, &kPaddedValue, &kUnprintableId, &kInvalidInteger,
    &kInvalidFloat, &kInvalidTime, &kInvalidDate, &kInvalidColor, &kInvalidUrl, &kInvalidEmail, &kInvalidPhone,
    &kInvalidLanguage, &kInvalidTimezone, &kInvalidCurrency, &kAmountOutOfReach, &kNumberOutOfRange,
    &kUnexpectedEnumValue, &kDuplicateKey, &kDuplicateRow, &kForeignKeyViolation, &kUnresolvedReference};
// clang-format on

}  // namespace

const Checks& all_checks() {
  static const Checks checks = [] {
    Checks all;
    for (const auto subject :
         {stop_proximity_checks, name_checks,         agency_checks,      feed_info_checks, credit_checks,
          stop_checks,           station_checks,      extent_checks,      route_checks,     url_checks,
          calendar_checks,       frequency_checks,    transfer_checks,    pathway_checks,   fare_checks,
          timeframe_checks,      booking_rule_checks, translation_checks, baseline_checks,  streamed_checks}) {
      all.append_range(subject());
    }
    return all;
  }();
  return checks;
}

std::span<const Rule* const> all_rules() {
  static const std::vector<const Rule*> rules = [] {
    std::vector<const Rule*> all{std::from_range, kSchemaRules};
    all.append_range(location_rules());
    for (const Check& check : all_checks()) all.append_range(check.raises);
    std::ranges::sort(all, {}, &Rule::code);
    all.erase(std::ranges::unique(all).begin(), all.end());
    GL_ASSERT(std::ranges::adjacent_find(all, {}, &Rule::code) == all.end());
    return all;
  }();
  return rules;
}

}  // namespace gateline::gtfs
