#include "cli/fares.h"
#include "pipeline/fares_align.h"
#include "pipeline/fares_report.h"

namespace gateline::cli {
namespace {

Result<int> run(const Arguments& arguments) {
  const pipeline::Config config = GL_TRY(pipeline::load_config(arguments.get("--config")));
  const std::string taps = arguments.get("--taps");
  GL_TRY(lake::check_feed_id(taps));
  pipeline::AlignConfig settings = config.feed(taps).fares.align.value_or(pipeline::AlignConfig{});
  settings.schedule = arguments.get("--schedule", settings.schedule);
  settings.positions = arguments.get("--positions", settings.positions);
  settings.devices = arguments.get("--devices", settings.devices);
  settings.window = GL_TRY(bounded_option(arguments, "--window", pipeline::kMostWindowSeconds, settings.window));
  settings.schedule_window =
      GL_TRY(bounded_option(arguments, "--schedule-window", pipeline::kMostWindowSeconds, settings.schedule_window));
  if (const auto metres = GL_TRY(bounded_option(arguments, "--radius", pipeline::kMostRadiusMetres, {})))
    settings.radius = *metres;
  if (settings.schedule.empty()) return fail(Blame::usage, "name the timetable's feed with --schedule");
  const std::optional<fares::Period> period = GL_TRY(period_option(arguments));

  const auto store = GL_TRY(open_lake(arguments, config, lake::Access::read));
  const std::vector<fares::AlignedDay> days = GL_TRY(pipeline::align_taps(*store, config, taps, settings, period));
  print(arguments.get("--format") == "json" ? pipeline::aligned_json(taps, days) : pipeline::aligned_text(taps, days));
  return 0;
}

}  // namespace

Command align_command() {
  return {"align",
          "Tie each fare tap to its trip and stop",
          {option::kTaps,
           {"--schedule", "ID", "The GTFS feed"},
           {"--positions", "ID", "The realtime feed of vehicle positions"},
           {"--devices", "ID", "The feed that says where each validator is mounted"},
           {"--from", "DATE", "The first service date"},
           {"--to", "DATE", "The last service date"},
           option::kChanged,
           {"--window", "SECONDS", "How long before or after a tap a position counts (default: 90)"},
           {"--radius", "METRES", "How far from the vehicle a stop may be (default: 50)"},
           {"--schedule-window", "SECONDS", "With no position, how far off its timetable a trip may be (default: 900)"},
           option::kLake,
           option::kFormat,
           option::kConfig,
           option::kThreads},
          run,
          {"--taps taps --schedule metro --from 2026-03-02 --to 2026-03-08"}};
}

}  // namespace gateline::cli
