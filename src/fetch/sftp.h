#pragma once

#include <vector>

#include "fetch/client.h"

namespace gateline::fetch {

struct RemoteFile {
  std::string name, url;
  std::uint64_t size = 0;
  Instant modified;
  /// As a download of the file would give them.
  Validators validators;
};

struct Listing {
  /// By name.
  std::vector<RemoteFile> files;
  /// Of the request that failed, if one did.
  Response response;
};

/// The files, not the folders, in the SFTP folder at the request's URL whose names are `wanted`. Each of them costs
/// a round trip. The request's `on_attempt` hears of the listing itself, and of every attempt that fails.
Listing list_folder(Client& client, const Request& folder, const std::function<bool(std::string_view)>& wanted,
                    const std::stop_token& stop = {});

}  // namespace gateline::fetch
