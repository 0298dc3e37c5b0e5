#include "ops/quarantine.h"

#include "base/format.h"
#include "cli/common.h"
#include "pipeline/records_feed.h"

namespace gateline::cli {
namespace {

Result<ops::LedgerFilter> filter_of(const Arguments& arguments) {
  const auto [from, to] = GL_TRY(date_range(arguments));
  ops::LedgerFilter filter{.tier = arguments.get("--tier"), .from = from, .to = to};
  if (arguments.has("--rule") && !std::ranges::contains(pipeline::all_rules(), arguments.get("--rule"), &Rule::code))
    return fail(Blame::usage, "{}", pipeline::unknown_rule(arguments.get("--rule")));
  if (const std::string table = arguments.get("--table"); !table.empty())
    filter.equal.emplace_back("table_name", table.substr(0, table.find('.')));  // A file stands for its table.
  for (const auto& [flag, column] : {std::pair{"--rule", "rule_id"},
                                     {"--reason", "reason_code"},
                                     {"--domain", "domain"},
                                     {"--scope", "scope"},
                                     {"--run", "run_id"},
                                     {"--version", "version_id"}}) {
    if (arguments.has(flag)) filter.equal.emplace_back(column, arguments.get(flag));
  }
  return filter;
}

std::string footer(std::uint64_t matches, std::uint64_t limit, std::uint64_t settled) {
  std::string text = formatted("{} {}", grouped(matches), matches == 1 ? "entry" : "entries");
  if (limit != 0 && matches > limit) text += formatted("; {} shown, and --limit 0 shows all", grouped(limit));
  if (settled > 0) text += formatted(". Replays have settled {} more, which --settled adds", grouped(settled));
  return text + ".\n";
}

Result<int> run(const Arguments& arguments) {
  constexpr std::uint64_t kScreenful = 20;
  const pipeline::Config config = GL_TRY(pipeline::load_config(arguments.get("--config")));
  const ops::LedgerFilter filter = GL_TRY(filter_of(arguments));
  const auto store = GL_TRY(open_lake(arguments, config, lake::Access::read));
  const bool json = arguments.get("--format") == "json";
  const bool shows_settled = json || arguments.has("--settled");
  const std::uint64_t limit = GL_TRY(count_option(arguments, "--limit")).value_or(json ? 0 : kScreenful);

  std::uint64_t matches = 0, settled = 0;
  for (const std::string& feed : GL_TRY(chosen_feeds(arguments, *store))) {
    std::optional<records::Seal> seal;
    GL_TRY(ops::read_ledger(*store, feed, filter, [&](const ops::LedgerEntry& entry) -> Result<> {
      if (!shows_settled && entry.replayed != nullptr && entry.replayed->is_settled()) {
        ++settled;
        return {};
      }
      if (++matches > limit && limit != 0) return {};
      if (!seal && entry.is_sealed() && arguments.has("--unseal")) seal = GL_TRY(pipeline::load_key(config.feed(feed)));
      const std::optional<std::string> original = GL_TRY(entry.original(seal ? &*seal : nullptr));
      print(json ? entry.json(original) : entry.text(original));
      return {};
    }));
  }
  if (!json) print(footer(matches, limit, settled));
  return 0;
}

std::vector<std::string> reason_codes() {
  std::vector<std::string> codes;
  for (int reason = 0; reason <= std::to_underlying(Reason::unknown); ++reason)
    codes.emplace_back(name_of(static_cast<Reason>(reason)));
  return codes;
}

}  // namespace

Command quarantine_command() {
  return {"quarantine",
          "List what was set aside, with its reason and original bytes",
          {option::kOnlyFeed,
           {"--table", "NAME", "Only this table, such as stop_times"},
           {"--rule", "CODE", "Only this rule"},
           {"--reason", "CODE", "Only this reason", reason_codes()},
           {"--tier", "TIER", "Only this tier", {"P0", "P1", "P2"}},
           {"--domain", "NAME", "Only this domain", {"referential", "temporal", "spatial", "format"}},
           {"--scope", "SCOPE", "Only rows, or only cells", {"row", "cell"}},
           {"--run", "ID", "Only this run"},
           {"--version", "ID", "Only this version"},
           {"--from", "DATE", "Only what was set aside on or after this day, in UTC"},
           {"--to", "DATE", "Only what was set aside on or before this day"},
           {"--limit", "N", "Show this many, or 0 for all (default: 20 as text, all as JSON)"},
           {"--settled", "", "Also show what a replay has since settled, as JSON always does"},
           {"--unseal", "", "Show sealed originals, card data and all; it needs the key"},
           option::kLake,
           option::kFormat,
           option::kConfig},
          run,
          {"--feed metro --table stop_times"}};
}

}  // namespace gateline::cli
