#include "records/document.h"

#include <filesystem>
#include <nlohmann/json.hpp>

#include "base/limits.h"
#include "base/settings_file.h"
#include "base/text.h"
#include "records/built_in.h"
#include "records/names.h"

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

/// A Table Schema may have properties of its own. But one that is a setting, misspelt or misplaced, must not pass for
/// such a one: its check would be dropped in silence.
Result<> check_other_property(std::string_view name, const Vocabulary& vocabulary) {
  // Published schemas use these for metadata.
  if (name == "version" || name == "source" || name == "device") return {};
  const auto find = [&](std::string_view names) {
    const std::vector<std::string_view> all = split(names, ' ');
    const auto found = std::ranges::find(all, loose_name(name), loose_name);
    return found == all.end() ? std::string_view{} : *found;
  };
  for (const auto& [names, place] : {std::pair{vocabulary.constraints, "constraints"}, {vocabulary.ours, "gateline"}}) {
    if (const std::string_view known = find(names); !known.empty())
      return fail(Blame::usage, R"('{}' is out of place; write "{}": {{"{}": …}})", printable(name), place, known);
  }
  // Only long names are told from their neighbours by a slip or two.
  constexpr std::array<std::string_view, 4> kLongNames{"constraints", "primaryKey", "uniqueKeys", "missingValues"};
  const std::string_view known = find(vocabulary.standard);
  if (name == known || std::ranges::contains(kLongNames, name)) return {};
  const std::string hint = known.empty() ? did_you_mean(name, kLongNames) : formatted(" Did you mean {}?", known);
  if (hint.empty()) return {};
  return fail(Blame::usage, "unknown property '{}'.{}", printable(name), hint);
}

Result<> lift(const Json& from, const Vocabulary& vocabulary, Json& to) {
  if (to.is_null()) to = Json::object();
  for (const auto& [name, value] : from.get_ref<const Json::object_t&>())
    GL_TRY(check_other_property(name, vocabulary));
  lift_known(from, vocabulary.standard, to);
  const Json constraints = from.value("constraints", Json::object());
  const std::vector<std::string_view> checked = split(vocabulary.constraints, ' ');
  for (const auto& [name, value] : constraints.get_ref<const Json::object_t&>()) {
    // The standard has jsonSchema too, which is not checked.
    if (!std::ranges::contains(checked, name) && name != "jsonSchema") {
      return fail(Blame::usage, "unknown constraint '{}'; a field may have: {}", printable(name), kOfField.constraints);
    }
  }
  lift_known(constraints, vocabulary.constraints, to);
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
    if (const Result<> lifted = lift(field, kOfField, document["fields"][names.emplace_back(name)]); !lifted)
      return fail(Blame::usage, "the field {}: {}", printable(name), lifted.error().message);
  }
  return {};
}

/// A slip in the name of card_id would add a field that stores the card's number.
Result<> check_not_misspelt(const std::string& name, std::span<const std::string> fields) {
  if (std::ranges::contains(fields, name)) return {};
  const std::string hint = did_you_mean(name, std::vector<std::string_view>{fields.begin(), fields.end()});
  if (hint.empty()) return {};
  return fail(Blame::usage, "it has no field '{}'.{} To add a field, give its `type`", printable(name), hint);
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
    std::vector<std::string_view> kinds{"gtfs-rt"};
    for (const BuiltIn& each : kBuiltIns) kinds.push_back(each.kind);
    return fail(Blame::usage, "there is no such file; a kind is gtfs-rt, {}.{}", kKinds,
                did_you_mean(request.kind, kinds));
  }
  if (!request.extension.empty()) {
    const Json extension = Json::parse(request.extension);
    GL_TRY(lift_all(extension, kOfSchema, document));
    std::vector<std::string> known;
    for (const auto& [name, field] : document["fields"].items()) known.push_back(name);
    const Json fields = extension.value("fields", Json::object());
    for (const auto& [name, field] : fields.get_ref<const Json::object_t&>()) {
      if (!field.contains("type")) GL_TRY(check_not_misspelt(name, known));
      GL_TRY(lift_all(field, kOfField, *document["fields"].emplace(name, Json::object()).first));
    }
  }
  complete_tides(document["fields"]);
  return document;
}

}  // namespace gateline::records
