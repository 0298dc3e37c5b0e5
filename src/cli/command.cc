#include "cli/command.h"

namespace gateline::cli {

std::vector<Command> commands() {
  return {validate_command(), ingest_command(),     init_command(),      run_command(),     status_command(),
          audit_command(),    quarantine_command(), replay_command(),    unseal_command(),  snapshot_command(),
          explain_command(),  align_command(),      reconcile_command(), catalog_command(), sql_command(),
          dbt_command(),      export_command(),     diff_command(),      compact_command(), completions_command(),
          manual_command()};
}

}  // namespace gateline::cli
