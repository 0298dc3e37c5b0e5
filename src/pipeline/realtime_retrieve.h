#pragma once

#include <functional>
#include <optional>
#include <string>

#include "pipeline/config.h"
#include "realtime/pack.h"

namespace gateline::pipeline {

/// A snapshot that a feed has, in a pack or still in this machine's spool.
struct KeptSnapshot {
  const realtime::Packed& entry;
  /// Empty for one in the spool.
  std::string_view raw_path;
  /// Its bytes as they arrived, during the visit.
  std::function<Result<std::string_view>()> read;
};

struct DamagedPack {
  Instant hour;
  Error error;
};

/// Visits each snapshot from `first` to `last`, an hour after another, until `visit` returns false. It takes no lock.
/// It passes over a pack whose index cannot be read, and returns the last of those.
Result<std::optional<DamagedPack>> each_snapshot(lake::Store& store, const FeedConfig& feed, Instant first,
                                                 Instant last,
                                                 const std::function<Result<bool>(const KeptSnapshot&)>& visit);

}  // namespace gateline::pipeline
