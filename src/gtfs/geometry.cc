#include "gtfs/geometry.h"

#define GEOS_USE_ONLY_R_API
#include <geos_c.h>

namespace gateline::gtfs {

Geometry::Geometry() : context_(GEOS_init_r()) {
  const auto remember = [](const char* message, void* into) { *static_cast<std::string*>(into) = message; };
  GEOSContext_setErrorMessageHandler_r(context_, remember, &last_error_);
}

Geometry::~Geometry() { GEOS_finish_r(context_); }

std::expected<Geometry::Area, std::string> Geometry::read(std::string_view geojson) {
  GEOSGeoJSONReader* reader = GEOSGeoJSONReader_create_r(context_);
  GEOSGeometry* parsed = GEOSGeoJSONReader_readGeometry_r(context_, reader, std::string{geojson}.c_str());
  GEOSGeoJSONReader_destroy_r(context_, reader);
  if (parsed == nullptr) {
    if (last_error_.contains("JSON")) return std::unexpected{"Its coordinates do not nest as its type demands"};
    // The message starts with the name of an exception's class.
    const std::size_t colon = last_error_.find(": ");
    return std::unexpected{colon == std::string::npos ? last_error_ : last_error_.substr(colon + 2)};
  }
  Area area{parsed, [context = context_](GEOSGeometry* owned) { GEOSGeom_destroy_r(context, owned); }};

  if (GEOSGeom_getDimensions_r(context_, parsed) != 2 || GEOSisEmpty_r(context_, parsed) != 0) {
    return std::unexpected{"It encloses no area"};
  }
  char* reason = nullptr;
  if (GEOSisValidDetail_r(context_, parsed, 0, &reason, nullptr) == 1) return area;
  std::string message = reason != nullptr ? reason : last_error_;
  GEOSFree_r(context_, reason);
  return std::unexpected{std::move(message)};
}

bool Geometry::overlap(const Area& one, const Area& other) {
  return GEOSOverlaps_r(context_, one.get(), other.get()) == 1;
}

}  // namespace gateline::gtfs
