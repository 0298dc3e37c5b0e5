#include "records/document.h"

#include <filesystem>
#include <nlohmann/json.hpp>

#include "base/limits.h"
#include "base/settings_file.h"
#include "base/text.h"
#include "records/built_in.h"

namespace gateline::records {
namespace {

/// The keys of one level, by where a Table Schema has them.
struct Vocabulary {
  std::string_view standard, constraints, ours;
};

constexpr Vocabulary kOfSchema{
    "name primaryKey uniqueKeys foreignKeys missingValues", "",
    "extends event_time timezone on_conflict version window_days sealed device sequence lat lon max_speed_kph "
    "decimalChar groupChar"};
constexpr Vocabulary kOfField{
    "type format missingValues decimalChar groupChar bareNumber trueValues falseValues",
    "required unique minimum maximum exclusiveMinimum exclusiveMaximum minLength maxLength pattern enum",
    "source constant decimals implied_decimals timezone takes_dates sensitive recommended"};

void lift_known(const Json& from, std::string_view names, Json& to) {
  for (const std::string_view name : split(names, ' ')) {
    if (from.contains(name)) to[name] = from[name];
  }
}

/// A mistyped setting of ours must not pass, since it may be the one that protects a card number.
Result<> lift_all(const Json& from, const Vocabulary& vocabulary, Json& to) {
  const std::string all = formatted("{} {} {}", vocabulary.standard, vocabulary.constraints, vocabulary.ours);
  const std::vector<std::string_view> names = split(all, ' ');
  for (const auto& [name, value] : from.get_ref<const Json::object_t&>()) {
    if (name == "constraints" || name == "gateline") {
      GL_TRY(lift_all(value, vocabulary, to));
    } else if (std::ranges::contains(names, name)) {
      to[name] = value;
    } else if (name != "fields") {
      return fail(Blame::usage, "unknown setting '{}'.{}", printable(name), did_you_mean(name, names));
    }
  }
  return {};
}

Result<> lift(const Json& from, const Vocabulary& vocabulary, Json& to) {
  if (to.is_null()) to = Json::object();
  lift_known(from, vocabulary.standard, to);
  lift_known(from.value("constraints", Json::object()), vocabulary.constraints, to);
  return lift_all(from.value("gateline", Json::object()), vocabulary, to);
}

/// TIDES has no way to say which of its numbers are money, or which field identifies a card.
void complete_tides(Json& fields) {
  if (!fields.contains("event_timestamp")) return;
  for (const char* name : {"amount", "balance"}) {
    if (fields.contains(name) && fields[name].value("type", "") == "number") fields[name].emplace("decimals", 4);
  }
  if (fields.contains("token_id")) fields["token_id"].emplace("sensitive", true);
}

const BuiltIn* find_built_in(std::string_view kind) {
  const auto* found = std::ranges::find(kBuiltIns, kind, &BuiltIn::kind);
  return found == kBuiltIns.end() ? nullptr : found;
}

Result<Json> read_schema(const std::string& path) {
  bool is_too_deep = false;
  Json schema =
      Json::parse(GL_TRY(read_settings_file(path)), [&](int depth, Json::parse_event_t /*event*/, Json& /*value*/) {
        is_too_deep |= depth > limits::kJsonDepth;
        return !is_too_deep;
      });
  if (is_too_deep) return fail(Blame::usage, "it nests more than {} deep", limits::kJsonDepth);
  return schema;
}

Result<> add_schema(const Json& schema, Json& document) {
  if (const std::string base = schema.value("gateline", Json::object()).value("extends", ""); !base.empty()) {
    const BuiltIn* built_in = find_built_in(base);
    if (built_in == nullptr)
      return fail(Blame::usage, "`extends` takes a built-in contract, not '{}'", printable(base));
    GL_TRY(add_schema(Json::parse(built_in->schema), document));
  }
  GL_TRY(lift(schema, kOfSchema, document));
  std::vector<std::string> names;
  for (const Json& field : schema.value("fields", Json::array())) {
    // One too many is enough for the contract to be refused.
    if (names.size() > limits::kColumns) break;
    const std::string name = field.at("name");
    if (std::ranges::contains(names, name)) return fail(Blame::usage, "two fields are named {}", printable(name));
    GL_TRY(lift(field, kOfField, document["fields"][names.emplace_back(name)]));
  }
  return {};
}

}  // namespace

bool is_built_in(std::string_view kind) { return find_built_in(kind) != nullptr; }

Result<Json> read_document(const ContractRequest& request) {
  Json document{{"name", std::filesystem::path{request.kind}.filename().string()}, {"fields", Json::object()}};
  if (const BuiltIn* built_in = find_built_in(request.kind)) {
    GL_TRY(add_schema(Json::parse(built_in->schema), document));
  } else if (std::error_code error; std::filesystem::is_regular_file(request.kind, error)) {
    GL_TRY(add_schema(GL_TRY(read_schema(request.kind)), document));
  } else {
    return fail(Blame::usage, "there is no such file; a kind is {}", kKinds);
  }
  if (!request.extension.empty()) {
    const Json extension = Json::parse(request.extension);
    GL_TRY(lift_all(extension, kOfSchema, document));
    const Json fields = extension.value("fields", Json::object());
    for (const auto& [name, field] : fields.get_ref<const Json::object_t&>()) {
      GL_TRY(lift_all(field, kOfField, *document["fields"].emplace(name, Json::object()).first));
    }
  }
  complete_tides(document["fields"]);
  return document;
}

}  // namespace gateline::records
