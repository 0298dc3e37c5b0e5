#include "table/values.h"

#include <libpsl.h>
#include <unicode/ucal.h>
#include <unicode/ucurr.h>
#include <unicode/uloc.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <string>

#include "base/characters.h"
#include "base/text.h"

namespace gateline {
namespace {

constexpr auto npos = std::string_view::npos;

bool is_alphanumeric(char c) { return is_digit(c) || ((c | 32) >= 'a' && (c | 32) <= 'z'); }

/// Letters, digits and these `others`.
bool made_of(std::string_view text, std::string_view others) {
  return std::ranges::all_of(text, [&](char c) { return is_alphanumeric(c) || others.contains(c); });
}

bool is_number_up_to(std::string_view text, unsigned most) {
  unsigned value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  return error == std::errc{} && end == text.end() && value <= most;
}

bool is_ipv4(std::string_view host) {
  const auto parts = split(host, '.');
  return parts.size() == 4 && std::ranges::all_of(parts, [](auto part) { return is_number_up_to(part, 255); });
}

/// A name under a top-level domain that exists.
bool is_domain(std::string_view host) {
  if (host.ends_with('.')) host.remove_suffix(1);
  const auto labels = split(host, '.');
  const auto is_label = [](std::string_view label) {
    return !label.empty() && label.size() <= 63 && !label.starts_with('-') && !label.ends_with('-') &&
           std::ranges::all_of(label, [](char c) { return is_alphanumeric(c) || c == '-' || (c & 0x80) != 0; });
  };
  if (labels.size() < 2 || host.size() > 253 || !std::ranges::all_of(labels, is_label)) return false;
  // Every two-letter name passes: some countries are listed only by their second-level domains.
  const std::string top = ascii_lower(labels.back());
  return (top.size() == 2 && std::ranges::none_of(top, is_digit)) ||
         psl_is_public_suffix2(psl_builtin(), top.c_str(), PSL_TYPE_ICANN | PSL_TYPE_NO_STAR_RULE) != 0;
}

bool is_authority(std::string_view authority) {
  if (const auto at = authority.find('@'); at != npos) {
    if (at == 0 || !made_of(authority.substr(0, at), "%-._~!$&'()*+,;=:")) return false;
    authority.remove_prefix(at + 1);
  }
  if (const auto colon = authority.rfind(':'); colon != npos && !authority.ends_with(']')) {
    if (colon + 1 < authority.size() && !is_number_up_to(authority.substr(colon + 1), 65535)) return false;
    authority = authority.substr(0, colon);
  }
  if (authority.starts_with('[')) return authority.ends_with(']') && made_of(authority, "[:]");
  return is_ipv4(authority) || is_domain(authority);
}

std::u16string widen(std::string_view ascii) { return {ascii.begin(), ascii.end()}; }

/// Z, or a fixed offset such as +01:00 or UTC-5.
bool is_offset(std::string_view text) {
  if (text == "Z" || text == "UT") return true;
  for (const std::string_view prefix : {"UTC", "GMT", "UT"}) {
    if (text.starts_with(prefix)) text.remove_prefix(prefix.size());
  }
  if (!text.starts_with('+') && !text.starts_with('-')) return false;
  std::string digits{text.substr(1)};
  std::erase(digits, ':');
  if (digits.size() <= 2) return !text.contains(':') && is_number_up_to(digits, 18);
  return digits.size() == 4 && is_number_up_to(digits, 1800) && digits[2] < '6';
}

}  // namespace

bool is_url(std::string_view text) {
  const auto colon = text.find("://");
  const std::string scheme = ascii_lower(text.substr(0, colon));
  if (colon == npos || (scheme != "http" && scheme != "https" && scheme != "ftp")) return false;
  text = text.substr(colon + 3);
  text = text.substr(0, text.find('#'));
  const std::string_view address = text.substr(0, text.find('?'));
  const std::string_view authority = address.substr(0, address.find('/'));
  const std::string_view path = address.substr(authority.size());
  return is_authority(authority) && made_of(path, "/-_:@&?=+,.!~*'%$;()") && !path.contains("//") &&
         !path.starts_with("/../") && path != "/.." && std::ranges::none_of(text.substr(address.size()), is_padding);
}

bool is_email(std::string_view text) {
  const auto at = text.rfind('@');
  if (at == npos || at == 0 || at > 64 || text.ends_with('.')) return false;
  const std::string_view user = text.substr(0, at);
  const std::string_view host = text.substr(at + 1);
  const auto is_word = [](std::string_view word) {
    return !word.empty() && word.find_first_of("()<>@,;:\\\"[]") == npos && std::ranges::none_of(word, is_padding);
  };
  const bool quoted = user.size() >= 2 && user.starts_with('"') && user.ends_with('"');
  const bool bracketed = host.starts_with('[') && host.ends_with(']');
  return (quoted || std::ranges::all_of(split(user, '.'), is_word)) &&
         (bracketed ? is_ipv4(host.substr(1, host.size() - 2)) : is_domain(host));
}

bool is_color(std::string_view text) {
  return text.size() == 6 && text.find_first_not_of("0123456789abcdefABCDEF") == npos;
}

bool is_language_tag(std::string_view text) {
  if (text.size() >= ULOC_FULLNAME_CAPACITY || !made_of(text, "-")) return false;
  std::array<char, ULOC_FULLNAME_CAPACITY> locale{};
  std::int32_t parsed = 0;
  UErrorCode status = U_ZERO_ERROR;
  uloc_forLanguageTag(std::string{text}.c_str(), locale.data(), locale.size(), &parsed, &status);
  return U_SUCCESS(status) != 0 && parsed == std::ssize(text);
}

bool is_timezone(std::string_view text) {
  if (is_offset(text)) return true;
  // ICU also knows abbreviations such as PST and IST, which the tz database does not.
  if (text.size() == 3)
    return std::string_view{"UTC GMT UCT CET EET MET WET PRC ROK"}.contains(text) && made_of(text, "");
  if (!made_of(text, "/_-+")) return false;
  std::array<UChar, 64> canonical{};
  UBool known = 0;
  UErrorCode status = U_ZERO_ERROR;
  ucal_getCanonicalTimeZoneID(widen(text).c_str(), -1, canonical.data(), canonical.size(), &known, &status);
  return U_SUCCESS(status) != 0 && known != 0;
}

std::optional<int> currency_decimals(std::string_view code) {
  UErrorCode status = U_ZERO_ERROR;
  if (code.size() != 3 || !std::ranges::all_of(code, [](char c) { return c >= 'A' && c <= 'Z'; }) ||
      ucurr_isAvailable(widen(code).c_str(), U_DATE_MIN, U_DATE_MAX, &status) == 0) {
    return std::nullopt;
  }
  // ICU gives the decimals that people use, which for the forint and some others are not ISO's.
  const auto among = [&](std::string_view codes) { return codes.contains(code); };
  if (among("BIF CLP DJF GNF ISK JPY KMF KRW PYG RWF UGX UYI VND VUV XAF XOF XPF")) return 0;
  if (among("ADP BEF BYB BYR ESP GRD ITL LUF MGF PTE ROL TPE TRL")) return 0;  // No longer in use.
  if (among("BHD IQD JOD KWD LYD OMR TND")) return 3;
  return among("CLF UYW") ? 4 : 2;
}

}  // namespace gateline
