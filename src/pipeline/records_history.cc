#include "pipeline/records_history.h"

#include <nlohmann/json.hpp>

#include "report/json.h"

namespace gateline::pipeline {
namespace {

using report::Json;

constexpr std::string_view kKind = "records";

records::Shape read_shape(const Json& json) {
  records::Shape shape{.table = json.at("table"),
                       .keys = json.at("keys").get<std::vector<std::vector<int>>>(),
                       .tokens = json.at("tokens").get<std::vector<int>>(),
                       .event = json.at("event"),
                       .sealed = json.at("sealed"),
                       .version = json.at("version"),
                       .latest_wins = json.at("latest_wins"),
                       .window_days = json.at("window_days")};
  for (const Json& column : json.at("columns")) shape.columns.push_back({column.at(0), column.at(1), column.at(2)});
  return shape;
}

Json spell_shape(const records::Shape& shape) {
  Json columns = Json::array();
  for (const auto& [name, type, scale] : shape.columns) columns.push_back(Json::array({name, type, scale}));
  return {{"table", shape.table},
          {"columns", columns},
          {"keys", shape.keys},
          {"tokens", shape.tokens},
          {"event", shape.event},
          {"sealed", shape.sealed},
          {"version", shape.version},
          {"latest_wins", shape.latest_wins},
          {"window_days", shape.window_days}};
}

}  // namespace

bool RecordsHistory::describes(const std::string& committed) {
  const Json state = Json::parse(committed, nullptr, false);
  return state.contains("kind") && state["kind"] == kKind;
}

Result<RecordsHistory> RecordsHistory::of(std::string_view feed_id, const std::string& committed) {
  if (committed.empty()) return RecordsHistory{};
  try {
    const Json state = Json::parse(committed);
    if (state.at("kind") != kKind) {
      return fail(Blame::usage, "the feed {} holds {}, not records; use another ID", feed_id,
                  state["kind"].get<std::string>());
    }
    const Json& input = state.at("input");
    RecordsHistory history{.contract = state.at("contract"),
                           .key_id = state.at("key_id"),
                           .index = state.at("index"),
                           .rebuilt_at = state.at("rebuilt_at"),
                           .input = {.raw = {input.at("raw_path"), input.at("sha256"), input.at("sealed_fingerprint")},
                                     .arrival = input.at("arrival"),
                                     .encoding = input.at("encoding"),
                                     .max_speed_kph = input.at("max_speed_kph"),
                                     .published_blocked = input.at("published_blocked"),
                                     .among_sound = input.contains("among_sound")}};
    if (state.contains("shape")) history.shape = read_shape(state["shape"]);
    if (input.contains("expected_rows")) history.input.expected_rows = input["expected_rows"].get<std::uint64_t>();
    return history;
  } catch (const Json::exception& error) {
    return fail(Blame::data, "a commit of {} is damaged: {}", feed_id, error.what());
  }
}

std::string RecordsHistory::state() const {
  Json state{{"kind", kKind}, {"contract", contract}, {"key_id", key_id}, {"index", index}, {"rebuilt_at", rebuilt_at}};
  state["input"] = {{"raw_path", input.raw.key},
                    {"sha256", input.raw.sha256},
                    {"sealed_fingerprint", input.raw.sealed_fingerprint},
                    {"arrival", input.arrival},
                    {"encoding", input.encoding},
                    {"max_speed_kph", input.max_speed_kph},
                    {"published_blocked", input.published_blocked}};
  if (input.expected_rows) state["input"]["expected_rows"] = *input.expected_rows;
  if (input.among_sound) state["input"]["among_sound"] = true;
  if (shape) state["shape"] = spell_shape(*shape);
  return report::json_text(state);
}

}  // namespace gateline::pipeline
