#pragma once

#include <expected>
#include <memory>
#include <string>
#include <string_view>

struct GEOSContextHandle_HS;
struct GEOSGeom_t;

namespace gateline::gtfs {

/// Polygons, by way of GEOS. For one thread at a time; it must outlive its areas.
class Geometry {
 public:
  using Area = std::shared_ptr<GEOSGeom_t>;

  Geometry();
  Geometry(const Geometry&) = delete;
  Geometry& operator=(const Geometry&) = delete;
  ~Geometry();

  /// Reads a GeoJSON geometry, or says why it is not a valid area.
  std::expected<Area, std::string> read(std::string_view geojson);
  /// Whether they share some area while neither covers the other.
  bool overlap(const Area& one, const Area& other);

 private:
  GEOSContextHandle_HS* context_;
  std::string last_error_;
};

}  // namespace gateline::gtfs
