#pragma once

#include "fares/clues.h"
#include "fares/match.h"

namespace gateline::fares {

/// Completes a match with the run that the timetable has nearest in time. False if there is none.
bool match_by_schedule(const Service& service, const Clues& clues, Match& match);

}  // namespace gateline::fares
