#pragma once

#include "gtfs/check.h"

namespace gateline::gtfs {

/// Every check that needs stop_times.txt or shapes.txt, which pass by in batches and are never held whole.
Checks streamed_checks();

}  // namespace gateline::gtfs
