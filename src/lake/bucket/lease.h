#pragma once

#include <memory>
#include <string>

#include "lake/bucket/bucket.h"

namespace gateline::lake {

/// Waits for the lock that an object stands for. It is free while it is absent or empty. Its holder rewrites it every
/// few seconds, and a waiter that sees no change for a whole term takes it over, so no two clocks are compared.
///
/// It keeps runs from wasting their work. The lake's safety does not rest on it, since a holder may stall and go on.
/// With no right to write, it only waits until the lock is free, and what it returns cannot be confirmed.
Result<std::unique_ptr<Lock>> take_lease(Bucket& bucket, const std::string& name);

}  // namespace gateline::lake
