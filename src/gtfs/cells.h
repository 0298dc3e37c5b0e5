#pragma once

#include <span>

#include "gtfs/header.h"
#include "gtfs/settings.h"

namespace gateline::gtfs {

/// Types the rows of a batch, and reports malformed rows and bad cells. `targets` is as in ParseOptions.
/// Returns the number of rows that hold bytes which do not decode.
std::size_t check_cells(Batch& batch, const Header& header, std::span<const KeyIndex* const> targets,
                        const Settings& settings, Findings& out);

/// The harm of a bad value in one cell: its field's, except in stops, where it depends on the type of location.
Harm harm_of(Position cell);

}  // namespace gateline::gtfs
