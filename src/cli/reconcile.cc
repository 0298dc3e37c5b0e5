#include "cli/fares.h"
#include "pipeline/fares_report.h"

namespace gateline::cli {
namespace {

Result<pipeline::ReconcileConfig> settings_of(const Arguments& arguments, pipeline::ReconcileConfig settings) {
  settings.settlements = arguments.get("--settlements", settings.settlements);
  settings.timezone = arguments.get("--timezone", settings.timezone);
  settings.currency = arguments.get("--currency", settings.currency);
  settings.open_items = arguments.get("--open-items", settings.open_items);
  settings.allow_other_day |= arguments.has("--allow-other-day");
  settings.lag_days = GL_TRY(bounded_option(arguments, "--lag", pipeline::kMostLagDays, settings.lag_days));
  if (arguments.has("--tolerance")) settings.tolerance = GL_TRY(pipeline::make_tolerance(arguments.get("--tolerance")));
  if (arguments.has("--day-starts"))
    settings.day_starts = GL_TRY(pipeline::make_day_start(arguments.get("--day-starts")));
  if (settings.settlements.empty()) return fail(Blame::usage, "name the vendor's feed with --settlements");
  if (settings.timezone.empty()) {
    return fail(Blame::usage,
                "business days need the agency's time zone: give --timezone, such as America/Chicago, or set timezone "
                "under [feeds.{}.reconcile]",
                arguments.get("--taps"));
  }
  return settings;
}

Result<int> run(const Arguments& arguments) {
  const pipeline::Config config = GL_TRY(pipeline::load_config(arguments.get("--config")));
  pipeline::ReconcileRequest request{arguments.get("--taps")};
  GL_TRY(lake::check_feed_id(request.taps_id));
  request.settings = GL_TRY(
      settings_of(arguments, config.feed(request.taps_id).fares.reconcile.value_or(pipeline::ReconcileConfig{})));
  request.period = GL_TRY(period_option(arguments));
  request.as_of = GL_TRY(date_option(arguments, "--as-of"));

  const auto store = GL_TRY(open_lake(arguments, config, lake::Access::read));
  const pipeline::Reconciled result = GL_TRY(pipeline::reconcile_taps(*store, config, request));
  print(arguments.get("--format") == "json" ? pipeline::reconciled_json(result) : pipeline::reconciled_text(result));
  return result.variances == 0 ? 0 : 1;
}

}  // namespace

Command reconcile_command() {
  return {"reconcile",
          "Compare fare taps with the vendor's settlements, to the cent",
          {option::kTaps,
           {"--settlements", "ID", "The feed of settlements"},
           {"--from", "DATE", "The first business date"},
           {"--to", "DATE", "The last business date"},
           option::kChanged,
           {"--timezone", "ZONE", "The agency's time zone, such as America/Chicago"},
           {"--day-starts", "HH:MM", "When a business day begins on the clock (default: 00:00)"},
           {"--tolerance", "AMOUNT", "The variance that a day and currency may have (default: 0)"},
           {"--lag", "DAYS", "How long a tap may be in transit before it is overdue (default: 3)"},
           {"--as-of", "DATE", "The day on which that is judged (default: today)"},
           {"--allow-other-day", "", "Accept a settlement that bears another date than its tap, within the lag"},
           {"--currency", "CODE", "The currency of records that name none"},
           {"--open-items", "FILE", "Write the open items to this file, as CSV"},
           option::kLake,
           option::kFormat,
           option::kConfig,
           option::kThreads},
          run,
          {"--taps taps --settlements vendor --timezone UTC --changed"}};
}

}  // namespace gateline::cli
