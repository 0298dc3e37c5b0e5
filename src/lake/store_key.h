#pragma once

#include "lake/store.h"

namespace gateline::lake {

/// Refuses a key that leads out of a store. Keys are also read from the lake's own files, so that is damage and not a
/// bug.
Result<> check_key(const Store& store, std::string_view key);

}  // namespace gateline::lake
