#pragma once

#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "fetch/client.h"
#include "pipeline/config.h"
#include "pipeline/origin.h"
#include "pipeline/source_download.h"

namespace gateline::pipeline {

/// A file that a source has.
struct Offer {
  /// Its path, URL or key, and the last part of that.
  std::string location, name;
  /// Changes when the file does. Empty for a lone URL, which must be asked.
  std::string version;
  std::uint64_t size = 0;
  Instant modified;
};

/// Lists and fetches the files of one feed, from a disk, a bucket or a server, and keeps the record of doing so.
class Supplier {
 public:
  /// With `takes_folders`, a local folder is one input, as it is for GTFS.
  Supplier(const FeedConfig& feed, const lake::FeedLog& log, bool takes_folders, std::stop_token stop);

  /// Oldest first, without the manifests.
  Result<std::vector<Offer>> list();
  /// Whether an offer's location can be opened as it is.
  [[nodiscard]] bool is_local() const { return !feed_.source.endpoint && !bucket_; }
  /// False if the server says that `validators` still hold; otherwise they are replaced.
  Result<bool> fetch(const Offer& offer, Download& into, fetch::Validators& validators);
  Result<std::uint64_t> expected_rows(const Offer& offer);

  /// Whether the last failure was of the whole source, so that no other file is worth trying.
  [[nodiscard]] bool is_down() const { return is_down_; }
  /// What has been tried since the last call, for the commit of a location. It holds the breaker's mark.
  Origin take_origin(const std::string& location);

 private:
  Result<Offer> describe_url();
  Result<std::vector<Offer>> list_bucket();
  Result<std::vector<Offer>> list_sftp();
  Result<fetch::Request> begin_request(std::string url);
  Result<> end_request(const fetch::Response& response, bool is_essential);
  bool is_of_one_file(const fetch::Response& failure);
  Result<std::string> read_small(const std::string& location);

  const FeedConfig& feed_;
  bool takes_folders_;
  std::stop_token stop_;
  std::optional<fetch::Client> client_;
  std::unique_ptr<lake::Store> bucket_;
  fetch::Breaker breaker_;
  /// The server asked for no request before this.
  std::optional<Instant> retry_at_;
  Origin origin_;
  bool is_down_ = false;
};

}  // namespace gateline::pipeline
