#include "gtfs/locations.h"

#include <algorithm>
#include <functional>
#include <nlohmann/json.hpp>
#include <set>

#include "base/format.h"
#include "base/limits.h"
#include "gtfs/geometry.h"
#include "gtfs/json_outline.h"
#include "gtfs/rules/common.h"
#include "table/parse.h"

namespace gateline::gtfs {
namespace {

constexpr Rule bad_json(std::string_view code, Loss loss, std::string_view sample_fields, std::string_view summary,
                        std::string_view fix) {
  return error(code, Domain::format, loss, Reason::malformed_record, sample_fields, summary, fix);
}

constexpr Rule kMalformed = bad_json("malformed_json", Loss::row, "filename,message",
                                     "locations.geojson, or one of its features, is not a JSON object.",
                                     "Export it again, or find the fault with a JSON checker.");
constexpr Rule kRepeatedMember = bad_json("geo_json_duplicated_element", Loss::row, "filename,duplicatedElement",
                                          "A JSON object has the same key twice.", "Remove one of the two.");
constexpr Rule kUnknownMember = info("geo_json_unknown_element", Domain::format, "filename,unknownElement",
                                     "locations.geojson has a key that GTFS does not define.",
                                     "Check its spelling, or move your own additions into `properties`.");
constexpr Rule kMissingMember =
    error("missing_required_element", Domain::format, Loss::row, Reason::missing_field,
          "featureIndex,featureId,missingElement",
          "locations.geojson lacks a required key. A feature that has its id and geometry is kept.",
          "Give the file a type and features, and each feature a type, an id, properties and a geometry.");
constexpr Rule kNotACollection = bad_json("unsupported_geo_json_type", Loss::row, "geoJsonType,message",
                                          "locations.geojson is not a FeatureCollection.",
                                          "Put the zones in the `features` of a FeatureCollection.");
constexpr Rule kNotAFeature = bad_json("unsupported_feature_type", Loss::nothing, "featureIndex,featureId,featureType",
                                       "An element of `features` is not of type Feature.", "Set its type to Feature.");
constexpr Rule kNotAnArea = error("unsupported_geometry_type", Domain::spatial, Loss::row, Reason::type_error,
                                  "featureIndex,featureId,geometryType", "A zone is not a Polygon or MultiPolygon.",
                                  "Draw it as an area. Single places belong in stops.txt.");
constexpr Rule kInvalidGeometry =
    error("invalid_geometry", Domain::spatial, Loss::row, Reason::implausible,
          "featureId,featureIndex,geometryType,message", "A zone's outline is not a valid polygon.",
          "Close each ring on its first point, and keep it from crossing itself or another ring.");
constexpr Rule kRepeatedId = error(
    "duplicate_geo_json_key", Domain::referential, Loss::by_field, Reason::conflict, "featureId,firstIndex,secondIndex",
    "Two features have the same id. If they differ, both are set aside.", "Give each feature its own id.");

using Json = nlohmann::json;
constexpr int kId = kLocations.slot("id"), kGeometry = kLocations.slot("geometry");

/// A null counts as absent.
const Json* member(const Json& object, std::string_view key) {
  const auto found = object.find(key);
  return found == object.end() || found->is_null() ? nullptr : &*found;
}

std::string text_of(const Json& object, std::string_view key) {
  const Json* value = member(object, key);
  if (value == nullptr) return {};
  return value->is_string() ? value->get<std::string>() : value->dump();
}

class Reader {
 public:
  Reader(std::string_view json, Batch& batch, Findings& out) : json_(json), batch_(batch), out_(out) {
    batch.rows.columns = kLocations.fields.size();
    append(batch.rows.text, json);
  }

  /// Returns whether the file as a whole could be understood.
  bool read() {
    const std::optional<JsonOutline> parts = outline(json_);
    if (!parts) note<kMalformed>({}, kLocations.file, formatted("It nests more than {} deep.", limits::kJsonDepth));
    const bool understood = parts && check_root(*parts);
    if (understood) {
      for (const std::string_view feature : parts->features) read_feature(feature);
    } else {
      add_row(json_, {});
    }
    finish_rows();
    for (const auto& report : pending_) report();
    return understood;
  }

