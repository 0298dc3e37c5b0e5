#include "cli/command.h"

namespace gateline::cli {

std::vector<Subject> subjects() {
  return {{"Take data in", {validate_command(), ingest_command(), init_command(), run_command()}},
          {"See how it went", {status_command(), quarantine_command(), explain_command(), audit_command()}},
          {"Go back to the originals", {replay_command(), unseal_command(), snapshot_command()}},
          {"Work with fares", {align_command(), reconcile_command()}},
          {"Get data out", {sql_command(), dbt_command(), catalog_command(), export_command(), diff_command()}},
          {"Look after an installation", {compact_command(), completions_command(), manual_command()}}};
}

std::vector<Command> commands() {
  std::vector<Command> all;
  for (const Subject& subject : subjects()) all.append_range(subject.commands);
  return all;
}

}  // namespace gateline::cli
