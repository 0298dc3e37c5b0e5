#include "lake/store.h"

#include <ranges>

#include "base/text.h"
#include "lake/bucket/bucket.h"

namespace gateline::lake {
namespace {

constexpr std::string_view kBucketCharacters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.-_";

}  // namespace

Result<std::unique_ptr<Store>> open_store(std::string_view location) {
  if (location.empty()) return fail(Blame::usage, "the lake's location is empty; name a folder");
  const std::size_t mark = location.find("://");
  if (mark == std::string_view::npos) return disk_store(std::string{location});

  // A URL that is refused is not repeated, as it may hold a password.
  const std::string scheme = ascii_lower(location.substr(0, mark));
  if (scheme != "s3" && scheme != "gs") {
    return fail(Blame::usage, "cannot use a {}:// address: name a folder, s3://BUCKET/PREFIX or gs://BUCKET/PREFIX",
                printable(scheme));
  }
  const std::vector<std::string_view> parts = split(location.substr(mark + 3), '/');
  const std::string name{parts.empty() ? "" : parts.front()};
  if (name.empty() || name.find_first_not_of(kBucketCharacters) != std::string::npos) {
    return fail(Blame::usage,
                "{0}:// must be followed by a bucket's name alone, as in {0}://transit/lake; credentials "
                "and endpoints come from the environment",
                scheme);
  }
  std::string prefix;
  for (const std::string_view part : parts | std::views::drop(1)) {
    if (part == "." || part == "..") return fail(Blame::usage, "a path in a bucket cannot have a folder '{}'", part);
    if (!part.empty()) prefix.append(part).push_back('/');
  }
  return bucket_store(scheme == "s3" ? s3_bucket(name) : gcs_bucket(name), std::move(prefix));
}

}  // namespace gateline::lake
