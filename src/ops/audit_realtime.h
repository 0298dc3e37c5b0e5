#pragma once

#include "ops/audit.h"

namespace gateline::ops {

/// Checks that each table holds the entities that each published run counted as valid, and no others.
Result<> audit_realtime(const Evidence& evidence, Audit& audit);

}  // namespace gateline::ops
