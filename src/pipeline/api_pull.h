#pragma once

#include "pipeline/records_feed.h"
#include "pipeline/run_feed.h"

namespace gateline::pipeline {

/// Pulls what is new from a feed's API, or the context's days. Pages are committed in batches, each with the cursor
/// that follows it, while the next is fetched. A pull that cannot finish is `failed`, with the counts of what it
/// published, and the next goes on from there.
Result<FeedResult> pull_api(const RunContext& context, RecordsFeed& feed);

}  // namespace gateline::pipeline
