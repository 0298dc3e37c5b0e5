#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "lake/records.h"
#include "lake/run.h"
#include "quality/rule.h"

namespace gateline::pipeline {

std::span<const lake::ColumnSpec> resolution_columns();

/// Writes what a replay finds of earlier ledger entries to `resolutions`, for one thread at a time.
class Resolutions {
 public:
  /// Why a record is still set aside.
  struct Grounds {
    const Rule* rule;
    Reason reason;
    std::string_view message;
  };

  Resolutions(lake::Transaction& transaction, const lake::Run& run) : transaction_(transaction), run_(run) {}

  void add(std::string_view entry_id, std::string_view table, std::string_view resolution,
           const std::optional<Grounds>& grounds = {});
  Result<> close();

 private:
  lake::Transaction& transaction_;
  const lake::Run& run_;
  std::optional<lake::RecordWriter> writer_;
};

}  // namespace gateline::pipeline
