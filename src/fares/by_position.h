#pragma once

#include "fares/clues.h"
#include "fares/match.h"

namespace gateline::fares {

/// Completes a match from the positions around a tap, of which `earlier` are at or before it. False if none of them
/// names a trip; what they do say is then added to the clues.
bool match_by_position(const Service& service, std::size_t earlier, Clues& clues, Match& match);

}  // namespace gateline::fares
