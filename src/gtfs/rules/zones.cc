#include "gtfs/rules/zones.h"

#include <algorithm>

namespace gateline::gtfs {

const Geometry::Area& Zones::area(std::int32_t zone) const {
  const auto [at, is_new] = areas_.try_emplace(zone);
  if (is_new) at->second = geometry_.read(locations_[zone].text("geometry")).value_or(nullptr);
  return at->second;
}

bool Zones::overlap(std::int32_t one, std::int32_t other) const {
  constexpr std::size_t kMostRemembered = 1 << 18;
  if (one == kNone || other == kNone) return false;
  const std::scoped_lock lock{mutex_};
  if (overlaps_.size() == kMostRemembered) overlaps_.clear();
  const auto [at, is_new] = overlaps_.try_emplace(std::minmax(one, other));
  if (is_new) at->second = area(one) && area(other) && geometry_.overlap(area(one), area(other));
  return at->second;
}

}  // namespace gateline::gtfs
