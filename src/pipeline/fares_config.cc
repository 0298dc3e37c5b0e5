#include "pipeline/fares_config.h"

#include <algorithm>

#include "base/decimal.h"
#include "base/text.h"
#include "base/zone.h"
#include "fares/tables.h"
#include "lake/layout.h"
#include "pipeline/section.h"
#include "table/scalars.h"

namespace gateline::pipeline {
namespace {

Result<std::string> read_feed_id(Section& section, std::string_view key, bool is_required) {
  const std::optional<std::string> id = GL_TRY(section.text(key));
  if (!id && is_required) return section.mistake(key, formatted("{} is missing; it takes the ID of a feed.", key));
  if (id) GL_TRY(section.located(key, lake::check_feed_id(*id)));
  return id.value_or("");
}

template <class Unit>
Result<std::optional<std::int32_t>> read_whole(Section& section, std::string_view key, std::int32_t most,
                                               std::string_view unit) {
  const auto time = GL_TRY(section.duration(key));
  if (!time) return std::nullopt;
  const auto whole = std::chrono::floor<Unit>(*time);
  if (whole != *time || whole.count() > most)
    return section.mistake(key, formatted("{} takes whole {}, and at most {}.", key, unit, most));
  return static_cast<std::int32_t>(whole.count());
}

Result<AlignConfig> read_align(Section section) {
  AlignConfig config;
  config.positions = GL_TRY(read_feed_id(section, "positions", false));
  config.devices = GL_TRY(read_feed_id(section, "devices", false));
  config.window = GL_TRY(read_whole<std::chrono::seconds>(section, "window", kMostWindowSeconds, "seconds"));
  config.schedule_window =
      GL_TRY(read_whole<std::chrono::seconds>(section, "schedule_window", kMostWindowSeconds, "seconds"));
  config.radius = GL_TRY(section.number("radius", 0, kMostRadiusMetres));
  config.schedule = GL_TRY(read_feed_id(section, "schedule", true));
  GL_TRY(section.finish());
  return config;
}

Result<ReconcileConfig> read_reconcile(Section section) {
  ReconcileConfig config;
  config.settlements = GL_TRY(read_feed_id(section, "settlements", true));
  config.timezone = GL_TRY(section.text("timezone")).value_or("");
  if (config.timezone.empty())
    return section.mistake("timezone",
                           "timezone is missing; it says when a business day ends, as in \"America/Chicago\".");
  GL_TRY(section.located("timezone", Zone::named(config.timezone)));
  config.currency = GL_TRY(section.text("currency")).value_or("");
  if (const auto clock = GL_TRY(section.text("day_starts")))
    config.day_starts = GL_TRY(section.located("day_starts", make_day_start(*clock)));
  if (const auto amount = GL_TRY(section.text("tolerance")))
    config.tolerance = GL_TRY(section.located("tolerance", make_tolerance(*amount)));
  config.lag_days = GL_TRY(read_whole<std::chrono::days>(section, "lag", kMostLagDays, "days"));
  config.allow_other_day = GL_TRY(section.flag("allow_other_day")).value_or(false);
  config.open_items = GL_TRY(section.path("open_items")).value_or("");
  GL_TRY(section.finish());
  return config;
}

}  // namespace

Result<FareSteps> read_fare_steps(Section& feed) {
  FareSteps steps;
  Section align = GL_TRY(feed.section("align")), reconcile = GL_TRY(feed.section("reconcile"));
  if (feed.has("align")) steps.align = GL_TRY(read_align(std::move(align)));
  if (feed.has("reconcile")) steps.reconcile = GL_TRY(read_reconcile(std::move(reconcile)));
  return steps;
}

Result<std::int64_t> make_tolerance(std::string_view amount) {
  const auto parsed = parse_decimal(trim(amount), fares::kScale);
  if (!parsed || parsed->units < 0)
    return fail(Blame::usage, "the tolerance is an amount such as 0.05, not '{}'", printable(amount));
  return parsed->units;
}

Result<std::int32_t> make_day_start(std::string_view clock) {
  const std::string whole = std::string{trim(clock)} + (std::ranges::count(clock, ':') == 1 ? ":00" : "");
  std::int32_t seconds = 0;
  if (!parse_service_time(whole, seconds) || seconds >= kSecondsPerDay)
    return fail(Blame::usage, "a business day starts at a time such as 03:00, not '{}'", printable(clock));
  return seconds;
}

}  // namespace gateline::pipeline
