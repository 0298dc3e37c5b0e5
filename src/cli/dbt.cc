#include "cli/dbt.h"

#include <cstdlib>

#include "cli/companion.h"
#include "ops/catalog_dbt.h"

namespace gateline::cli {
namespace {

Result<int> run(const Arguments& arguments) {
  const auto store =
      GL_TRY(open_lake(arguments, GL_TRY(pipeline::load_config(arguments.get("--config"))), lake::Access::read));
  std::vector<std::string> words = arguments.all("ARGUMENT");
  if (words.empty() || words[0].starts_with('-')) words.insert(words.begin(), "build");
  const bool builds = words[0] == "build" || words[0] == "run" || words[0] == "retry";
  words.insert(words.begin(), GL_TRY(find_companion("dbt", "install it with `pip install dbt-duckdb`")));

  const ops::DbtFolder folder{arguments.get("--dir", kDefaultDbtFolder)};
  const File lock =
      GL_TRY(folder.prepare(GL_TRY(ops::Catalog::of(*store)), arguments.get("--schema", ops::kDefaultSchema)));
  // As variables, so that dbt's own flags can overrule them.
  for (const char* name : {"DBT_PROJECT_DIR", "DBT_PROFILES_DIR"}) setenv(name, folder.path().c_str(), 1);
  setenv("DBT_USE_COLORS", use_colour() ? "true" : "false", 0);
  const int status = GL_TRY(run_companion(std::move(words)));
  if (status == 0 && builds) GL_TRY(folder.publish());
  return status;
}

}  // namespace

Command dbt_command() {
  return {
      "dbt",
      "Build and test the marts: service, realtime, ridership and quality",
      {{.names = "ARGUMENT", .value = "WORD", .help = "What to tell dbt, after -- (default: build)", .repeats = true},
       option::kDbtFolder,
       {"--schema", "NAME", "Where adapters other than DuckDB find the lake's views (default: gateline)"},
       option::kLake,
       option::kConfig},
      run,
      {"-- run --select +fct_daily_service"}};
}

}  // namespace gateline::cli
