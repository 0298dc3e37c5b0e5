#pragma once

#include <nlohmann/json_fwd.hpp>
#include <span>
#include <string>

#include "gtfs/overview.h"
#include "report/digest.h"

/// The geometry of the pictures in report.html, for its template. Each is null if there is nothing to draw.
namespace gateline::report {

/// The ID of an entry's section of the page.
std::string anchor_of(const Entry& entry);

nlohmann::json map_data(const gtfs::Sketch& sketch, std::span<const Entry> worst_first);
nlohmann::json chart_data(const gtfs::Overview& overview, Date validated_for);

}  // namespace gateline::report
