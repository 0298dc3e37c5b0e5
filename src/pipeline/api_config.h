#pragma once

#include <memory>

#include "fetch/breaker.h"
#include "fetch/endpoint.h"
#include "pipeline/section.h"

namespace gateline::pipeline {

struct ApiSource;

bool has_key(const Section& section, std::string_view key);
Result<std::string> require_text(Section& section, std::string_view key);

/// Reads `url`, which the section must have, and the keys that say how to fetch it: headers, auth, timeout,
/// max_size, retry, pace, concurrency, rate_limit, known_hosts and ca_file. `endpoint` gives the defaults.
Result<fetch::Endpoint> read_endpoint(Section& section, fetch::Endpoint endpoint = {});

/// Reads `breaker`.
Result<fetch::BreakerPolicy> read_breaker(Section& feed);

/// Reads records, paging, incremental and the keys that go with them. Null for a feed with none of the three, whose
/// URL is a file.
Result<std::shared_ptr<const ApiSource>> read_api(Section& feed);

/// The limits that suit a page, where those of Endpoint suit a file.
fetch::Endpoint api_defaults();

}  // namespace gateline::pipeline
