#include "cli/validation.h"

#include "base/parallel.h"
#include "gtfs/judge.h"
#include "report/canonical.h"
#include "report/html.h"

namespace gateline::cli {

Result<gtfs::Judgement> validate(const gtfs::Settings& settings, report::Run& run) {
  run.date = settings.date;
  run.country = settings.country;
  run.threads = thread_count();
  run.started = Instant::now();
  Progress progress;
  const ProgressBar bar{run.input, progress};
  gtfs::Reading reading{settings, progress};
  if (const Result<> present = require_input(run.input); present) {
    GL_TRY(reading.load(run.input, false));
  } else {
    reading.give_up(present.error());
  }
  auto judgement = gtfs::judge(reading, nullptr);
  run.seconds = static_cast<double>(Instant::now().micros - run.started.micros) / 1e6;
  return judgement;
}

Result<> write_reports(const gtfs::Judgement& judgement, const report::Run& run) {
  if (!run.files) return {};
  const report::Run::Files& files = *run.files;
  GL_TRY(make_folders(files.folder));
  const std::array reports{std::pair{files.html, report::report_html}, std::pair{files.json, report::report_json},
                           std::pair{files.system_errors, report::system_errors_json}};
  return in_parallel(reports.size(), [&](std::size_t at) {
    return write_file(files.folder + '/' + reports[at].first, reports[at].second(judgement, run));
  });
}

}  // namespace gateline::cli
