#pragma once

#include <array>

#include "quality/rule.h"

namespace gateline::records {

constexpr Rule loses_record(std::string_view code, Domain domain, Reason reason, std::string_view summary,
                            std::string_view fix) {
  return error(code, domain, Loss::row, reason, "line,fieldName,message", summary, fix).ours();
}

constexpr Rule remark(std::string_view code, Domain domain, std::string_view summary, std::string_view fix) {
  return warning(code, domain, "line,fieldName,message", summary, fix).ours();
}

inline constexpr Rule kMalformed =
    loses_record("record_malformed", Domain::format, Reason::malformed_record,
                 "A record is not one JSON object, or not a row with the header's cells.",
                 "Look for a line that was cut short, or a separator or quote inside a value, and send it again.");
inline constexpr Rule kBadEncoding =
    loses_record("record_bad_encoding", Domain::format, Reason::bad_encoding, "A record has bytes that are not text.",
                 "Name the file's encoding with --encoding, such as windows-1252, and run `gateline replay`.");
inline constexpr Rule kMissingField = loses_record(
    "record_missing_field", Domain::format, Reason::missing_field, "A record lacks a field that its contract requires.",
    "Supply the value. If it comes under another name, set the field's `source` and replay.");
inline constexpr Rule kTypeError =
    loses_record("record_type_error", Domain::format, Reason::type_error, "A value is not of its field's type.",
                 "Correct the value. If it stands for no value, list it in the contract's `missingValues` and replay.");
inline constexpr Rule kBadTimestamp =
    loses_record("record_bad_timestamp", Domain::temporal, Reason::bad_timestamp,
                 "A date or time cannot be read, or could be read in two ways.",
                 "Send it as 2026-03-02T08:15:00Z, or set the field's `format` or `timezone` and replay.");
inline constexpr Rule kOutOfRange = loses_record(
    "record_out_of_range", Domain::format, Reason::out_of_range, "A value breaks one of its field's constraints.",
    "Correct the value, or widen the field's constraints and run `gateline replay`.");
inline constexpr Rule kConflict = loses_record(
    "record_conflict", Domain::referential, Reason::conflict, "An earlier record has the same key and other content.",
    "If the sender corrects records under their old key, set `on_conflict` to \"latest\" and replay.");
inline constexpr Rule kSuperseded = loses_record("record_superseded", Domain::referential, Reason::superseded,
                                                 "A later record with the same key has taken this one's place.",
                                                 "Nothing is needed: the contract says that the latest wins.");
inline constexpr Rule kImplausible =
    loses_record("record_implausible", Domain::spatial, Reason::implausible,
                 "The device could not have reached this position from its neighbouring one in the time between.",
                 "Check the device's receiver and clock, or raise the contract's `max_speed_kph` and replay.");
inline constexpr Rule kBreaker =
    error("record_circuit_breaker", Domain::format, Loss::nothing, Reason::unknown, "line,fieldName,message",
          "So many records are bad that the input's format has probably changed.",
          "Adapt the contract and run `gateline replay`, or publish the sound part with --publish-blocked.")
        .blocking()
        .ours();
inline constexpr Rule kMissingRecommended =
    remark("record_missing_recommended_field", Domain::referential,
           "A record lacks a field that its contract recommends, such as a tap's stop. It is still published.",
           "Ask the sender to fill the field in.");
inline constexpr Rule kSequenceBackwards =
    remark("record_sequence_backwards", Domain::temporal, "A device's counter falls while its clock goes forward.",
           "Check whether the device was reset or replaced, or its clock changed.");
inline constexpr Rule kSkippedLines =
    remark("record_lines_above_header", Domain::format, "Lines above the header were taken for a title.",
           "Nothing is needed, unless they hold records.");
inline constexpr Rule kShortInput =
    remark("record_input_ends_early", Domain::format, "An input is empty, or its JSON array is never closed.",
           "Check that the export finished. --expect-rows holds a file to the sender's own count.");
inline constexpr Rule kForeignKey =
    remark("record_foreign_key", Domain::referential,
           "The contract's `foreignKeys` are never checked, since each record is judged alone.",
           "Check them with a query on the lake.");

/// By code.
inline constexpr std::array kRules{
    &kBadEncoding,        &kBadTimestamp, &kBreaker,           &kConflict,   &kForeignKey,
    &kImplausible,        &kShortInput,   &kSkippedLines,      &kMalformed,  &kMissingField,
    &kMissingRecommended, &kOutOfRange,   &kSequenceBackwards, &kSuperseded, &kTypeError};

}  // namespace gateline::records
