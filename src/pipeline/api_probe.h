#pragma once

#include <optional>
#include <span>
#include <vector>

#include "formats/json_record.h"
#include "pipeline/api_source.h"
#include "pipeline/records_feed.h"

namespace gateline::pipeline {

/// Reads from records the little that paging needs to know before the gate has seen them.
class Probe {
 public:
  Probe(const RecordsSetup& setup, const ApiSource& api);

  /// A hash of the primary key, or of the bytes of a record that has none.
  std::uint64_t key_of(std::string_view record);
  /// The incremental field, if it is a time.
  std::optional<Instant> time_of(std::string_view record);

  /// Of the vendor's local times, or null.
  [[nodiscard]] const std::chrono::time_zone* zone() const { return time_.zone; }

 private:
  bool read(std::string_view record);
  /// In the record that was read, by the gate's rules for names. `name` keeps the spelling that was found.
  std::string_view value_of(std::string_view record, std::string& name);

  const records::Seal* seal_;
  records::Field time_;
  std::vector<std::string> key_;
  json::Reader reader_;
  std::vector<json::Member> members_;
};

}  // namespace gateline::pipeline
