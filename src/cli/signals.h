#pragma once

#include <stop_token>

namespace gateline::cli {

/// Turns the first SIGTERM or SIGINT into a request to stop; a second one ends the process, which loses nothing
/// committed. Call it before any thread is started.
std::stop_token stop_on_signal();

}  // namespace gateline::cli
