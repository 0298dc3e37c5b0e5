#pragma once

#include "fetch/request.h"
#include "lake/journal.h"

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

}  // namespace gateline::pipeline
