#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "base/spill.h"
#include "lake/bucket/bucket.h"

namespace gateline::lake {

/// Keeps written files on this machine until they have to be durable. So a file that is discarded costs no request,
/// a writer never waits for the network, and small files go up side by side. Any thread may call any method.
class Outbox {
 public:
  /// The file waits from when its sink is closed. The outbox must outlive the sink.
  std::unique_ptr<Sink> create(const std::string& name);
  /// Gives up a file that waits.
  std::optional<Content> take(const std::string& name);
  /// Forgets a file, closed or not. False if it is not here, and so may be in the bucket.
  bool drop(const std::string& name);

 private:
  class Writer;

  std::mutex mutex_;
  /// By folder, so that one goes when its feed's run ends, whatever other feeds are doing.
  std::map<std::string, std::weak_ptr<Spill>> spills_;
  /// Empty until the file is closed.
  std::map<std::string, std::optional<Content>> waiting_;
};

}  // namespace gateline::lake
