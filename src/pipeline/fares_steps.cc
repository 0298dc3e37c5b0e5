#include "pipeline/fares_steps.h"

#include "pipeline/fares_align.h"
#include "pipeline/fares_report.h"

namespace gateline::pipeline {
namespace {

Result<> align(lake::Store& store, const Config& config, const std::string& id, const AlignConfig& settings,
               std::optional<fares::Period> period, const Admit& admit, Summary& summary) {
  const std::vector<fares::AlignedDay> days = GL_TRY(align_taps(store, config, id, settings, period, admit));
  summary.status = days.empty() ? Status::unchanged : Status::published;
  if (days.empty()) return {};
  summary.details.emplace_back("summary", aligned_summary(days));
  for (std::size_t method = 0; method < fares::kMethods.size(); ++method) {
    std::uint64_t& taps = summary.counts.emplace_back(fares::kMethods[method], 0).second;
    for (const fares::AlignedDay& day : days) taps += day.by_method[method];
  }
  return {};
}

Result<> reconcile(lake::Store& store, const Config& config, const ReconcileRequest& request, const Admit& admit,
                   Summary& summary) {
  summary.status = Status::unchanged;
  if (!GL_TRY(lake::peek_last_entry(store, request.taps_id))) return {};
  const Reconciled result = GL_TRY(reconcile_taps(store, config, request, admit));
  if (!result.lines.empty()) summary.status = Status::published;
  if (result.variances > 0) summary.status = Status::blocked;
  if (summary.status != Status::unchanged) summary.details.emplace_back("summary", reconciled_summary(result));
  summary.run_id = result.run_id;
  summary.counts.emplace_back("variances", result.variances);
  return {};
}

}  // namespace

std::vector<Summary> run_fare_steps(lake::Store& store, const Config& config, const FeedConfig& taps,
                                    std::optional<Date> from, std::optional<Date> to, const Admit& admit) {
  std::optional<fares::Period> period;
  if (from || to)
    period = {from.value_or(Date{}), to.value_or(std::max(Instant::now().date() + 1, from.value_or(Date{})))};
  std::vector<Summary> summaries;
  const auto run = [&](const char* step, const auto& work) {
    Summary& summary = summaries.emplace_back(formatted("{}:{}", taps.id, step));
    summary.details.emplace_back("step", step);
    if (const Result<> done = work(summary); !done) {
      summary.status = Status::failed;
      summary.error = done.error();
    }
  };
  if (const auto& settings = taps.fares.align)
    run("align", [&](Summary& summary) { return align(store, config, taps.id, *settings, period, admit, summary); });
  if (const auto& settings = taps.fares.reconcile)
    run("reconcile",
        [&](Summary& summary) { return reconcile(store, config, {taps.id, *settings, period}, admit, summary); });
  return summaries;
}

}  // namespace gateline::pipeline
