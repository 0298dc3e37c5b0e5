#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "base/file.h"
#include "base/hash.h"
#include "fetch/client.h"
#include "formats/unpack.h"
#include "records/seal.h"

namespace gateline::pipeline {

/// A fetched file, until it is judged. It waits in $TMPDIR without a name, so it goes even if the process is killed.
class Download {
 public:
  /// With a seal, which must outlive it, nothing reaches the disk in the clear.
  static Result<Download> start(const records::Seal* seal);

  /// One of these gives it its content.
  fetch::Response receive(fetch::Client& client, fetch::Request request, const std::stop_token& stop = {});
  Result<> write_all(Source& source);

  /// For one without a seal, a path by which this process can open it.
  [[nodiscard]] std::string path() const { return file_.reopening_path(); }
  /// This must outlive the streams, and stay in place.
  [[nodiscard]] Opener opener() const;
  [[nodiscard]] std::uint64_t size() const { return size_; }
  [[nodiscard]] std::string fingerprint() const { return fingerprint_.hex(); }

 private:
  Download(File file, const records::Seal* seal) : file_(std::move(file)), seal_(seal) {}

  Result<> write(std::string_view bytes);
  Result<> flush();

  File file_;
  const records::Seal* seal_;
  std::string piece_;
  std::uint64_t size_ = 0;
  Fingerprint fingerprint_;
};

}  // namespace gateline::pipeline
