#include "cli/run_report.h"

#include <cstdio>

#include "report/console.h"
#include "report/digest.h"

namespace gateline::cli {
namespace {

using pipeline::Status;

std::string describe(const pipeline::Summary& summary, std::span<const Notice> notices) {
  const Tally& tally = summary.tally;
  std::vector<std::string> parts;
  if (tally.total > 0) {
    parts.push_back(formatted("{} = {} valid + {} quarantined + {} duplicate", counted(tally.total, "record"),
                              grouped(tally.valid), grouped(tally.quarantined), grouped(tally.duplicate)));
  }
  for (const auto& [name, value] : summary.details) {
    if (name == "summary" || name == "snapshots") parts.push_back(value);
  }
  std::vector<std::string> grave;
  for (const report::Entry& entry : report::by_code(notices)) {
    if (entry.tier == Tier::p0) grave.emplace_back(entry.rule->code);
  }
  if (!grave.empty()) parts.push_back("P0: " + join(grave, ", "));
  if (summary.status == Status::blocked && parts.empty())
    parts.emplace_back("as in an earlier run; see `gateline quarantine`");
  if (summary.published_blocked) parts.emplace_back("published although blocked");
  for (const auto& [name, count] : summary.counts) {
    if (name == "files_being_written") parts.push_back(counted(count, "file") + " still being written");
  }
  return printable(join(parts, "; "));
}

/// What to mend in an input that was blocked: the gravest finding or, behind a circuit breaker, the commonest fault.
std::string cause_of_block(std::span<const Notice> notices) {
  std::vector<std::string> parts;
  for (const report::Entry& entry : report::worst_first(notices)) {
    if (entry.tier == Tier::p2 || entry.findings.empty()) continue;
    const Sample& sample = *entry.findings.front().sample;
    const std::string message{message_of(*entry.rule, sample)};
    parts.push_back(parts.empty() ? message : formatted("Most often ({}): {}", grouped(entry.total), message));
    if (parts.size() == 2 || !entry.rule->code.contains("circuit_breaker")) break;
  }
  return join(parts, " ");
}

}  // namespace

RunReport::RunReport(const Arguments& arguments, Log log, std::size_t width)
    : log_(std::move(log)),
      json_(arguments.get("--format") == "json"),
      watching_(arguments.has("--watch")),
      width_(width) {}

void RunReport::add(const pipeline::Summary& summary, std::span<const Notice> notices) {
  const std::scoped_lock lock{mutex_};
  if (json_) {
    print(summary.json(notices));
  } else {
    using report::Ink;
    const report::Pen pen{use_colour()};
    const std::string status = pen(summary.exit_status() == 0 ? Ink::green : Ink::red, name_of(summary.status));
    const std::string rest = describe(summary, notices);
    print(formatted("{}{:<{}}  {}{}{}\n", watching_ ? Instant::now().iso() + "  " : "", summary.feed_id, width_, status,
                    std::string(rest.empty() ? 0 : 11 - name_of(summary.status).size(), ' '), rest));
  }
  std::fflush(stdout);
  if (summary.error) complain(summary.feed_id + ": " + summary.error->message);
  if (const std::string cause = summary.status == Status::blocked && !json_ ? cause_of_block(notices) : "";
      !cause.empty())
    complain(formatted("{0}: {1} See `gateline quarantine --feed {0}`.", summary.feed_id, cause));
  ++by_status_[std::to_underlying(summary.status)];
  note_status(summary.exit_status());
  if (const Result<> logged = log_.write(summary, notices); !logged) {
    complain(logged.error().message);
    note_status(std::to_underlying(logged.error().blame));
  }
}

void RunReport::add(const Error& error) {
  const std::scoped_lock lock{mutex_};
  complain(error.message);
  note_status(std::to_underlying(error.blame));
}

void RunReport::note_status(int status) { status_ = std::max(status_, status); }

int RunReport::finish() {
  std::vector<std::string> counts;
  std::uint64_t all = 0;
  for (std::size_t status = 0; status < by_status_.size(); ++status) {
    all += by_status_[status];
    if (by_status_[status] > 0)
      counts.push_back(formatted("{} {}", grouped(by_status_[status]), name_of(static_cast<Status>(status))));
  }
  if (!json_ && all > 1) print(formatted("\n{}\n", join(counts, ", ")));
  return watching_ ? 0 : status_;
}

}  // namespace gateline::cli
