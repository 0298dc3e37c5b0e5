#include "cli/signals.h"

#include <unistd.h>

#include <csignal>
#include <thread>
#include <utility>

#include "base/stop.h"

namespace gateline::cli {

std::stop_token stop_on_signal() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGTERM);
  sigaddset(&signals, SIGINT);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  const std::stop_source source = process_stop();
  std::thread{[signals, source] {
    int received = 0;
    sigwait(&signals, &received);
    source.request_stop();
    sigwait(&signals, &received);
    _exit(std::to_underlying(Blame::outside));
  }}.detach();
  return source.get_token();
}

}  // namespace gateline::cli
