#include "records/contract.h"

#include <re2/re2.h>

#include <nlohmann/json.hpp>

#include "base/limits.h"
#include "base/text.h"
#include "base/zone.h"
#include "records/cells.h"
#include "records/document.h"
#include "records/times.h"

namespace gateline::records {
namespace {

struct KnownType {
  std::string_view name, format;
  FieldType type;
  std::string_view pattern;
};

/// The first with the right name, and the right format or none, applies.
constexpr auto kTypes = std::to_array<KnownType>({
    {"string", "email", FieldType::string, R"([^@\s]+@[^@\s]+\.[^@\s]+)"},
    {"string", "uri", FieldType::string, R"([A-Za-z][A-Za-z0-9+.-]*:\S+)"},
    {"string", "uuid", FieldType::string, "[[:xdigit:]]{8}(-?[[:xdigit:]]{4}){4}[[:xdigit:]]{8}"},
    {"string", "binary", FieldType::string, "([A-Za-z0-9+/]{4})*([A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?"},
    {"string", "", FieldType::string},
    {"any", "", FieldType::any},
    {"list", "", FieldType::any},
    {"object", "", FieldType::object},
    {"geojson", "", FieldType::object, R"((?s).*"type"\s*:.*)"},
    {"array", "", FieldType::array},
    {"geopoint", "array", FieldType::array, R"(\[\s*"?LON"?\s*,\s*"?LAT"?\s*\])"},
    {"geopoint", "object", FieldType::object,
     R"(\{\s*("lon"\s*:\s*LON\s*,\s*"lat"\s*:\s*LAT|"lat"\s*:\s*LAT\s*,\s*"lon"\s*:\s*LON)\s*\})"},
    {"geopoint", "", FieldType::string, R"(LON\s*,\s*LAT)"},
    {"yearmonth", "", FieldType::month, R"(\d{4}-(0[1-9]|1[0-2]))"},
    {"duration", "", FieldType::string, R"(-?P\B(\d+Y)?(\d+M)?(\d+W)?(\d+D)?(T\B(\d+H)?(\d+M)?(\d+(\.\d+)?S)?)?)"},
    {"year", "", FieldType::integer, R"(\d{4}(\.0+)?)"},
    {"integer", "", FieldType::integer},
    {"number", "", FieldType::number},
    {"boolean", "", FieldType::boolean},
    {"time", "", FieldType::time},
    {"date", "", FieldType::date},
    {"datetime", "", FieldType::datetime},
});

template <class... Args>
std::unexpected<Error> mistake(std::format_string<Args...> text, Args&&... args) {
  return fail(Blame::usage, text, std::forward<Args>(args)...);
}

std::string text_of(const Json& value) { return value.is_string() ? value.get<std::string>() : value.dump(); }

/// One value stands for a list of it, and a labelled one for its value.
std::vector<std::string> texts_of(const Json& values) {
  std::vector<std::string> texts;
  for (const Json& value : values) texts.push_back(text_of(value.contains("value") ? value["value"] : value));
  return texts;
}

Result<std::shared_ptr<const RE2>> compile(const std::string& pattern) {
  auto compiled = std::make_shared<const RE2>(pattern, RE2::Quiet);
  if (!compiled->ok()) return mistake("its pattern cannot be used: {}", compiled->error());
  return compiled;
}

Result<> read_type(const Json& json, Field& field) {
  const std::string type = json.value("type", json.contains("decimals") ? "number" : "string");
  const std::string format = json.value("format", "default");
  const auto* known = std::ranges::find_if(kTypes, [&](const KnownType& each) {
    return each.name == type && (each.format.empty() || each.format == format);
  });
  if (known == kTypes.end()) return mistake("'{}' is not a Table Schema type", printable(type));
  field.type = known->type;
  if (!known->pattern.empty()) {
    std::string pattern{known->pattern};
    RE2::GlobalReplace(&pattern, "LON", R"([-+]?(180(\\.0+)?|(1[0-7]\\d|\\d?\\d)(\\.\\d+)?))");
    RE2::GlobalReplace(&pattern, "LAT", R"([-+]?(90(\\.0+)?|[0-8]?\\d(\\.\\d+)?))");
    field.form = GL_TRY(compile(pattern));
  }
  if ((field.type == FieldType::time || field.type >= FieldType::date) && format != "default" && format != "any") {
    field.format = format.starts_with("fmt:") ? format.substr(4) : format;
    if (!is_time_format(field.format)) return mistake("its format is not {}", kTimeFormats);
  }
  if (json.contains("decimals") || json.contains("implied_decimals")) {
    field.implied_decimals = json.value("implied_decimals", 0);
    field.decimals = json.value("decimals", field.implied_decimals);
    if (!is_numeric(field.type) || field.implied_decimals < 0 || field.decimals < field.implied_decimals ||
        field.decimals > 18) {
      return mistake("`decimals` is for a number, from its `implied_decimals` up to 18");
    }
    field.type = FieldType::decimal;
  }
  return {};
}

/// A value in the contract is written as the field's values are, or in the standard's own way.
Result<Scalar> read_value(const Field& field, const Json& json) {
  Field plain = field;
  plain.implied_decimals = 0;
  Texts scratch;
  const std::string_view text = scratch.keep(text_of(json));
  const json::Kind kind = json.is_number() ? json::Kind::number : json::Kind::string;
  Scalar value;
  if (read_cell(plain, {}, text, kind, scratch, value) != nullptr) {
    plain.format.clear();
    plain.true_values = {"true"};
    plain.false_values = {"false"};
    if (const Flaw* flaw = read_cell(plain, {}, text, kind, scratch, value)) {
      return mistake("its constraint '{}' {}", printable(text), flaw->complaint);
    }
  }
  value.text = {};
  return value;
}

Result<> read_constraints(const Json& json, Field& field) {
  field.required = json.value("required", false);
  field.min_length = json.value("minLength", field.min_length);
  field.max_length = json.value("maxLength", field.max_length);
  if (json.contains("pattern")) field.pattern = GL_TRY(compile(json["pattern"]));
  for (const auto& [name, is_upper, is_strict, words] : {std::tuple{"minimum", false, false, "under the minimum of"},
                                                         {"maximum", true, false, "over the maximum of"},
                                                         {"exclusiveMinimum", false, true, "not over"},
                                                         {"exclusiveMaximum", true, true, "not under"}}) {
    if (!json.contains(name)) continue;
    if (field.type < FieldType::time && field.type != FieldType::month) {
      return mistake("its type has no order, so `{}` cannot be checked", name);
    }
    field.bounds.emplace_back(GL_TRY(read_value(field, json[name])), is_upper, is_strict,
                              formatted("is {} {}", words, text_of(json[name])));
  }
  for (const Json& value : json.value("enum", Json::array())) {
    field.listed.push_back(text_of(value));
    field.listed_values.push_back(GL_TRY(read_value(field, value)));
  }
  return {};
}

Result<Field> read_field(const std::string& name, Json json, const Json& document) {
  for (const char* shared : {"missingValues", "timezone", "decimalChar", "groupChar"}) {
    if (document.contains(shared)) json.emplace(shared, Json(document[shared]));
  }
  Field field{.name = name,
              .source = json.value("source", name),
              .missing_values = texts_of(json.value("missingValues", Json::array())),
              .recommended = json.value("recommended", false),
              .sensitive = json.value("sensitive", false),
              .takes_dates = json.value("takes_dates", false),
              .decimal_char = json.value("decimalChar", ""),
              .group_char = json.value("groupChar", ""),
              .bare_number = json.value("bareNumber", true),
              .true_values = texts_of(json.value("trueValues", Json{"true", "True", "TRUE", "1"})),
              .false_values = texts_of(json.value("falseValues", Json{"false", "False", "FALSE", "0"}))};
  std::erase(field.missing_values, "");
  if (json.contains("constant")) field.constant = text_of(json["constant"]);
  GL_TRY(read_type(json, field));
  if (const std::string zone = json.value("timezone", ""); !zone.empty() && field.type == FieldType::datetime) {
    // Zone must be asked first: it alone may load the database.
    if (!Zone::named(zone)) return mistake("'{}' is not a time zone such as America/Chicago or UTC", printable(zone));
    field.zone = std::chrono::locate_zone(zone);
  }
  GL_TRY(read_constraints(json, field));
  return field;
}

lake::ColumnSpec column_of(const Field& field) {
  using lake::Type;
  if (is_textual(field.type)) return {field.name};
  constexpr std::array kStored{Type::float64, Type::decimal, Type::int64, Type::boolean, Type::date, Type::timestamp};
  return {field.name, kStored[std::to_underlying(field.type) - std::to_underlying(FieldType::number)], field.decimals};
}

class Builder {
 public:
  explicit Builder(const Json& document) : document_(document) {}

