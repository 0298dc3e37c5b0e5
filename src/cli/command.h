#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

namespace gateline::cli {

struct Option {
  /// "-o,--output", or a bare name such as FEED for a positional argument. The last name is the key in Arguments.
  std::string_view names;
  /// How help shows its value; empty for a flag.
  std::string_view value;
  std::string_view help;
  /// If any, the only values allowed.
  std::vector<std::string> choices;
  bool required = false;
  bool repeats = false;

  [[nodiscard]] bool is_named() const { return names.starts_with('-'); }
};

/// What the user gave, by the last of each option's names.
class Arguments {
 public:
  [[nodiscard]] bool has(std::string_view name) const { return values.contains(name); }
  [[nodiscard]] std::string get(std::string_view name, std::string_view otherwise = {}) const {
    return has(name) ? values.find(name)->second.back() : std::string{otherwise};
  }
  [[nodiscard]] std::vector<std::string> all(std::string_view name) const {
    return has(name) ? values.find(name)->second : std::vector<std::string>{};
  }

  std::map<std::string, std::vector<std::string>, std::less<>> values;
};

/// A command is declared as data, so that only parse.cc knows the parser.
struct Command {
  std::string_view name;
  std::string_view summary;
  std::vector<Option> options;
  /// Returns the exit status.
  Result<int> (*run)(const Arguments&);
  /// Each is what follows the command's name.
  std::vector<std::string_view> examples;
};

/// A heading of the help.
struct Subject {
  std::string_view title;
  std::vector<Command> commands;
};

std::vector<Subject> subjects();
/// Those of all subjects.
std::vector<Command> commands();

Command validate_command();
Command ingest_command();
Command init_command();
Command run_command();
Command status_command();
Command audit_command();
Command quarantine_command();
Command replay_command();
Command unseal_command();
Command snapshot_command();
Command explain_command();
Command align_command();
Command reconcile_command();
Command catalog_command();
Command sql_command();
Command dbt_command();
Command export_command();
Command diff_command();
Command compact_command();
Command completions_command();
Command manual_command();
/// gateline with no command, which stands in for the canonical validator.
Command canonical_command();

}  // namespace gateline::cli
