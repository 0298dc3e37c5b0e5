#pragma once

#include <chrono>
#include <stop_token>

#include "base/result.h"

namespace gateline {

/// Asked to stop when the process is. That ends every wait for a lock, in whichever thread.
std::stop_source& process_stop();

/// False if it was stopped.
bool sleep_for(std::chrono::milliseconds time, const std::stop_token& stop = process_stop().get_token());

/// The error of work that a stop cut short.
std::unexpected<Error> stopped();

}  // namespace gateline
