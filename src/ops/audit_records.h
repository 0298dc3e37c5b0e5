#pragma once

#include "ops/audit.h"

namespace gateline::ops {

/// Checks from the Parquet files alone that stored = valid + replayed - superseded, and that no key is there twice
/// within its window.
Result<> audit_records(const Evidence& evidence, Audit& audit);

}  // namespace gateline::ops
