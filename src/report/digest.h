#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "quality/notice.h"

/// The views of findings that all reports share. They point into the notices that they are made from.
namespace gateline::report {

inline constexpr std::array kTiers{Tier::p0, Tier::p1, Tier::p2};
inline constexpr std::array kDomains{Domain::referential, Domain::temporal, Domain::spatial, Domain::format};

/// What a tier does, in a word or two.
std::string_view effect_of(Tier tier);

/// Counts findings, waived ones as P2.
std::uint64_t count_findings(std::span<const Notice> notices, Tier tier, std::optional<Domain> domain = {});

/// The notices of one rule, taken together.
struct Entry {
  struct Finding {
    const Notice* notice;
    const Sample* sample;
  };

  const Rule* rule;
  /// The gravest.
  Tier tier;
  std::optional<std::string> waiver;
  std::uint64_t total = 0;
  /// At most Notice::kMostSamples, gravest first, then by table and line.
  std::vector<Finding> findings;
};

/// An entry for each code, in order of code.
std::vector<Entry> by_code(std::span<const Notice> notices);
/// An entry for each code at each tier, in the order that a person should read them.
std::vector<Entry> worst_first(std::span<const Notice> notices);

struct Skipped {
  std::string_view reason;
  std::vector<std::string> codes;
};

std::vector<Skipped> by_reason(std::span<const NotRun> not_run);

/// A sample's row, cut around the cell that the finding is about.
struct MarkedRow {
  std::string_view before, cell, after;
  /// Tells a blank cell from a finding about the whole row.
  bool marked = false;
};

MarkedRow mark_cell(const Sample& sample);

/// "stops.txt:12", "stops.txt" or nothing.
std::string location_of(const Sample& sample);

struct Detail {
  std::string_view name;
  std::string value;
};

/// The sample's values for people, less those that its location, marked cell and note show already.
std::vector<Detail> details_of(const Rule& rule, const Sample& sample);
/// "tripId: T1, speedKph: 212.5"
std::string details_text(const Rule& rule, const Sample& sample);

}  // namespace gateline::report
