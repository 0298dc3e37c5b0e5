#include "lake/journal.h"

#include "base/version.h"
#include "lake/layout.h"

namespace gateline::lake {

std::span<const ColumnSpec> outcome_columns() {
  static const std::vector<ColumnSpec> columns{{"run_id"},
                                               {"step"},
                                               {"table_name"},
                                               {"status"},
                                               {"success", Type::boolean},
                                               {"error_class"},
                                               {"error"},
                                               {"total", Type::int64},
                                               {"valid", Type::int64},
                                               {"quarantined", Type::int64},
                                               {"duplicate", Type::int64},
                                               {"cells_set_aside", Type::int64},
                                               {"published_blocked", Type::boolean},
                                               {"started_at", Type::timestamp},
                                               {"duration_ms", Type::int64},
                                               {"source_url"},
                                               {"http_status", Type::int32},
                                               {"raw_path"},
                                               {"sha256"},
                                               {"version_id"},
                                               {"gateline_version"}};
  return columns;
}

std::span<const ColumnSpec> notice_columns() {
  static const std::vector<ColumnSpec> columns{
      {"run_id"},        {"version_id"}, {"rule_id"},    {"severity"},
      {"severity_tier"}, {"domain"},     {"table_name"}, {"total", Type::int64},
      {"waiver"},        {"not_run"},    {"samples"},    {"noticed_at", Type::timestamp}};
  return columns;
}

Result<> write_outcomes(Transaction& transaction, const Run& run, std::span<const Outcome> outcomes) {
  RecordWriter writer{transaction.stage(run.part_in(kOutcomes)), outcome_columns()};
  for (const Outcome& outcome : outcomes) {
    const auto count = [&](std::uint64_t Tally::* member) {
      return outcome.tally ? Cell{(*outcome.tally).*member} : Cell{};
    };
    writer.add({run.id,
                outcome.step,
                null_if_empty(outcome.table),
                outcome.status,
                outcome.success,
                null_if_empty(outcome.error_class),
                null_if_empty(outcome.error),
                outcome.total,
                count(&Tally::valid),
                count(&Tally::quarantined),
                count(&Tally::duplicate),
                count(&Tally::cells),
                outcome.published_blocked,
                outcome.started,
                outcome.ended.millis_since(outcome.started),
                null_if_empty(outcome.source_url.empty() ? run.source_url : outcome.source_url),
                outcome.http_status,
                null_if_empty(outcome.raw_path.empty() ? run.raw_path : outcome.raw_path),
                null_if_empty(outcome.sha256.empty() ? run.sha256 : outcome.sha256),
                null_if_empty(run.version_id),
                kVersion});
  }
  GL_TRY(writer.close());
  return {};
}

Result<> write_notices(Transaction& transaction, const Run& run, std::span<const Notice> notices,
                       std::span<const NotRun> not_run, std::string (*samples_json)(const Notice&),
                       std::span<const Instant> times) {
  GL_ASSERT(times.empty() || times.size() == notices.size());
  RecordWriter writer{transaction.stage(run.part_in(kNotices)), notice_columns()};
  const auto add = [&](const Rule& rule, Tier tier, Cell table, Cell total, Cell waiver, Cell skipped, Cell samples,
                       Instant at) {
    writer.add({run.id, null_if_empty(run.version_id), rule.code, name_of(rule.severity), name_of(tier),
                name_of(rule.domain), table, total, waiver, skipped, samples, at});
  };
  for (std::size_t at = 0; at < notices.size(); ++at) {
    const Notice& notice = notices[at];
    add(*notice.rule, notice.tier, notice.table != nullptr ? Cell{notice.table->name} : Cell{}, notice.total,
        notice.waiver, {}, samples_json(notice), times.empty() ? run.started : times[at]);
  }
  for (const NotRun& skipped : not_run)
    add(*skipped.rule, skipped.rule->cost.tier, {}, {}, {}, skipped.reason, {}, run.started);
  GL_TRY(writer.close());
  return {};
}

}  // namespace gateline::lake
