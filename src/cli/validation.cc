#include "cli/validation.h"

#include "base/parallel.h"
#include "fetch/url.h"
#include "gtfs/judge.h"
#include "report/canonical.h"
#include "report/html.h"

namespace gateline::cli {
namespace {

Result<> fetch_url(const std::string& url, Input& input) {
  const fetch::Endpoint endpoint{.url = GL_TRY(fetch::check_url(url)), .retry = {.attempts = 3}};
  input.name = fetch::public_url(endpoint.url);
  pipeline::Download& file = input.download.emplace(GL_TRY(pipeline::Download::start(nullptr)));
  fetch::Client client;
  if (auto error = file.receive(client, {.endpoint = &endpoint}).error) return std::unexpected(*std::move(error));
  input.path = file.path();
  return {};
}

}  // namespace

Input Input::of(const std::string& given, bool is_url) {
  if (!is_url) return {given, given, require_input(given)};
  Input input;
  input.presence = fetch_url(given, input);
  return input;
}

Result<gtfs::Judgement> validate(const Input& input, const gtfs::Settings& settings, report::Run& run) {
  run.input = input.name;
  run.date = settings.date;
  run.country = settings.country;
  run.threads = thread_count();
  run.started = Instant::now();
  Progress progress;
  const ProgressBar bar{run.input, progress};
  gtfs::Reading reading{settings, progress};
  if (input.presence) {
    GL_TRY(reading.load(input.path, false));
  } else {
    reading.give_up(input.presence.error());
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
