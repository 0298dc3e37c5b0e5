#include <algorithm>
#include <array>
#include <string>

#include "base/characters.h"
#include "base/text.h"
#include "table/values.h"

namespace gateline {
namespace {

/// The lengths of a country's numbers, without its calling code and trunk prefix. Local numbers count.
struct Plan {
  std::string_view countries;
  std::string_view calling_code;
  std::string_view trunk_prefix;
  int least, most;
  /// Lengths in between that do not occur.
  std::array<int, 2> gaps{};
};

constexpr std::array kPlans{
    Plan{"US CA PR", "1", "1", 7, 10, {8, 9}},
    Plan{"GB", "44", "0", 4, 10},
    Plan{"IE", "353", "0", 5, 10},
    Plan{"FR", "33", "0", 9, 9},
    Plan{"DE", "49", "0", 2, 15},
    Plan{"AT", "43", "0", 3, 13},
    Plan{"CH", "41", "0", 9, 12, {10, 11}},
    Plan{"NL", "31", "0", 5, 10},
    Plan{"BE", "32", "0", 8, 9},
    Plan{"LU", "352", "", 4, 11},
    Plan{"ES", "34", "", 9, 9},
    Plan{"PT", "351", "", 9, 9},
    Plan{"IT", "39", "", 6, 12},
    Plan{"DK", "45", "", 8, 8},
    Plan{"NO", "47", "", 5, 8, {6, 7}},
    Plan{"SE", "46", "0", 6, 12, {11}},
    Plan{"FI", "358", "0", 5, 12},
    Plan{"PL", "48", "", 6, 10},
    Plan{"CZ", "420", "", 9, 12},
    Plan{"HU", "36", "06", 6, 9},
    Plan{"GR", "30", "", 10, 10},
    Plan{"LV", "371", "", 8, 8},
    Plan{"RU", "7", "8", 7, 10, {8, 9}},
    Plan{"IL", "972", "0", 7, 12},
    Plan{"JP", "81", "0", 8, 17},
    Plan{"IN", "91", "0", 6, 13},
    Plan{"AU", "61", "0", 5, 10},
    Plan{"NZ", "64", "0", 5, 10},
    Plan{"BR", "55", "0", 8, 11},
    Plan{"MX", "52", "01", 7, 11, {9}},
    Plan{"CL", "56", "", 9, 11},
    Plan{"AR", "54", "0", 6, 11, {9}},
};

/// For any other country: the widest range that a numbering plan uses.
constexpr Plan kAnyPlan{"", "", "", 4, 17};

bool fits(const Plan& plan, std::string_view digits) {
  const auto length = static_cast<int>(digits.size());
  return length >= plan.least && length <= plan.most && !std::ranges::contains(plan.gaps, length);
}

bool fits_national(const Plan& plan, std::string_view digits) {
  return fits(plan, digits) ||
         (digits.starts_with(plan.trunk_prefix) && fits(plan, digits.substr(plan.trunk_prefix.size())));
}

bool fits_international(std::string_view digits) {
  const auto* plan = std::ranges::find_if(kPlans, [&](const Plan& p) { return digits.starts_with(p.calling_code); });
  return plan == kPlans.end() ? fits(kAnyPlan, digits) : fits_national(*plan, digits.substr(plan->calling_code.size()));
}

}  // namespace

bool is_possible_phone(std::string_view text, std::string_view country) {
  std::string number = ascii_lower(text);
  number.erase(0, number.find_first_of("+0123456789"));
  // An extension.
  for (const std::string_view mark : {"ext", " x", "#", ",", ";"}) number = number.substr(0, number.find(mark));
  if (const auto x = number.rfind('x'); x != std::string::npos && x > 0 && number[x - 1] <= '9') number.resize(x);

  const auto is_letter = [](char c) { return c >= 'a' && c <= 'z'; };
  if (std::ranges::count_if(number, is_digit) < 2) return false;
  // Three letters or more are dialled, as in 503-238-RIDE.
  const bool spelt = std::ranges::count_if(number, is_letter) >= 3;
  const bool international = number.starts_with('+');
  std::erase_if(number, [&](char c) { return !is_digit(c) && !(spelt && is_letter(c)); });
  if (international) return fits_international(number);

  const auto* plan = std::ranges::find_if(kPlans, [&](const Plan& p) { return p.countries.contains(country); });
  if (plan == kPlans.end()) return fits(kAnyPlan, number);
  const std::string_view exit_code = plan->calling_code == "1" ? "011" : "00";
  if (number.starts_with(exit_code) && fits_international(std::string_view{number}.substr(exit_code.size())))
    return true;
  return fits_national(*plan, number) || (number.starts_with(plan->calling_code) && fits_international(number));
}

}  // namespace gateline
