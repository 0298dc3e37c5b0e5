#include "realtime/checker.h"

#include <charconv>

namespace gateline::realtime {

Checker::Checker(const Policy& policy, const Snapshot& snapshot, std::optional<Instant> fetched, Findings& out,
                 std::vector<SetAside>& set_aside, std::vector<Stray>& strays)
    : policy_(policy),
      snapshot_(snapshot),
      fetched_(fetched),
      out_(out),
      set_aside_(set_aside),
      strays_(strays),
      most_ahead_(policy.threshold(Code{"E050"}.rule())),
      most_speed_(policy.threshold(Code{"W004"}.rule())),
      area_margin_(policy.threshold(Code{"E028"}.rule())),
      shape_margin_(policy.threshold(Code{"E029"}.rule())),
      vehicles_(snapshot.entities.size()) {}

FeedHeader Checker::check_header() {
  FeedHeader header = snapshot_.header;
  out_.part = kMessage;
  out_.entity_id = {};
  bytes_ = snapshot_.header_bytes;
  check_oddities(snapshot_.header_oddities);
  const std::string_view version = header.gtfs_realtime_version.value_or("");
  if (version != "1.0" && version != "2.0") out_.add("E038", "the version is '{}'", version);
  double number = 0;
  const bool is_number =
      std::from_chars(version.begin(), version.end(), number).ptr == version.end() && !version.empty();
  if (is_number && number >= 2 && !header.incrementality) out_.add("E049", "the version is {}", version);

  if (header.timestamp.value_or(PosixTime{}).seconds == 0) {
    header.timestamp.reset();
    out_.add(is_number && number < 2 ? Code{"W001"} : Code{"E048"}, "header.timestamp is absent or 0");
  } else if (!header.timestamp->is_plausible()) {
    reject_time(header.timestamp, "header.timestamp", bytes_);
  } else {
    built_ = header.timestamp;
    check_not_ahead(*built_);
    if (fetched_) check_age(*built_, *fetched_, policy_, out_);
  }
  return header;
}

void Checker::begin(const FeedEntity& entity, std::uint32_t number, Part part) {
  number_ = number;
  bytes_ = entity.bytes;
  out_.part = part;
  out_.entity_id = entity_id_ = entity.id.value_or("");
}

void Checker::check_oddities(std::span<const Oddity> oddities) {
  for (const auto& [kind, field, value] : oddities) {
    if (kind == Oddity::Kind::unknown_enum) {
      out_.add("realtime_unknown_enum", "{} is {}", field, value);
    } else {
      const Code code =
          kind == Oddity::Kind::too_large ? Code{"realtime_number_too_large"} : Code{"realtime_bad_encoding"};
      lose(code, std::string{field}, formatted("{} is '{}'", field, value), bytes_, false);
    }
  }
}

void Checker::check_deletion(const FeedEntity& entity) {
  if (entity.is_deleted && snapshot_.header.incrementality.value_or("FULL_DATASET") == "FULL_DATASET")
    out_.add("E039", "is_deleted is {}", *entity.is_deleted);
}

void Checker::check_timestamp(Time& timestamp) {
  if (timestamp.value_or(PosixTime{}).seconds == 0) {
    timestamp.reset();
    out_.add("W001", "timestamp is absent or 0");
  } else if (!timestamp->is_plausible()) {
    reject_time(timestamp, "timestamp", bytes_);
  } else {
    if (built_ && *timestamp > *built_)
      out_.add("E012", "timestamp {} is after {}", timestamp->seconds, built_->seconds);
    check_not_ahead(*timestamp);
  }
}

void Checker::check_not_ahead(PosixTime time) {
  if (!fetched_) return;
  const std::int64_t ahead = time.seconds - fetched_->seconds();
  if (static_cast<double>(ahead) > most_ahead_) out_.add("E050", "timestamp {} is {} s ahead", time.seconds, ahead);
}

void Checker::check_stop(std::string_view id, std::int32_t stop, const Schedule& schedule) {
  if (stop != kNone) {
    const std::int32_t type = schedule.location_types[stop];
    if (type != 0 && out_.part != kAlerts) out_.add("E015", "stop_id {} has location_type {}", id, type);
    return;
  }
  if (!added_stops_) {
    added_stops_.emplace();
    for (const std::string_view entity : snapshot_.entities) {
      if (const std::string_view added = added_stop(entity); !added.empty()) added_stops_->add(added);
    }
  }
  if (added_stops_->find(id) == kNone) out_.add("E011", "stop_id is '{}'", id);
}

void Checker::reject_time(Time& time, std::string field, std::string_view original) {
  const std::int64_t value = time->seconds;
  const std::string_view unit = PosixTime{value / 1000}.is_plausible()               ? ", which looks like milliseconds"
                                : PosixTime{value / kMicrosPerSecond}.is_plausible() ? ", which looks like microseconds"
                                                                                     : "";
  const std::string detail = formatted("{} is {}{}", field, value, unit);
  if (lose("E001", std::move(field), detail, original, time->is_storable())) time.reset();
}

bool Checker::lose(Code code, std::string field, const std::string& detail, std::string_view original, bool can_stay) {
  out_.add(code, "{}", detail);
  const Rule& rule = code.rule();
  if (can_stay && policy_.tier(rule, rule.cost.tier) == Tier::p2) return false;
  set_aside_.push_back(
      {out_.part, number_, &rule, false, std::move(field), formatted("{}. {}", detail, rule.summary), original});
  return true;
}

void check_age(PosixTime built, Instant fetched, const Policy& policy, Findings& out) {
  const std::int64_t age = fetched.seconds() - built.seconds;
  if (static_cast<double>(age) > policy.threshold(Code{"W008"}.rule()))
    out.add("W008", "it was {} s old at {}", age, fetched.iso());
}

}  // namespace gateline::realtime
