#pragma once

#include <optional>
#include <string>
#include <vector>

#include "fares/aligned_file.h"
#include "pipeline/config.h"
#include "pipeline/run_budget.h"

namespace gateline::pipeline {

/// Aligns a feed's taps and commits them. With no period, it takes the days that may have changed since it was last
/// called so, which the first time are all. Returns the days that it wrote.
Result<std::vector<fares::AlignedDay>> align_taps(lake::Store& store, const Config& config, const std::string& taps_id,
                                                  const AlignConfig& settings, std::optional<fares::Period> period,
                                                  const Admit& admit = admit_at_once);

}  // namespace gateline::pipeline
