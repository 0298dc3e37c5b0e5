#pragma once

#include <span>
#include <string>

#include "quality/rule.h"

/// The rules, as their declarations describe them. Each text ends with a line break.
namespace gateline::report {

/// All that is known of one rule.
std::string explain_text(const Rule& rule);
/// The same as a JSON object.
std::string explain_json(const Rule& rule);

/// A line for each rule.
std::string rules_text(std::span<const Rule* const> rules);
/// An array of what explain_json gives.
std::string rules_json(std::span<const Rule* const> rules);
/// docs/rules.md
std::string rules_markdown(std::span<const Rule* const> rules);

}  // namespace gateline::report
