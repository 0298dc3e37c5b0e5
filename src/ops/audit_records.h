#pragma once

#include <span>

#include "lake/commit.h"
#include "ops/audit.h"

namespace gateline::ops {

/// Checks from the Parquet files alone that stored = valid + replayed - superseded, and that no key is there twice
/// within its window.
Result<> audit_records(const lake::FeedLog& log, std::span<const lake::Entry> commits, Audit& audit);

}  // namespace gateline::ops
