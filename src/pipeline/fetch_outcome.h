#pragma once

#include "fetch/request.h"
#include "lake/journal.h"
#include "pipeline/metrics.h"

namespace gateline::pipeline {

/// The `fetch` outcome of an attempt that failed, for Origin::failed_attempts.
inline lake::Outcome failed_fetch(const fetch::Response& attempt) {
  return {.step = "fetch",
          .status = "failed",
          .success = false,
          .error_class = std::string{attempt.error_class},
          .error = attempt.error->message,
          .started = attempt.started,
          .ended = attempt.ended,
          .http_status = attempt.http_status};
}

/// Counts an attempt in the feed's metrics.
inline void note_attempt(std::string_view feed_id, const fetch::Response& attempt) {
  const std::string status = attempt.http_status ? std::to_string(*attempt.http_status)
                                                 : std::string{attempt.error ? attempt.error_class : "ok"};
  note_response(feed_id, status, std::chrono::microseconds{attempt.ended.micros - attempt.started.micros});
  if (attempt.will_retry) note_retry(feed_id);
}

}  // namespace gateline::pipeline
