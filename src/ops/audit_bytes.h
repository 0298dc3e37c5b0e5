#pragma once

#include <string>

#include "lake/commit.h"

/// Whether a stored file still has the bytes that it was written with. One that does not is the data's fault.
namespace gateline::ops {

Result<> check_committed(lake::Store& store, const lake::CommittedFile& file);
/// `expected` is the SHA-256 of an input in raw/, or the Fingerprint of a sealed one.
Result<> check_archived(lake::Store& store, const std::string& key, const std::string& expected);

}  // namespace gateline::ops
