#include "ops/audit.h"

#include <nlohmann/json.hpp>

#include "base/format.h"
#include "cli/common.h"
#include "report/json.h"

namespace gateline::cli {
namespace {

std::string text_of(const ops::Audit& audit) {
  std::string text = formatted("{}: {} ({}, {}, {} valid, {} quarantined)\n", audit.feed_id,
                               audit.problems.empty() ? "reconciles" : "DOES NOT RECONCILE", counted(audit.runs, "run"),
                               counted(audit.files, "file"), counted(audit.valid, "row"), grouped(audit.quarantined));
  if (audit.expired > 0)
    text +=
        formatted("  {} expired under raw_retention, and could not be checked\n", counted(audit.expired, "raw file"));
  for (const std::string& problem : audit.problems) text += "  " + printable(problem) + '\n';
  return text;
}

Result<int> run(const Arguments& arguments) {
  const auto store =
      GL_TRY(open_lake(arguments, GL_TRY(pipeline::load_config(arguments.get("--config"))), lake::Access::read));
  bool sound = true;
  for (const std::string& feed : GL_TRY(chosen_feeds(arguments, *store))) {
    const ops::Audit audit = GL_TRY(ops::audit(*store, feed));
    sound &= audit.problems.empty();
    const report::Json line{{"feed_id", feed},          {"ok", audit.problems.empty()},
                            {"runs", audit.runs},       {"files", audit.files},
                            {"valid", audit.valid},     {"quarantined", audit.quarantined},
                            {"expired", audit.expired}, {"problems", audit.problems}};
    print(arguments.get("--format") == "json" ? report::json_text(line) : text_of(audit));
  }
  return sound ? 0 : 1;
}

}  // namespace

Command audit_command() {
  return {"audit",
          "Read the lake again, and prove that its counts, keys and references hold",
          {option::kOnlyFeed, option::kLake, option::kFormat, option::kConfig, option::kThreads},
          run};
}

}  // namespace gateline::cli
