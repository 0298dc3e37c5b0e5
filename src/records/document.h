#pragma once

#include <nlohmann/json_fwd.hpp>

#include "records/contract.h"

namespace gateline::records {

using Json = nlohmann::ordered_json;

/// A contract and all that extends it, as one object of settings. Its `fields` is an object of such objects, by name.
/// Constraints and `gateline` keys are lifted in among the standard's own keys, and what nothing reads is dropped.
/// It throws Json::exception for a value of the wrong kind.
Result<Json> read_document(const ContractRequest& request);

}  // namespace gateline::records
