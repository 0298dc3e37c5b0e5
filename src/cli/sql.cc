#include <sys/mman.h>
#include <unistd.h>

#include <cstdio>
#include <iostream>

#include "cli/companion.h"
#include "cli/dbt.h"
#include "formats/spreadsheet.h"
#include "ops/catalog_dbt.h"
#include "ops/catalog_duckdb.h"
#include "ops/catalog_query.h"

namespace gateline::cli {
namespace {

/// The path of a file in memory, which children inherit. A script can be too long for a command line.
Result<std::string> hand_over(std::string_view script) {
  const int descriptor = memfd_create("gateline", 0);
  if (descriptor < 0) return fail_errno("create", "a file in memory");
  std::string path = formatted("/proc/self/fd/{}", descriptor);
  GL_TRY(write_file(path, script));
  return path;
}

/// Nothing for a shell.
Result<std::optional<std::string>> query_of(const Arguments& arguments) {
  if (arguments.has("QUERY")) return arguments.get("QUERY");
  if (isatty(STDIN_FILENO) != 0 && arguments.get("--format") != "json") return std::nullopt;
  return std::string{std::istreambuf_iterator<char>{std::cin}, {}};
}

Result<int> run_for_spreadsheet(std::vector<std::string> words) {
  FormulaGuard guard;
  const int status = GL_TRY(run_companion(std::move(words), [&](std::string_view piece) {
    print(guard.take(piece));
    std::fflush(stdout);
  }));
  print(guard.finish());
  return status;
}

bool names_mart(std::string_view query) {
  const std::string text = ascii_lower(query);
  return text.contains("fct_") || text.contains("dim_");
}

Result<int> run(const Arguments& arguments) {
  const auto store =
      GL_TRY(open_lake(arguments, GL_TRY(pipeline::load_config(arguments.get("--config"))), lake::Access::read));
  if (arguments.has("--feed")) GL_TRY(chosen_feeds(arguments, *store));
  const std::string duckdb = GL_TRY(find_companion("duckdb", "install duckdb-cli from conda-forge"));
  const std::string format = arguments.get("--format");
  const std::optional<std::string> query = GL_TRY(query_of(arguments));
  ops::Catalog catalog = GL_TRY(ops::Catalog::of(*store));
  if (arguments.has("--feed")) catalog = GL_TRY(catalog.only(*store, arguments.get("--feed")));

  const ops::DbtFolder folder{arguments.get("--dir", kDefaultDbtFolder)};
  const std::string marts = folder.attachment(catalog);
  if (marts.empty() && arguments.has("--dir"))
    return fail(Blame::usage, "{} holds no marts of this lake; `gateline dbt` builds them", printable(folder.path()));
  std::string script =
      (query ? GL_TRY(ops::duckdb_session_for(*query, catalog, *store)) : ops::duckdb_session(catalog)) + marts;
  if (const auto threads = GL_TRY(count_option(arguments, "--threads")))
    script += formatted("SET threads = {};\n", *threads);

  std::vector<std::string> words{duckdb, "-cmd", ".read " + GL_TRY(hand_over(script))};
  if (format == "csv") words.insert(words.end(), {"-csv", "-header", "-nullvalue", ""});
  // The shell's own layout leaves out rows and columns.
  if (format == "text" || (format.empty() && query)) words.emplace_back("-box");
  if (query)
    words.insert(words.end(), {"-f", GL_TRY(hand_over(format == "json" ? ops::duckdb_json_lines(*query) : *query))});
  // A shell needs its terminal for the prompt.
  const bool is_guarded = format == "csv" && (query || isatty(STDOUT_FILENO) == 0);
  if (GL_TRY(is_guarded ? run_for_spreadsheet(std::move(words)) : run_companion(std::move(words))) == 0) return 0;
  if (marts.empty() && names_mart(query.value_or("")))
    complain("the marts are not built yet; `gateline dbt` builds them");
  return std::to_underlying(Blame::usage);
}

}  // namespace

Command sql_command() {
  return {"sql",
          "Query the lake and its marts with DuckDB",
          {{"QUERY", "SQL", "What to run (default: a shell, or what comes on standard input)"},
           {"--format",
            "FORMAT",
            "What to print (default: text). In csv, an apostrophe keeps a spreadsheet from taking text for a formula",
            {"text", "json", "csv"}},
           {"--feed", "ID", "Have the lake's tables show only this feed"},
           option::kDbtFolder,
           option::kLake,
           option::kConfig,
           option::kThreads},
          run,
          {R"("select stop_id, stop_name from stops" --feed metro)", R"("show tables")"}};
}

}  // namespace gateline::cli
