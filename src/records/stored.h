#pragma once

#include <functional>
#include <string>
#include <vector>

#include "lake/commit.h"
#include "records/fate.h"
#include "records/keys.h"

/// Work on the rows that a feed has published.
namespace gateline::records {

struct Part {
  std::string key;
  /// The commit that added it.
  std::uint64_t sequence;
};

/// The files of one day, or for kNoDay of all.
Result<std::vector<Part>> list_parts(const lake::FeedLog& log, const Shape& shape, std::int32_t day = kNoDay);

/// Adds a file's keys to a list for each of the shape's. Returns its number of rows.
Result<std::uint64_t> read_keys(lake::Store& store, const Shape& shape, const Part& part, std::uint64_t arrival,
                                std::span<KeyList> lists);

/// Where a stored row came from, in the input of its part's commit.
struct Origin {
  std::uint64_t sequence, offset;
  std::uint32_t line, size;
  auto operator<=>(const Origin&) const = default;
};

/// Stages the files that hold the `replaced` keys, which are in order of day and id, again without those rows.
/// Returns the rows' origins in order, and adds their amounts to `sums` as quarantined.
Result<std::vector<Origin>> withdraw(const lake::FeedLog& log, lake::Transaction& transaction, const Shape& shape,
                                     std::span<const Key> replaced, std::span<Sums> sums);

}  // namespace gateline::records
