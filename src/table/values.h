#pragma once

#include <optional>
#include <string_view>

/// Tests for the kinds of text that have a form.
namespace gateline {

bool is_url(std::string_view text);
bool is_email(std::string_view text);
bool is_color(std::string_view text);
bool is_language_tag(std::string_view text);
bool is_timezone(std::string_view text);
/// Whether the digits could be a number in a country, given by its upper-case ISO 3166 code.
bool is_possible_phone(std::string_view text, std::string_view country);
/// The decimals of an ISO 4217 currency, or nothing for an unknown code.
std::optional<int> currency_decimals(std::string_view code);

}  // namespace gateline