  Result<Contract> build(bool card_data) && {
    for (const auto& [name, json] : document_["fields"].items()) {
      auto field = read_field(name, json, document_);
      if (!field) return mistake("the field {}: {}", printable(name), field.error().message);
      contract_.fields.push_back(*std::move(field));
    }
    if (contract_.fields.empty() || contract_.fields.size() > limits::kColumns) {
      return mistake("it needs 1 to {} `fields`", limits::kColumns);
    }
    GL_TRY(declare_columns(card_data));
    GL_TRY(declare_keys());
    GL_TRY(declare_order());
    contract_.has_foreign_keys = !document_.value("foreignKeys", Json{}).empty();
    return std::move(contract_);
  }

 private:
  [[nodiscard]] int find(std::string_view name) const {
    const auto found = std::ranges::find(contract_.fields, name, &Field::name);
    return found == contract_.fields.end() ? kNone : static_cast<int>(found - contract_.fields.begin());
  }

  /// The field that a setting names, or else the one with a usual name; it must be stored as one of `types`.
  Result<int> named(const char* setting, std::initializer_list<const char*> usual,
                    std::initializer_list<lake::Type> types) const {
    const auto suits = [&](int slot) {
      return slot != kNone && std::ranges::contains(types, shape_.columns[slot].type);
    };
    if (document_.contains(setting)) {
      const int slot = find(document_[setting].get<std::string>());
      if (!suits(slot)) return mistake("`{}` does not name a field of a suitable type", setting);
      return slot;
    }
    for (const char* name : usual) {
      if (suits(find(name))) return find(name);
    }
    return kNone;
  }

