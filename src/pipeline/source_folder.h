#pragma once

#include "pipeline/source_supplier.h"

namespace gateline::pipeline {

/// A source that lists more files than this is refused.
inline constexpr std::size_t kMostOffers = 200'000;

/// The files on this machine that a source names, in no order. A folder with no pattern is all its files, or with
/// `takes_folders` one input.
Result<std::vector<Offer>> list_local(const FeedSource& source, bool takes_folders);

}  // namespace gateline::pipeline
