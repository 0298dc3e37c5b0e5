#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "lake/commit.h"
#include "quality/tally.h"

namespace gateline::ops {

struct Audit {
  std::string feed_id;
  std::uint64_t runs = 0, files = 0;
  /// The rows found in `valid`, and the rows found in `quarantine`.
  std::uint64_t valid = 0, quarantined = 0;
  /// The raw files that the feed's retention period has removed.
  std::uint64_t expired = 0;
  /// Empty if everything holds.
  std::vector<std::string> problems;

  /// Turns the failure to read something damaged into a problem, so that the audit goes on.
  Result<> note(Result<> read) {
    if (read || read.error().blame != Blame::data) return read;
    problems.push_back(read.error().message);
    return {};
  }
};

/// What a feed's commits and outcomes say, for the audit of each kind of data to hold its tables against.
struct Evidence {
  const lake::FeedLog& log;
  /// Oldest first. The files of one may since have been merged or removed.
  std::vector<lake::Entry> commits;
  /// What the commits leave in place.
  std::map<std::string, const lake::CommittedFile*> files;
  /// The keys in raw/ that were removed under the retention period.
  std::set<std::string> expired;
  /// By run_id and table, the counts of the steps that write ledger entries.
  std::map<std::pair<std::string, std::string>, Tally> stated;
  /// By run_id: valid + replayed - superseded, whether or not the run was published.
  std::map<std::string, std::int64_t> growth;
};

/// Reads all that is stored for a feed. It trusts only the commits, which it checks everything else against.
Result<Audit> audit(lake::Store& store, const std::string& feed_id);

}  // namespace gateline::ops
