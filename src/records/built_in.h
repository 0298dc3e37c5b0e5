#pragma once

#include <array>
#include <string_view>

namespace gateline::records {

struct BuiltIn {
  std::string_view kind, schema;
};

inline constexpr std::array<BuiltIn, 4> kBuiltIns{{
    {"telemetry", R"({
  "name": "telemetry",
  "fields": [
    {"name": "device_id"},
    {"name": "ts", "type": "datetime"},
    {"name": "lat", "type": "number", "constraints": {"required": true, "minimum": -90, "maximum": 90}},
    {"name": "lon", "type": "number", "constraints": {"required": true, "minimum": -180, "maximum": 180}},
    {"name": "fill_pct", "type": "number", "constraints": {"required": true, "minimum": 0, "maximum": 100}}
  ],
  "primaryKey": ["device_id", "ts"],
  "gateline": {"event_time": "ts"}
})"},
    {"fare-taps", R"({
  "name": "fare_taps",
  "fields": [
    {"name": "transaction_id"},
    {"name": "tap_timestamp", "type": "datetime", "constraints": {"required": true}},
    {"name": "device_id", "constraints": {"required": true}},
    {"name": "fare_media_type", "constraints": {"required": true}},
    {"name": "amount", "type": "number", "constraints": {"required": true, "minimum": 0}, "gateline": {"decimals": 4}},
    {"name": "origin_stop_id", "gateline": {"recommended": true}},
    {"name": "vehicle_id"},
    {"name": "lat", "type": "number", "constraints": {"minimum": -90, "maximum": 90}},
    {"name": "lon", "type": "number", "constraints": {"minimum": -180, "maximum": 180}},
    {"name": "sequence", "type": "integer"},
    {"name": "balance", "type": "number", "constraints": {"minimum": 0}, "gateline": {"decimals": 4}},
    {"name": "currency"},
    {"name": "transaction_type", "constraints": {"enum": ["fare", "refund"]}},
    {"name": "card_id", "gateline": {"sensitive": true}}
  ],
  "primaryKey": "transaction_id",
  "uniqueKeys": [["device_id", "tap_timestamp", "sequence"]],
  "missingValues": ["", "N/A"],
  "gateline": {"event_time": "tap_timestamp", "sequence": "sequence", "sealed": true}
})"},
    {"settlements", R"({
  "name": "settlements",
  "fields": [
    {"name": "settlement_id"},
    {"name": "business_date", "type": "date", "constraints": {"required": true}},
    {"name": "amount", "type": "number", "constraints": {"required": true}, "gateline": {"decimals": 4}},
    {"name": "currency"},
    {"name": "transaction_id"}
  ],
  "primaryKey": "settlement_id",
  "missingValues": ["", "N/A"],
  "gateline": {"event_time": "business_date", "sealed": true}
})"},
    {"devices", R"({
  "name": "devices",
  "fields": [
    {"name": "device_id"},
    {"name": "valid_from", "type": "datetime", "gateline": {"takes_dates": true}},
    {"name": "valid_to", "type": "datetime", "gateline": {"takes_dates": true}},
    {"name": "vehicle_id"},
    {"name": "stop_id"}
  ],
  "primaryKey": ["device_id", "valid_from"],
  "missingValues": ["", "N/A"],
  "gateline": {"event_time": "valid_from", "on_conflict": "latest"}
})"},
}};

}  // namespace gateline::records
