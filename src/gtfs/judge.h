#pragma once

#include "gtfs/judgement.h"
#include "gtfs/reading.h"
#include "gtfs/stream.h"

namespace gateline::gtfs {

/// Takes a loaded feed through every check and the gate, handing its rows to the publisher if there is one.
Result<Judgement> judge(Reading& reading, Publisher* publisher);

/// Makes only the findings that depend on the date, for a feed that has been judged before.
Result<Judgement> judge_dates(Reading& reading);

}  // namespace gateline::gtfs
