#include "fetch/sftp.h"

#include <algorithm>

#include "base/text.h"
#include "fetch/url.h"

namespace gateline::fetch {

Listing list_folder(Client& client, const Request& folder, const std::function<bool(std::string_view)>& wanted,
                    const std::stop_token& stop) {
  std::string url = folder.url.empty() ? folder.endpoint->url : folder.url;
  if (!url.ends_with('/')) url += '/';
  const auto on_failure = [&folder](const Response& attempt) {
    if (attempt.error && folder.on_attempt) folder.on_attempt(attempt);
  };
  Response names = client.fetch(
      {.endpoint = folder.endpoint, .url = url, .names_only = true, .on_attempt = folder.on_attempt}, stop);
  if (names.error) return {.response = std::move(names)};
  // The long listing is in the server's own style, and can be trusted for no more than its first letter and its end.
  Response details = client.fetch({.endpoint = folder.endpoint, .url = url, .on_attempt = on_failure}, stop);
  if (details.error) return {.response = std::move(details)};
  const std::vector<std::string_view> lines = split(details.body, '\n');

  Listing listing;
  std::size_t line = 0;
  for (const std::string_view name : split(names.body, '\n')) {
    const std::string_view detail = line < lines.size() ? lines[line++] : "";
    const bool is_folder = name == "." || name == ".." || (detail.starts_with('d') && detail.ends_with(name));
    if (name.empty() || is_folder || name.contains('/') || !wanted(name)) continue;
    const std::string file = url + percent_encoded(name);
    Response seen =
        client.fetch({.endpoint = folder.endpoint, .url = file, .head = true, .on_attempt = on_failure}, stop);
    // It has been renamed since, or is a link to nothing.
    if (seen.error_class == "not_found") continue;
    // One that has a time and cannot be opened is listed, so that its failure is its own.
    if (seen.error && !(seen.error_class == "auth_error" && seen.modified)) return {.response = std::move(seen)};
    listing.files.push_back({std::string{name}, file, seen.size, seen.modified.value_or(Instant{}), seen.validators});
  }
  std::ranges::sort(listing.files, {}, &RemoteFile::name);
  listing.response = std::move(names);
  return listing;
}

}  // namespace gateline::fetch