  Result<> declare_columns(bool card_data) {
    const std::string name = ascii_lower(document_["name"].get<std::string>());
    shape_.table = name.substr(0, name.find('.'));
    RE2::GlobalReplace(&shape_.table, "[^a-z0-9]+", "_");
    if (shape_.table.empty() || shape_.table.starts_with('_')) return mistake("its `name` must start with a letter");
    shape_.sealed =
        card_data && (document_.value("sealed", false) || std::ranges::any_of(contract_.fields, &Field::sensitive));
    for (const Field& field : contract_.fields) {
      const bool is_token = shape_.sealed && field.sensitive;
      if (is_token) shape_.tokens.push_back(static_cast<int>(shape_.columns.size()));
      shape_.columns.push_back(is_token ? lake::ColumnSpec{field.name} : column_of(field));
    }
    shape_.columns.insert(shape_.columns.end(), {{"extra", lake::Type::text_map},
                                                 {"source_line", lake::Type::int64},
                                                 {"source_offset", lake::Type::int64},
                                                 {"source_size", lake::Type::int64},
                                                 {"run_id"}});
    std::vector<std::string> taken{"", "dt", "feed_id"};
    for (const lake::ColumnSpec& column : shape_.columns) {
      if (std::ranges::contains(taken, ascii_lower(column.name))) {
        return mistake("the name '{}' is taken in the lake; rename the field, and give the old name as its `source`",
                       printable(column.name));
      }
      taken.push_back(ascii_lower(column.name));
    }
    return {};
  }

