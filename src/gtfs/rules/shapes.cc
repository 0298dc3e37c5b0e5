#include "gtfs/rules/cells.h"
#include "gtfs/rules/common.h"
#include "gtfs/rules/extent.h"
#include "gtfs/rules/streamed.h"

namespace gateline::gtfs {
namespace {

constexpr Rule kSinglePoint =
    warning("single_shape_point", Domain::spatial, "shapeId,csvRowNumber",
            "A shape has only one point, so it draws no line.", "Add the rest of its points, or remove the shape.");

void check_size(const Feed& /*feed*/, const Shape& shape, Findings& out) {
  if (shape.size() == 1) out.add<kSinglePoint>(shape.front().at("shape_id"), shape.id, shape.front().line());
}

constexpr Rule kUnusedShape =
    warning("unused_shape", Domain::referential, "shapeId,csvRowNumber", "No trip follows this shape.",
            "Remove the shape, or give its shape_id to the trips that follow it.");

void check_use(const Feed& /*feed*/, const Shape& shape, Findings& out) {
  if (shape.trip != kNone) return;
  const Row first = std::ranges::min(shape, {}, &Row<kShapes>::line);
  out.add<kUnusedShape>(first.at("shape_id"), shape.id, first.line());
}

void check_places(const Extent& extent, const Shape& shape, Findings& out) {
  const Reals lats{shape, "shape_pt_lat"}, lons{shape, "shape_pt_lon"};
  for (std::size_t at = 0; at < shape.size(); ++at) {
    const LatLon place{lats[at], lons[at]};
    if (extent.surely_holds(place) && !place.near_origin() && !place.near_pole()) continue;
    if (!lats.has(at) || !lons.has(at)) continue;
    check_origin_and_pole(shape[at], "shape_pt_lat", "shape_pt_lon", std::nullopt, Loss::row, out);
    extent.check(shape[at].at("shape_pt_lat"), shape.id, place, out);
  }
}

void start_places(Context& context) {
  context.shapes.emplace_back([&extent = context.shared<Extent>()](std::span<const Shape> shapes, Findings& out) {
    for (const Shape& shape : shapes) check_places(extent, shape, out);
  });
}

}  // namespace

Checks shape_checks() {
  return {
      {{&kSinglePoint}, {&kShapes}, on_each_shape<check_size>},
      {{&kUnusedShape}, {&kTrips, &kShapes}, on_each_shape<check_use>},
      {{&kPointNearOrigin, &kPointNearPole, &kPointFarFromFeed, &kPointOutsideBounds}, {&kShapes}, start_places},
  };
}

}  // namespace gateline::gtfs
