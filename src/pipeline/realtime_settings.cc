#include "pipeline/realtime_settings.h"

#include <algorithm>

#include "pipeline/section.h"
#include "realtime/snapshot.h"

namespace gateline::pipeline {

using namespace std::chrono_literals;

Result<> read_spooling(Section& section, RealtimeSettings& settings) {
  settings.spool = GL_TRY(section.path("spool")).value_or(settings.spool);
  settings.commit_every = GL_TRY(section.duration("commit_every")).value_or(settings.commit_every);
  if (settings.commit_every < 100ms || settings.commit_every > 24h)
    return section.mistake("commit_every", "commit_every is between 100ms and 24h.");
  return {};
}

fetch::Endpoint realtime_defaults(std::optional<std::chrono::milliseconds> every) {
  return {.timeout = std::clamp<fetch::Duration>(every.value_or(kRealtimeEvery) * 9 / 10, 2s, 60s),
          .max_bytes = realtime::kMostSnapshotBytes,
          .retry = {.attempts = 1},
          // A vendor's host serves many agencies, and those that hang must not hold up the rest.
          .concurrency = 0};
}

}  // namespace gateline::pipeline
