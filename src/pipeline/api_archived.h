#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "pipeline/records_feed.h"

namespace gateline::pipeline {

/// Knows the records of a feed's last pull, whose very bytes are in raw/, so that the pages which a look-back brings
/// again need not be archived again. It is a hint: a record that it forgets only costs a copy.
class ArchivedRecords {
 public:
  /// It knows none that were judged under other settings.
  explicit ArchivedRecords(const RecordsFeed& feed);

  /// Notes the records of a page. True if the last pull had them all.
  bool note(std::span<const std::string_view> records);
  /// For the next pull, once every page that was noted has been published.
  void save() const;

 private:
  const RecordsFeed& feed_;
  /// Digests. Those `before_` are sorted.
  std::vector<std::uint64_t> before_, now_;
  std::uint64_t seed_;
};

}  // namespace gateline::pipeline
