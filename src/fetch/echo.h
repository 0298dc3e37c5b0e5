#pragma once

#include <span>
#include <string>
#include <string_view>

/// Servers repeat credentials, as in the link to a next page. These keep them out of what is stored.
namespace gateline::fetch {

/// Overwrites them with asterisks, however they are escaped. In `data`, a part of the text, only those go that are too
/// long to be there by chance. What looks like a key in the feed's own `url` may be none, so it stays in `data`.
void blot_credentials(std::string& text, std::string_view data, std::span<const std::string> credentials,
                      std::string_view url);

/// The same for a file or a snapshot. All of it is data, unless it is a page or a short complaint in its place.
void blot_answer(std::string& body, std::span<const std::string> credentials, std::string_view url);

/// Drops the parameters that carry one.
std::string without_credentials(std::string url, std::span<const std::string> credentials);

}  // namespace gateline::fetch