 private:
  /// What a finding is about, in the row being read.
  struct Spot {
    int slot = kNone;
    std::optional<Loss> loss;
    /// In the root, and so in no row if the file is understood.
    bool whole_file = false;
  };

  /// Holds a finding back until the rows that it points at are complete.
  template <const Rule& R, class... Values>
  void note(Spot spot, const Values&... values) {
    pending_.emplace_back([this, spot, row = batch_.size(), ... kept = to_value(values)] {
      Where where = spot.whole_file ? Where{kLocations} : Where{Position{&batch_, row, spot.slot}};
      if (spot.loss) where.cost = {R.cost.tier, *spot.loss};
      out_.add<R>(where, kept...);
    });
  }

  std::optional<Json> parse_object(std::string_view text) {
    std::vector<std::set<std::string>> open_objects;
    std::optional<std::string> repeated;
    const auto watch_keys = [&](int /*depth*/, Json::parse_event_t event, Json& parsed) {
      if (event == Json::parse_event_t::object_start) open_objects.emplace_back();
      if (event == Json::parse_event_t::object_end) open_objects.pop_back();
      if (event == Json::parse_event_t::key && !open_objects.back().insert(parsed.get<std::string>()).second) {
        if (!repeated) repeated = parsed.get<std::string>();
      }
      return true;
    };
    Json parsed = Json::parse(text, watch_keys, false);
    if (parsed.is_object() && !repeated) return parsed;
    if (parsed.is_object()) {
      note<kRepeatedMember>({}, kLocations.file, repeated);
    } else {
      note<kMalformed>({}, kLocations.file, parsed.is_discarded() ? "It is not valid JSON." : "It is not an object.");
    }
    return std::nullopt;
  }

  void check_members(const Json& object, std::initializer_list<std::string_view> known, Spot spot) {
    if (!object.is_object()) return;
    for (const auto& [key, value] : object.items()) {
      if (!value.is_null() && !std::ranges::contains(known, key)) note<kUnknownMember>(spot, kLocations.file, key);
    }
  }

  bool check_root(const JsonOutline& parts) {
    const std::optional<Json> root = parse_object(parts.shell);
    if (!root) return false;
    check_members(*root, {"type", "features"}, {.whole_file = true});
    const Json* features = member(*root, "features");
    if (member(*root, "type") == nullptr) {
      note<kMissingMember>({}, std::nullopt, std::nullopt, "type");
    } else if (const std::string type = text_of(*root, "type"); type != "FeatureCollection") {
      note<kNotACollection>({}, type, "The root must be a FeatureCollection.");
    } else if (features == nullptr || !features->is_array() || features->size() != parts.features.size()) {
      note<kMissingMember>({}, std::nullopt, std::nullopt, "features");
    } else {
      return true;
    }
    return false;
  }

  void read_feature(std::string_view text) {
    const std::optional<Json> feature = parse_object(text);
    if (!feature) return add_row(text, {});
    id_ = trim(text_of(*feature, "id"));
    check_members(*feature, {"id", "type", "properties", "geometry"}, {});
    if (id_.empty()) note_missing("id", {kId});
    if (member(*feature, "type") == nullptr) {
      note_missing("type", {.loss = Loss::nothing});
    } else if (const std::string type = text_of(*feature, "type"); type != "Feature") {
      note<kNotAFeature>({}, batch_.size(), id_, type);
    }
    const Json* properties = member(*feature, "properties");
    if (properties == nullptr) note_missing("properties", {.loss = Loss::nothing});
    const auto property = [&](std::string_view key) { return properties != nullptr ? text_of(*properties, key) : ""; };

    const std::string shape = text_of(*feature, "geometry");
    if (const Json* geometry = member(*feature, "geometry")) {
      check_geometry(*geometry, shape);
    } else {
      note_missing("geometry", {kGeometry});
    }
    add_row(text, {id_, property("stop_name"), property("stop_desc"), shape});
  }

