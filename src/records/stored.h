#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "lake/parts.h"
#include "records/fate.h"
#include "records/keys.h"

/// Work on the rows that a feed has published.
namespace gateline::records {

struct Part {
  std::string key;
  lake::PartRange commits;
};

/// The files of one day, or for kNoDay of all.
Result<std::vector<Part>> list_parts(const lake::FeedLog& log, const Shape& shape, std::int32_t day = kNoDay);

/// For each run_id, the commit with which its input first came.
using Arrivals = std::map<std::string, std::uint64_t, std::less<>>;

/// Adds a file's keys to a list for each of the shape's. Returns its number of rows. Without arrivals, the keys do not
/// say which record is the latest.
Result<std::uint64_t> read_keys(lake::Store& store, const Shape& shape, const Part& part, const Arrivals* arrivals,
                                std::span<KeyList> lists);

/// Where a stored row came from, in the input of the commit that added it.
struct Origin {
  std::uint64_t sequence, offset;
  std::uint32_t line, size;
  /// Its fields as JSON, in a feed where inputs have expired.
  std::string values;
  auto operator<=>(const Origin&) const = default;
};

/// Stages the files that hold the `replaced` keys, which are in order of day and id, again without those rows.
/// Returns the rows' origins in order, and adds their amounts to `sums` as quarantined.
Result<std::vector<Origin>> withdraw(const lake::FeedLog& log, lake::Transaction& transaction, const Shape& shape,
                                     std::span<const Key> replaced, std::span<Sums> sums);

}  // namespace gateline::records
