#pragma once

#include <cstdint>
#include <string_view>

#include "table/schema.h"

namespace gateline {

enum class Tier : std::uint8_t { p0, p1, p2 };
enum class Domain : std::uint8_t { referential, temporal, spatial, format };
/// The canonical validator's grade, kept beside the tier.
enum class Severity : std::uint8_t { error, warning, info };

enum class Reason : std::uint8_t {
  missing_field,
  type_error,
  out_of_range,
  bad_timestamp,
  malformed_record,
  bad_encoding,
  broken_reference,
  conflict,
  superseded,
  implausible,
  dependent,
  unknown,
};

/// What a finding sets aside.
enum class Loss : std::uint8_t {
  nothing,
  cell,
  row,
  /// A row of stop_times or trips, which always takes its whole trip along.
  trip,
  /// The tier and the loss follow the harm of the field that the finding is in.
  by_field,
};

enum class Origin : std::uint8_t {
  /// A notice of the canonical validator 8.0.1.
  canonical,
  /// One that it gained after that release.
  newer,
  ours,
};

std::string_view name_of(Tier tier);
std::string_view name_of(Domain domain);
std::string_view name_of(Severity severity);
std::string_view name_of(Reason reason);

struct Cost {
  Tier tier;
  Loss loss;

  static constexpr Cost of(Harm harm) {
    return {harm == Harm::vital ? Tier::p0 : Tier::p1, harm == Harm::cell ? Loss::cell : Loss::row};
  }
};

/// All that is known of one kind of finding. Reports, `explain` and the rule reference derive from it.
struct Rule {
  std::string_view code;
  Severity severity;
  Domain domain;
  Cost cost;
  Reason reason;
  /// The names of a sample's values in report.json, joined by commas.
  std::string_view sample_fields;
  /// What is wrong, and what to do about it: a sentence or two each, for someone at the agency.
  std::string_view summary;
  std::string_view fix;
  Origin origin = Origin::canonical;
  /// Whether it depends on the date of validation.
  bool is_dated = false;
  /// What the threshold measures, if a config can set one.
  std::string_view threshold_unit;
  double threshold = 0;

  template <class T>
  [[nodiscard]] constexpr Rule with(T Rule::* member, T value) const {
    Rule copy = *this;
    copy.*member = value;
    return copy;
  }

  [[nodiscard]] constexpr Rule blocking() const { return with(&Rule::cost, Cost{Tier::p0, cost.loss}); }
  [[nodiscard]] constexpr Rule newer() const { return with(&Rule::origin, Origin::newer); }
  [[nodiscard]] constexpr Rule ours() const { return with(&Rule::origin, Origin::ours); }
  [[nodiscard]] constexpr Rule dated() const { return with(&Rule::is_dated, true); }
  [[nodiscard]] constexpr Rule tunable(double value, std::string_view unit) const {
    return with(&Rule::threshold, value).with(&Rule::threshold_unit, unit);
  }
};

/// A breach of the spec: P1, unless made blocking().
constexpr Rule error(std::string_view code, Domain domain, Loss loss, Reason reason, std::string_view sample_fields,
                     std::string_view summary, std::string_view fix) {
  return {code, Severity::error, domain, {Tier::p1, loss}, reason, sample_fields, summary, fix};
}

constexpr Rule warning(std::string_view code, Domain domain, std::string_view sample_fields, std::string_view summary,
                       std::string_view fix) {
  return {code, Severity::warning, domain, {Tier::p2, Loss::nothing}, Reason::unknown, sample_fields, summary, fix};
}

constexpr Rule info(std::string_view code, Domain domain, std::string_view sample_fields, std::string_view summary,
                    std::string_view fix) {
  return {code, Severity::info, domain, {Tier::p2, Loss::nothing}, Reason::unknown, sample_fields, summary, fix};
}

}  // namespace gateline
