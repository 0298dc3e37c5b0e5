#include "report/explain.h"

#include <algorithm>

#include "cli/common.h"

namespace gateline::cli {
namespace {

const Rule* find_in_any_case(std::string_view code) {
  const auto rules = pipeline::all_rules();
  const auto found =
      std::ranges::find(rules, ascii_lower(code), [](const Rule* rule) { return ascii_lower(rule->code); });
  return found == rules.end() ? nullptr : *found;
}

Result<int> run(const Arguments& arguments) {
  const bool json = arguments.get("--format") == "json";
  if (arguments.has("--markdown")) {
    print(report::rules_markdown(pipeline::all_rules()));
  } else if (!arguments.has("RULE")) {
    print(json ? report::rules_json(pipeline::all_rules()) : report::rules_text(pipeline::all_rules()));
  } else if (const Rule* rule = find_in_any_case(arguments.get("RULE"))) {
    print(json ? report::explain_json(*rule) : report::explain_text(*rule));
  } else {
    return fail(Blame::usage, "{}", pipeline::unknown_rule(arguments.get("RULE")));
  }
  return 0;
}

}  // namespace

Command explain_command() {
  return {"explain",
          "Say what a rule means and how to fix its findings",
          {{"RULE", "CODE", "A rule's code (default: list them all)"},
           {"--markdown", "", "Print the whole rule reference"},
           option::kFormat},
          run,
          {"invalid_time"}};
}

}  // namespace gateline::cli
