#pragma once

#include "gtfs/feed.h"
#include "quality/findings.h"

namespace gateline::gtfs {

/// The index that a reference is looked up in. Its table must be in memory.
const KeyIndex& index_for(const Feed& feed, const Reference& reference);

/// Looks up a reference column of a table in memory.
void resolve(const Feed& feed, Batch& batch, int slot);

/// Reports a value that refers to nothing.
void report_dangling(Position cell, Findings& out);

/// Reports each filled cell of a resolved column that refers to nothing.
void report_dangling(const Batch& batch, int slot, Findings& out);

}  // namespace gateline::gtfs
