#include "gtfs/rules/streamed.h"

namespace gateline::gtfs {

Checks streamed_checks() { return {}; }

}  // namespace gateline::gtfs