  Result<> add_key(const Json& names) {
    std::vector<int> key;
    for (const std::string& name : texts_of(names)) {
      if (key.emplace_back(find(name)) == kNone) return mistake("a key names '{}', which is no field", printable(name));
    }
    if (!key.empty() && !std::ranges::contains(shape_.keys, key)) shape_.keys.push_back(std::move(key));
    return {};
  }

  Result<> declare_keys() {
    const std::string policy = document_.value("on_conflict", "quarantine");
    if (policy != "quarantine" && policy != "latest") return mistake(R"(`on_conflict` is "quarantine" or "latest")");
    shape_.latest_wins = policy == "latest";
    GL_TRY(add_key(document_.value("primaryKey", Json{})));
    if (!shape_.keys.empty()) {
      for (const int slot : shape_.keys.front()) contract_.fields[slot].required = true;
    } else if (shape_.latest_wins) {
      return mistake("the latest can win only under a `primaryKey`");
    } else {
      shape_.keys.emplace_back();
      for (int slot = 0; slot <= shape_.slot(Shape::extra); ++slot) shape_.keys.front().push_back(slot);
    }
    for (const Json& key : document_.value("uniqueKeys", Json{})) GL_TRY(add_key(key));
    for (const auto& [name, json] : document_["fields"].items()) {
      if (json.value("unique", false)) GL_TRY(add_key(name));
    }
    shape_.window_days = document_.value("window_days", 35);
    if (shape_.window_days < 0 || shape_.window_days > 4'000'000) return mistake("`window_days` is 0 to 4,000,000");
    return {};
  }

  Result<> declare_order() {
    using lake::Type;
    shape_.event = GL_TRY(named("event_time", {"event_timestamp"}, {Type::timestamp, Type::date}));
    for (const Type type : {Type::timestamp, Type::date}) {
      const auto first = std::ranges::find(shape_.columns, type, &lake::ColumnSpec::type);
      if (shape_.event == kNone && first != shape_.columns.end()) shape_.event = find(first->name);
    }
    shape_.version = GL_TRY(named("version", {}, {Type::timestamp, Type::date, Type::int64, Type::decimal}));
    if (shape_.version != kNone && !shape_.latest_wins) return mistake(R"(`version` needs `on_conflict` = "latest")");

    contract_.device = GL_TRY(named("device", {"device_id", "vehicle_id"}, {Type::text, Type::int64}));
    contract_.sequence = GL_TRY(named("sequence", {}, {Type::int64}));
    contract_.lat = GL_TRY(named("lat", {"lat", "latitude"}, {Type::float64}));
    contract_.lon = GL_TRY(named("lon", {"lon", "longitude"}, {Type::float64}));
    contract_.max_speed_kph = document_.value("max_speed_kph", 0.0);
    const bool timed =
        contract_.device != kNone && shape_.event != kNone && shape_.columns[shape_.event].type == Type::timestamp;
    if (contract_.sequence != kNone && !timed)
      return mistake("`sequence` needs a `device` and a datetime `event_time`");
    if (document_.contains("max_speed_kph") &&
        (contract_.max_speed_kph <= 0 || !timed || contract_.lat == kNone || contract_.lon == kNone)) {
      return mistake("`max_speed_kph` is over 0, and needs `device`, `lat`, `lon` and a datetime `event_time`");
    }
    return {};
  }

  const Json& document_;
  Contract contract_;
  Shape& shape_ = contract_.shape;
};

Result<Contract> read_contract(const ContractRequest& request) {
  try {
    const Json document = GL_TRY(read_document(request));
    return Builder{document}.build(request.card_data);
  } catch (const Json::exception& error) {
    const std::string_view what = error.what();
    return mistake("it is not a Table Schema:{}", what.substr(what.find(']') + 1));
  }
}

}  // namespace

Result<Contract> load_contract(const ContractRequest& request) {
  Result<Contract> contract = read_contract(request);
  if (!contract) return mistake("the contract {}: {}", printable(request.kind), contract.error().message);
  return contract;
}

}  // namespace gateline::records
