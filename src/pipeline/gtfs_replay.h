#pragma once

#include <span>
#include <vector>

#include "lake/run.h"
#include "quality/verdicts.h"

namespace gateline::pipeline {

/// What a timetable's replay keeps out of `valid`, to hold the ledger entries of its earlier loads against.
class GtfsReplay {
 public:
  void note(const Batch& batch, const Verdicts& verdicts);
  /// Stages a resolution for each entry of these commits, which loaded the same input.
  Result<> resolve(const lake::FeedLog& log, std::span<const std::uint64_t> commits, lake::Transaction& transaction,
                   const lake::Run& run);

 private:
  struct Unpublished {
    /// A hash of the row or cell as an entry_id names it, less the feed and commit.
    std::uint64_t place;
    /// Null for a duplicate.
    const Rule* rule;
    Reason reason;
  };

  [[nodiscard]] const Unpublished* find(std::string_view place) const;

  std::vector<Unpublished> unpublished_;
};

}  // namespace gateline::pipeline
