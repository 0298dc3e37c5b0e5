#pragma once

#include "quality/rule.h"

/// The findings that derive from the schema: files, columns, rows, cells, keys and references. Some are raised by
/// other checks too, for conditions that the schema cannot state.
namespace gateline::gtfs {

inline constexpr std::string_view kCellSample = "filename,csvRowNumber,fieldName,fieldValue";
inline constexpr std::string_view kForeignKeySample =
    "childFilename,childFieldName,parentFilename,parentFieldName,fieldValue,csvRowNumber";

constexpr Rule bad_cell(std::string_view code, Reason reason, std::string_view summary, std::string_view fix) {
  return error(code, Domain::format, Loss::by_field, reason, kCellSample, summary, fix);
}

constexpr Rule bad_file(std::string_view code, std::string_view sample_fields, std::string_view summary,
                        std::string_view fix) {
  return error(code, Domain::format, Loss::by_field, Reason::malformed_record, sample_fields, summary, fix);
}

// The input as a whole.

inline constexpr Rule kUnreadableInput =
    error("unreadable_input", Domain::format, Loss::nothing, Reason::malformed_record, "message",
          "The input is not a zip or folder that can be read to its end.", "Download or export the feed again.")
        .blocking()
        .ours();
inline constexpr Rule kInputTooLarge =
    error("input_too_large", Domain::format, Loss::nothing, Reason::out_of_range, "filename,message",
          "The input is past a stated limit on its unpacked size, or on the length or number of its rows.",
          "Check that this is the right file. A very long row often means that a file is not CSV.")
        .blocking()
        .ours();
inline constexpr Rule kCsvParsingFailed =
    error("csv_parsing_failed", Domain::format, Loss::nothing, Reason::malformed_record,
          "filename,charIndex,columnIndex,lineIndex,message,parsedContent",
          "A value is longer than 4,096 characters, which the canonical validator cannot read (P1), or a header has "
          "more than 512 columns (P0).",
          "Shorten the value, or drop columns.");
inline constexpr Rule kTooManyRows =
    error("too_many_rows", Domain::format, Loss::nothing, Reason::out_of_range, "filename,rowNumber",
          "A file has more than 1,000,000,000 lines.", "Split the feed.")
        .blocking();
inline constexpr Rule kNoTrips = error("no_trips", Domain::referential, Loss::nothing, Reason::missing_field, "",
                                       "No trip is left to publish, so this is not a timetable.",
                                       "Fix the findings that set the trips aside, or export the feed with its trips.")
                                     .blocking()
                                     .ours();
inline constexpr Rule kBreakerTripped =
    error("circuit_breaker_tripped", Domain::format, Loss::nothing, Reason::implausible, "filename,affected,total",
          "So much is set aside that the format has probably changed.",
          "Fix the most frequent finding. To publish the sound part anyway, use --publish-blocked.")
        .blocking()
        .ours();

// Files.

inline constexpr Rule kMissingRequiredFile =
    error("missing_required_file", Domain::format, Loss::nothing, Reason::missing_field, "filename",
          "A required file is missing.", "Add the file to the root of the zip.")
        .blocking();
inline constexpr Rule kMissingCalendars =
    error("missing_calendar_and_calendar_date_files", Domain::temporal, Loss::nothing, Reason::missing_field, "",
          "The feed has neither calendar.txt nor calendar_dates.txt, so no trip has a date.",
          "Add at least one of the two.")
        .blocking();
inline constexpr Rule kMissingRecommendedFile =
    warning("missing_recommended_file", Domain::format, "filename", "A recommended file is missing.",
            "Add feed_info.txt, with the publisher, the language and the dates that the feed covers.");
inline constexpr Rule kFilesInSubfolder =
    error("invalid_input_files_in_subfolder", Domain::format, Loss::nothing, Reason::malformed_record, "",
          "GTFS files sit in a folder inside the zip, where most consumers do not look.",
          "Zip the files themselves, not the folder that holds them.");
inline constexpr Rule kUnknownFile = info("unknown_file", Domain::format, "filename",
                                          "The file is not part of GTFS. It is kept in the raw archive only.",
                                          "Check the spelling of its name, or ignore this if it is your own addition.");
inline constexpr Rule kUnusualCompression =
    info("unusual_compression", Domain::format, "filename,method",
         "The file is compressed in a way that many zip readers do not support.", "Zip the feed with Deflate.")
        .ours();
inline constexpr Rule kEmptyFile =
    bad_file("empty_file", "filename", "The file is empty: it does not even have a header.",
             "Export the file again, or leave it out if it is optional.");
inline constexpr Rule kEmptyRequiredFile =
    error("empty_required_file", Domain::format, Loss::nothing, Reason::missing_field, "filename",
          "A required file has a header but no rows.", "Export the file again with its rows.")
        .blocking()
        .newer();
inline constexpr Rule kInvalidDelimiter =
    bad_file("invalid_delimiter", "filename,delimiter", "The file's values are not separated by commas.",
             "Save the file as comma-separated text.")
        .ours();
inline constexpr Rule kHeaderNotFirst =
    bad_file("header_not_on_first_line", "filename,csvRowNumber", "Other text stands above the header.",
             "Remove the lines above the header.")
        .ours();
inline constexpr Rule kInvalidEncoding =
    error("invalid_encoding", Domain::format, Loss::by_field, Reason::bad_encoding, "filename,csvRowNumber,fieldName",
          "The file is UTF-16 or UTF-32, or a column that GTFS does not define holds bytes that are not UTF-8.",
          "Save the file as UTF-8, or name its encoding with --encoding.")
        .ours();
inline constexpr Rule kInvalidLineEnding =
    error("invalid_line_ending", Domain::format, Loss::nothing, Reason::malformed_record,
          "filename,rowNumber,lineEnding",
          "Lines end in a bare carriage return, or in two of them before the line feed.",
          "Save the file with LF or CRLF line ends.")
        .newer();

// Columns.

inline constexpr Rule kMissingRequiredColumn =
    error("missing_required_column", Domain::format, Loss::by_field, Reason::missing_field, "filename,fieldName",
          "A required column is missing from the header.", "Add the column. Names are in lower case.");
inline constexpr Rule kDuplicatedColumn =
    bad_file("duplicated_column", "filename,fieldName,firstIndex,secondIndex",
             "The header names a column twice. A row whose two values differ loses that value.",
             "Remove or rename one of the two.");
inline constexpr Rule kEmptyColumnName =
    error("empty_column_name", Domain::format, Loss::nothing, Reason::malformed_record, "filename,index",
          "A column has no name, as happens when the header ends in a comma.", "Name the column or remove it.");
inline constexpr Rule kUnknownColumn =
    info("unknown_column", Domain::format, "filename,fieldName,index",
         "The column is not part of GTFS. Its values are published in the `extra` map.",
         "Check the spelling of its name, or ignore this if it is your own addition.");

// Rows.

inline constexpr Rule kInvalidRowLength =
    bad_file("invalid_row_length", "filename,csvRowNumber,rowLength,headerCount",
             "The row has more or fewer values than the header. It is kept if it lacks only optional values at its "
             "end, or has only blank ones too many.",
             "Give every row one value for each column, and put quotes around a value that holds a comma.");
inline constexpr Rule kInvalidQuoting =
    bad_cell("invalid_quoting", Reason::malformed_record,
             "A value holds a quote that is not escaped, or opens one that never closes.",
             "Put quotes around the whole value, and double each quote inside it.")
        .ours();
inline constexpr Rule kEmptyRow = warning("empty_row", Domain::format, "filename,csvRowNumber",
                                          "The row has no values. It is not counted as a record.", "Remove the row.");
inline constexpr Rule kCommentLine =
    error("comment_line", Domain::format, Loss::by_field, Reason::malformed_record, "filename,csvRowNumber",
          "The line starts with # and is not a row. GTFS has no comments.", "Remove the line.")
        .ours();
inline constexpr Rule kMoreThanOneEntity = warning("more_than_one_entity", Domain::format, "filename,entityCount",
                                                   "feed_info.txt has more than one row.", "Keep a single row.");

// Cells.

inline constexpr Rule kMissingRequiredField =
    error("missing_required_field", Domain::format, Loss::by_field, Reason::missing_field,
          "filename,csvRowNumber,fieldName", "A required value is blank.", "Fill it in.");
inline constexpr Rule kMissingRecommendedField =
    warning("missing_recommended_field", Domain::format, "filename,csvRowNumber,fieldName",
            "A recommended value is blank.", "Fill it in.");
inline constexpr Rule kInvalidCharacter =
    bad_cell("invalid_character", Reason::bad_encoding,
             "A value holds bytes that are not UTF-8, or the mark (U+FFFD) that an earlier tool left for such bytes.",
             "Save the file as UTF-8, or name its encoding with --encoding, as in --encoding windows-1252.");
inline constexpr Rule kNewLineInValue = bad_cell("new_line_in_value", Reason::malformed_record,
                                                 "A value holds a line break.", "Replace the line break with a space.");
inline constexpr Rule kPaddedValue =
    warning("leading_or_trailing_whitespaces", Domain::format, kCellSample,
            "A quoted value starts or ends with white space. It is published without.", "Remove the spaces.");
inline constexpr Rule kUnprintableId =
    warning("non_ascii_or_non_printable_char", Domain::format, "filename,csvRowNumber,columnName,fieldValue",
            "An ID holds a character outside printable ASCII, which some consumers mishandle.",
            "Use ASCII letters, digits and punctuation in IDs.");
inline constexpr Rule kInvalidInteger =
    bad_cell("invalid_integer", Reason::type_error, "The value is not a whole number that fits in 32 bits.",
             "Write digits only, with no decimal point or thousands separator, up to 2147483647.");
inline constexpr Rule kInvalidFloat =
    bad_cell("invalid_float", Reason::type_error, "The value is not a number.",
             "Write a number with a decimal point, and no unit, currency sign or thousands separator.");
inline constexpr Rule kInvalidTime =
    error("invalid_time", Domain::temporal, Loss::by_field, Reason::bad_timestamp, kCellSample,
          "The value is not a time of the form HH:MM:SS.",
          "Write hours, minutes and seconds, as in 08:15:00. After midnight, count on: 25:10:00.");
inline constexpr Rule kInvalidDate =
    error("invalid_date", Domain::temporal, Loss::by_field, Reason::bad_timestamp, kCellSample,
          "The value is not a date of the form YYYYMMDD.", "Write eight digits with no separators, as in 20260302.");
inline constexpr Rule kInvalidColor =
    bad_cell("invalid_color", Reason::type_error, "The value is not a colour of six hexadecimal digits.",
             "Write six digits with no #, as in 0039A6. Spreadsheets drop leading zeros.");
inline constexpr Rule kInvalidUrl = bad_cell("invalid_url", Reason::type_error, "The value is not a full URL.",
                                             "Start it with https://, use a public host name, and escape spaces.");
inline constexpr Rule kInvalidEmail =
    bad_cell("invalid_email", Reason::type_error, "The value is not an e-mail address.",
             "Write a single address, as in info@example.org.");
inline constexpr Rule kInvalidPhone =
    bad_cell("invalid_phone_number", Reason::type_error,
             "The value cannot be a phone number in the country given. Without a country, numbers are not checked.",
             "Write one whole number, with its area code.");
inline constexpr Rule kInvalidLanguage =
    bad_cell("invalid_language_code", Reason::type_error, "The value is not a BCP 47 language tag.",
             "Write a tag such as en or fr-CA.");
inline constexpr Rule kInvalidTimezone =
    error("invalid_timezone", Domain::temporal, Loss::by_field, Reason::type_error, kCellSample,
          "The value is not a known time zone.", "Use a name from the tz database, as in America/New_York.");
inline constexpr Rule kInvalidCurrency =
    bad_cell("invalid_currency", Reason::type_error, "The value is not an ISO 4217 currency code.",
             "Write three capital letters, as in USD or EUR.");
inline constexpr Rule kAmountOutOfReach =
    bad_cell("amount_cannot_be_stored", Reason::out_of_range,
             "The amount has more than 6 decimals or 12 whole digits. Money is never rounded.",
             "Write the amount as it is charged, as in 2.55.")
        .ours();
inline constexpr Rule kNumberOutOfRange = error(
    "number_out_of_range", Domain::format, Loss::by_field, Reason::out_of_range,
    "filename,csvRowNumber,fieldName,fieldType,fieldValue", "The number is outside the range that its field allows.",
    "Correct it, or leave an optional value blank when it is not known.");
inline constexpr Rule kUnexpectedEnumValue =
    warning("unexpected_enum_value", Domain::format, kCellSample,
            "The number is not one that GTFS lists for this field. It is published as it is.",
            "Use a listed value, unless your consumers know this one, as many know the extended route types.");

// Keys and references.

inline constexpr Rule kDuplicateKey =
    error("duplicate_key", Domain::referential, Loss::by_field, Reason::conflict,
          "filename,oldCsvRowNumber,newCsvRowNumber,fieldName1,fieldValue1,fieldName2,fieldValue2",
          "Two rows have the same key. An exact repeat counts as a duplicate; rows that differ are all set aside.",
          "Remove the repeated row, or give each row its own ID or sequence number.");
inline constexpr Rule kDuplicateRow =
    error("duplicate_row", Domain::referential, Loss::nothing, Reason::conflict,
          "filename,oldCsvRowNumber,newCsvRowNumber",
          "A row without a key repeats another exactly. It counts as a duplicate.", "Remove the repeated row.")
        .ours();
inline constexpr Rule kForeignKeyViolation =
    error("foreign_key_violation", Domain::referential, Loss::by_field, Reason::broken_reference, kForeignKeySample,
          "The value refers to something that the feed does not have.",
          "Correct the ID, or add the row that it refers to. IDs are case-sensitive.");
inline constexpr Rule kUnresolvedReference =
    error("unresolved_reference", Domain::referential, Loss::by_field, Reason::broken_reference, kForeignKeySample,
          "As foreign_key_violation, for the references that the canonical validator does not check: those of "
          "location_group_stops.txt, and prior_notice_service_id.",
          "Correct the ID, or add the row that it refers to.")
        .ours();

}  // namespace gateline::gtfs
