#pragma once

#include <functional>
#include <memory>
#include <stop_token>

#include "fetch/request.h"

namespace gateline::fetch {

/// Keeps any number of requests going on one thread, each through its retries, redirects and waits. It remembers
/// connections, OAuth tokens and what servers said of their quotas. Give each thread its own: between them, clients
/// still keep to each host's cap and pace.
class Client {
 public:
  using Done = std::function<void(Response)>;

  Client();
  /// Abandons what is under way, and calls none of its callbacks.
  ~Client();

  /// Runs a request to its end, and the others meanwhile. A stop ends it at once, as `stopped`.
  Response fetch(Request request, const std::stop_token& stop = {});

  /// `done` is called once, from a later poll(), and may start further requests.
  void start(Request request, Done done);
  /// Does what can be done, waiting up to `patience` for something to happen. It may return sooner.
  void poll(Duration patience);
  /// Ends the current or the next poll() early. Any thread may call this, as from a std::stop_callback.
  void wake();
  /// Ends every request now, as `stopped`.
  void cancel();
  /// The requests that were started and are not done.
  [[nodiscard]] std::size_t pending() const;

 private:
  class Loop;
  std::unique_ptr<Loop> loop_;
};

}  // namespace gateline::fetch
