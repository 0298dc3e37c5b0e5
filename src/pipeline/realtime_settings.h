#pragma once

#include <chrono>
#include <optional>
#include <string>

#include "base/result.h"
#include "fetch/endpoint.h"

namespace gateline::pipeline {

class Section;

inline constexpr std::chrono::milliseconds kRealtimeEvery{20'000};

struct RealtimeSettings {
  /// The feed that has the trip updates to its positions, or the other way round, where several could.
  std::string paired_with;
  /// The local folder in which ticks wait for their commit; empty for the default.
  std::string spool;
  std::chrono::milliseconds commit_every{900'000};
};

/// Reads `spool` and `commit_every`, which can stand both at the top and in a feed.
Result<> read_spooling(Section& section, RealtimeSettings& settings);

/// How a realtime feed is fetched unless its config says otherwise: once a tick, and within it.
fetch::Endpoint realtime_defaults(std::optional<std::chrono::milliseconds> every);

}  // namespace gateline::pipeline
