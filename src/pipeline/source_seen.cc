#include "pipeline/source_seen.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "base/hash.h"
#include "report/json.h"

namespace gateline::pipeline {
namespace {

using report::Json;

constexpr const char* kMark = "files";

/// [stamp] for a file that was taken, else [stamp, status] or [stamp, status, expected rows].
Json spell_verdicts(const std::map<Seen::Stamp, Seen::Verdict>& verdicts) {
  Json list = Json::array();
  for (const auto& [stamp, verdict] : verdicts) {
    Json& item = list.emplace_back(Json::array({stamp}));
    if (verdict.status == Status::published) continue;
    item.push_back(name_of(verdict.status));
    if (verdict.expected_rows) item.push_back(*verdict.expected_rows);
  }
  return list;
}

std::map<Seen::Stamp, Seen::Verdict> read_verdicts(const Json& list) {
  std::map<Seen::Stamp, Seen::Verdict> verdicts;
  for (const Json& item : list) {
    Seen::Verdict& verdict = verdicts[item.at(0)];
    if (item.size() > 1) verdict.status = item[1] == name_of(Status::blocked) ? Status::blocked : Status::failed;
    if (item.size() > 2) verdict.expected_rows = item[2].get<std::uint64_t>();
  }
  return verdicts;
}

}  // namespace

Result<Seen> Seen::of(const lake::FeedLog& log, std::string_view settings) {
  Seen seen;
  seen.wanted_settings_ = hash_bytes(settings);
  const std::string mark = log.mark(kMark);
  if (mark.empty()) return seen;
  try {
    const Json json = Json::parse(mark);
    seen.base_ = json.at("base");
    seen.all_ = seen.changes_ = read_verdicts(json.at("changes"));
    if (seen.base_ != 0) {
      const Json base = json.contains("all") ? json : Json::parse(GL_TRY(log.entry(seen.base_)).marks[kMark]);
      seen.all_.merge(read_verdicts(base.at("all")));
    }
    seen.last = json.at("last");
    seen.url = json.at("url");
    seen.validators = {json.at("etag"), json.at("last_modified")};
    seen.settings_ = json.at("settings");
    seen.judged_at_ = json.at("judged_at");
  } catch (const Json::exception& error) {
    return fail(Blame::data, "a commit of {} is damaged: {}", log.feed_id(), error.what());
  }
  seen.intact_ = seen.judged_at_ != 0 && GL_TRY(log.entry(seen.judged_at_)).state == log.state();
  return seen;
}

std::optional<Seen::Verdict> Seen::find(Stamp stamp) const {
  const auto found = all_.find(stamp);
  return found == all_.end() ? std::nullopt : std::optional{found->second};
}

void Seen::forget_refusals() {
  is_rewritten_ |= std::erase_if(all_, [](const auto& each) { return each.second.status != Status::published; }) > 0;
}

void Seen::keep_only(std::span<const Stamp> sorted) {
  // Those in the base go when it is next written.
  for (Verdicts* verdicts : {&all_, &changes_}) {
    std::erase_if(*verdicts, [&](const auto& each) { return !std::ranges::binary_search(sorted, each.first); });
  }
}

void Seen::note(const lake::FeedLog& log, Stamp stamp, const Verdict& verdict) {
  all_[stamp] = changes_[stamp] = verdict;
  last = stamp;
  judged_at_ = log.next_sequence();
  settings_ = wanted_settings_;
}

lake::Marks Seen::marks(const lake::FeedLog& log) {
  // The length at which repeating the changes has cost as much as a new base.
  const std::size_t longest = 16 + static_cast<std::size_t>(std::sqrt(2.0 * static_cast<double>(all_.size())));
  Json json = Json::object();
  if (is_rewritten_ || changes_.size() > longest) {
    json["all"] = spell_verdicts(all_);
    base_ = log.next_sequence();
    changes_.clear();
    is_rewritten_ = false;
  }
  json.update({{"base", base_},
               {"changes", spell_verdicts(changes_)},
               {"last", last},
               {"url", url},
               {"etag", validators.etag},
               {"last_modified", validators.last_modified},
               {"settings", settings_},
               {"judged_at", judged_at_}});
  return {{kMark, report::json_text(json)}};
}

}  // namespace gateline::pipeline
