#pragma once

#include "fares/stored.h"

namespace gateline::pipeline {

/// Writes a feed's stored open items of some days for a spreadsheet, in which no text can become a formula.
Result<> write_items_csv(const lake::FeedLog& taps, fares::Period period, const std::string& path);

}  // namespace gateline::pipeline
