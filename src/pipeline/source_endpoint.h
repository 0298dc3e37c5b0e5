#pragma once

#include "fetch/breaker.h"
#include "fetch/endpoint.h"
#include "pipeline/section.h"

namespace gateline::pipeline {

/// Reads `url`, which the section must have, and the keys that say how to fetch it: headers, auth, timeout,
/// max_size, retry, pace, concurrency, rate_limit, known_hosts and ca_file. `endpoint` gives the defaults.
Result<fetch::Endpoint> read_endpoint(Section& section, fetch::Endpoint endpoint = {});

/// Reads `breaker`.
Result<fetch::BreakerPolicy> read_breaker(Section& feed);

}  // namespace gateline::pipeline
