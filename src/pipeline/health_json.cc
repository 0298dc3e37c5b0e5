#include <nlohmann/json.hpp>

#include "pipeline/health_text.h"
#include "report/digest.h"
#include "report/json.h"

namespace gateline::pipeline {
namespace {

using report::Json;

template <class T>
Json or_null(const std::optional<T>& value) {
  if (!value) return nullptr;
  if constexpr (requires { value->iso(); }) {
    return value->iso();
  } else {
    return *value;
  }
}

Json or_null(const std::string& text) { return text.empty() ? Json{} : Json(text); }

}  // namespace

std::string status_json(const FeedStatus& feed, Instant now) {
  const Health& health = feed.health;
  const Counts recent = feed.recent(now);
  const auto age = [&](Instant time) { return seconds_since(time, now); };
  const auto failing_since = health.failure.transform([](const Health::Failure& failure) { return failure.since; });
  const DayMatch* match = feed.metrics.last_match();
  Json line;
  line["feed_id"] = feed.id;
  line["kind"] = or_null(feed.kind);
  line["state"] = name_of(feed.state(now));
  line["needs_attention"] = feed.needs_attention(now);
  line["message"] = or_null(trouble_of(feed, now));
  line["last_run"] = or_null(health.last_run);
  line["last_success"] = or_null(health.last_success);
  line["last_new_data"] = or_null(health.last_new_data);
  line["last_good_version"] = or_null(health.version ? health.version->id : "");
  line["feed_date"] = or_null(health.version ? health.version->feed_date.iso() : "");
  line["service_end"] = or_null(health.version ? health.version->service_end : std::nullopt);
  line["age_seconds"] = or_null(feed.fresh_at().transform(age));
  line["stale_after_seconds"] = or_null(feed.stale_after.transform([](auto limit) { return limit.count(); }));
  line["quarantine_rate"] = or_null(recent.quarantine_rate());
  for (const Tier tier : report::kTiers) line["findings"][std::string{name_of(tier)}] = recent.findings(tier);
  line["failing_since"] = or_null(failing_since);
  line["failing_seconds"] = or_null(failing_since.transform(age));
  line["failing_runs"] = health.failure ? health.failure->runs : 0;
  line["tap_match_rate"] = match != nullptr ? Json(match_rate(*match)) : Json{};
  line["unreconciled_days"] = feed.metrics.variances.empty() ? Json{} : Json(feed.metrics.unreconciled_days());
  return report::json_text(line);
}

}  // namespace gateline::pipeline
