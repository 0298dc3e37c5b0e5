#include "lake/entry_file.h"

#include <simdjson.h>

#include <charconv>
#include <nlohmann/json.hpp>

#include "lake/layout.h"

namespace gateline::lake {
namespace {

using Json = nlohmann::ordered_json;

/// With simdjson, since `status` reads an entry of every feed, and `audit` all of them.
std::optional<Entry> parse_entry(const std::string& text) {
  using simdjson::dom::element;
  const auto text_of = [](element value) { return std::string{value.get_string().value()}; };
  try {
    simdjson::dom::parser parser;
    const element json = parser.parse(text);
    const element state = json["state"];
    Entry entry{.sequence = json["sequence"].get_uint64(),
                .run_id = text_of(json["run_id"]),
                .status = text_of(json["status"]),
                .committed_at = {json["committed_at_micros"].get_int64()},
                .state = state.is_null() ? "" : simdjson::minify(state)};
    for (const element key : json["removed"].get_array()) entry.removed.push_back(text_of(key));
    for (const element file : json["files"].get_array()) {
      const std::uint64_t turn = file["turn"].get_uint64();
      if (turn > std::to_underlying(Turn::last)) return std::nullopt;
      entry.files.push_back({text_of(file["key"]), text_of(file["staged"]), static_cast<Turn>(turn),
                             file["size"].get_uint64(), text_of(file["xxh3_128"])});
    }
    if (json["marks"].error() == simdjson::NO_SUCH_FIELD) return entry;
    for (const auto [name, value] : json["marks"].get_object()) entry.marks.emplace(name, simdjson::minify(value));
    return entry;
  } catch (const simdjson::simdjson_error&) {
    return std::nullopt;
  }
}

/// The number in a text that is digits and then `suffix`, or else 0.
std::uint64_t number_before(std::string_view text, std::string_view suffix) {
  std::uint64_t number = 0;
  const char* const end = std::to_address(text.end());
  const char* const rest = std::from_chars(std::to_address(text.begin()), end, number).ptr;
  return std::string_view{rest, end} == suffix ? number : 0;
}

}  // namespace

std::string compact_json(std::string_view text) {
  if (text.empty()) return {};
  const Json json = Json::parse(text, nullptr, false);
  GL_ASSERT(!json.is_discarded());
  return json.is_null() ? "" : json.dump();
}

std::string spell_entry(const Entry& entry) {
  Json files = Json::array();
  for (const CommittedFile& file : entry.files) {
    files.push_back({{"key", file.key},
                     {"staged", file.staged},
                     {"turn", std::to_underlying(file.turn)},
                     {"size", file.size},
                     {"xxh3_128", file.fingerprint}});
  }
  Json marks = Json::object();
  for (const auto& [name, value] : entry.marks) marks[name] = Json::parse(value);
  const Json json = {{"sequence", entry.sequence},
                     {"run_id", entry.run_id},
                     {"status", entry.status},
                     {"committed_at_micros", entry.committed_at.micros},
                     {"files", std::move(files)},
                     {"removed", entry.removed},
                     {"state", entry.state.empty() ? Json{} : Json::parse(entry.state)},
                     {"marks", std::move(marks)}};
  return json.dump(1, ' ', false, Json::error_handler_t::replace) + '\n';
}

Result<LogEnd> find_end(Store& store, std::string_view feed_id) {
  // It may be wrong in any way.
  const std::uint64_t hint = number_before(GL_TRY(store.read(head_key(feed_id))).value_or(""), "\n");
  std::uint64_t last = 0;
  if (hint != 0 && GL_TRY(store.exists(entry_key(feed_id, hint)))) {
    for (last = hint; GL_TRY(store.exists(entry_key(feed_id, last + 1)));) ++last;
  } else {
    const std::string folder = commits_folder(feed_id);
    for (const std::string_view key : GL_TRY(store.list(folder)))
      last = std::max(last, number_before(key.substr(folder.size()), ".json"));
  }
  return LogEnd{last, last == hint};
}

Result<> write_hint(Store& store, std::string_view feed_id, std::uint64_t sequence) {
  return store.replace(head_key(feed_id), formatted("{}\n", sequence));
}

Result<Entry> peek_entry(Store& store, std::string_view feed_id, std::uint64_t sequence) {
  const std::string key = entry_key(feed_id, sequence);
  const std::optional<std::string> text = GL_TRY(store.read(key));
  if (!text) return fail(Blame::data, "the commit {} is missing", store.locate(key));
  std::optional<Entry> parsed = parse_entry(*text);
  if (!parsed || parsed->sequence != sequence) return fail(Blame::data, "the commit {} is damaged", store.locate(key));
  return *std::move(parsed);
}

Result<std::optional<Entry>> peek_last_entry(Store& store, std::string_view feed_id) {
  const std::uint64_t last = GL_TRY(find_end(store, feed_id)).last;
  if (last == 0) return std::nullopt;
  return GL_TRY(peek_entry(store, feed_id, last));
}

}  // namespace gateline::lake