  void note_missing(std::string_view path, Spot spot) {
    note<kMissingMember>(spot, batch_.size(), id_.empty() ? std::nullopt : std::optional{id_},
                         formatted("features.{}", path));
  }

  void check_geometry(const Json& geometry, std::string_view text) {
    check_members(geometry, {"type", "coordinates"}, {});
    const Json* coordinates = member(geometry, "coordinates");
    if (member(geometry, "type") == nullptr) return note_missing("geometry.type", {kGeometry});
    if (coordinates == nullptr) return note_missing("geometry.coordinates", {kGeometry});
    check_points(*coordinates);
    if (const std::string type = text_of(geometry, "type"); type != "Polygon" && type != "MultiPolygon") {
      note<kNotAnArea>({kGeometry}, batch_.size(), id_, type);
    } else if (const auto area = geometry_.read(text); !area) {
      note<kInvalidGeometry>({kGeometry}, id_, batch_.size(), type, area.error());
    }
  }

  void check_points(const Json& coordinates) {
    if (!coordinates.is_array()) return;
    if (coordinates.size() < 2 || !coordinates[0].is_number() || !coordinates[1].is_number()) {
      for (const Json& inner : coordinates) check_points(inner);
      return;
    }
    const LatLon place{coordinates[1].get<double>(), coordinates[0].get<double>()};
    const auto report = [&]<const Rule & R> {
      note<R>({kGeometry}, kLocations.file, std::nullopt, batch_.size(), id_, std::nullopt, place.lat, std::nullopt,
              place.lon);
    };
    if (place.near_origin()) report.operator()<kPointNearOrigin>();
    if (place.near_pole()) report.operator()<kPointNearPole>();
  }

  /// `raw` is a part of the file, later than any before it.
  void add_row(std::string_view raw, std::initializer_list<std::string_view> cells) {
    const auto begin = static_cast<std::uint32_t>(raw.data() - json_.data());
    line_ += std::ranges::count(json_.substr(counted_, begin - counted_), '\n');
    counted_ = begin;
    batch_.rows.add({.begin = begin, .end = static_cast<std::uint32_t>(begin + raw.size()), .line = line_}, cells);
  }

  void finish_rows() {
    batch_.rows.seal();
    // JSON text may hold line breaks, and the parser has refused what is not UTF-8.
    batch_.rows.unusual_bytes = false;
    std::vector<CellProblem> harmless;
    parse_columns(batch_, {}, harmless);
  }

  std::string_view json_;
  Batch& batch_;
  Findings& out_;
  Geometry geometry_;
  std::vector<std::function<void()>> pending_;
  /// Of the feature being read.
  std::string id_;
  /// The line at position `counted_`.
  std::uint32_t line_ = 1;
  std::uint32_t counted_ = 0;
};

void check_ids(const Batch& batch, Findings& out) {
  const KeyIndex by_id{batch, kId};
  for (const auto zone : RowRange<kLocations>{batch, 0, batch.size()}) {
    const std::int32_t first = by_id.first(zone.index());
    if (first == kNone || first == zone.index()) continue;
    out.add<kRepeatedId>(zone.at("id"), zone.text("id"), first, zone.index());
    if (batch.rows.raw(first) != batch.rows.raw(zone.index())) {
      out.also_lose(kRepeatedId, Row<kLocations>(batch, first).at("id"));
    }
  }
}

}  // namespace

void read_locations(std::string_view json, Loaded& into, Findings& out) {
  const bool understood = Reader{json, into.batch, out}.read();
  into.status = understood ? Status::read : Status::unusable;
  check_ids(into.batch, out);
}

std::span<const Rule* const> location_rules() {
  static constexpr std::array kRules{&kMalformed,      &kRepeatedMember,  &kUnknownMember, &kMissingMember,
                                     &kNotACollection, &kNotAFeature,     &kNotAnArea,     &kInvalidGeometry,
                                     &kRepeatedId,     &kPointNearOrigin, &kPointNearPole};
  return kRules;
}

}  // namespace gateline::gtfs
