#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "lake/store.h"

namespace gateline::ops {

struct Audit {
  std::string feed_id;
  std::uint64_t runs = 0, files = 0;
  /// The rows found in `valid`, and the rows found in `quarantine`.
  std::uint64_t valid = 0, quarantined = 0;
  /// Empty if everything holds.
  std::vector<std::string> problems;

  /// Turns the failure to read something damaged into a problem, so that the audit goes on.
  Result<> note(Result<> read) {
    if (read || read.error().blame != Blame::data) return read;
    problems.push_back(read.error().message);
    return {};
  }
};

/// Reads all that is stored for a feed. It trusts only the commits, which it checks everything else against.
Result<Audit> audit(lake::Store& store, const std::string& feed_id);

}  // namespace gateline::ops
