#include "pipeline/source_folder.h"

#include <sys/stat.h>

#include <algorithm>
#include <filesystem>

#include "base/text.h"

namespace gateline::pipeline {
namespace {

namespace fs = std::filesystem;

/// Nothing for what has gone since it was listed, or is no plain file.
std::optional<Offer> describe_file(const fs::path& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  const Instant modified{status.st_mtim.tv_sec * kMicrosPerSecond + status.st_mtim.tv_nsec / 1000};
  return Offer{path, path.filename(), formatted("{} {}", status.st_size, modified.micros),
               static_cast<std::uint64_t>(status.st_size), modified};
}

Result<std::vector<Offer>> walk(const fs::path& folder, std::string_view pattern, bool takes_folders);

/// A folder has changed when any file in it has.
Result<Offer> describe_folder(const fs::path& path) {
  Offer whole{.location = path, .name = path.filename()};
  std::uint64_t sum = 0;
  for (const Offer& file : GL_TRY(walk(path, "**", false))) {
    sum += hash_bytes(file.location + file.version);
    whole.size += file.size;
    whole.modified = std::max(whole.modified, file.modified);
  }
  whole.version = std::to_string(sum);
  return whole;
}

Result<std::vector<Offer>> walk(const fs::path& folder, std::string_view pattern, bool takes_folders) {
  // Links are followed only to a known depth, since they can make a loop.
  const bool is_deep = pattern.contains("**");
  const auto options = is_deep ? fs::directory_options::none : fs::directory_options::follow_directory_symlink;
  const std::size_t prefix = (folder / "").native().size();
  std::vector<Offer> offers;
  std::error_code error;
  for (fs::recursive_directory_iterator at{folder, options, error}, end;
       !error && at != end && offers.size() <= kMostOffers; at.increment(error)) {
    if (!is_deep && at.depth() >= std::ranges::count(pattern, '/')) at.disable_recursion_pending();
    const std::string_view inner = std::string_view{at->path().native()}.substr(prefix);
    if (!matches(pattern, inner)) continue;
    if (std::optional<Offer> file = describe_file(at->path())) {
      // Files in two folders can have one name, size and time, as after an unzip.
      file->version += inner.substr(0, inner.rfind('/') + 1);
      offers.push_back(*std::move(file));
    } else if (std::error_code ignored; takes_folders && !is_deep && at->is_directory(ignored)) {
      offers.push_back(GL_TRY(describe_folder(at->path())));
    }
  }
  if (error) return fail(Blame::outside, "cannot list {}: {}", printable(folder.native()), error.message());
  return offers;
}

}  // namespace

Result<std::vector<Offer>> list_local(const FeedSource& source, bool takes_folders) {
  std::error_code error;
  const fs::path place = fs::absolute(source.place, error).lexically_normal();
  if (std::optional<Offer> file = describe_file(place)) return std::vector{*std::move(file)};
  if (!fs::is_directory(place, error))
    return fail(Blame::outside, "there is no file or folder at {}", printable(place.native()));
  if (!source.pattern.empty()) return walk(place, source.pattern, takes_folders);
  if (takes_folders) return std::vector{GL_TRY(describe_folder(place))};
  return walk(place, "*", false);
}

}  // namespace gateline::pipeline
