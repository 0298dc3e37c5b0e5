#include "formats/archive.h"

#include <algorithm>
#include <filesystem>

#include "base/text.h"
#include "formats/zip.h"

namespace gateline {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMostEntries = 1'000'000;

class Folder final : public Archive {
 public:
  explicit Folder(fs::path root) : root_(std::move(root)) {}

  /// One level down is enough to find a feed that sits in a folder of its own.
  Result<> list() {
    std::error_code error;
    for (fs::recursive_directory_iterator at{root_, fs::directory_options::skip_permission_denied, error}, end;
         !error && at != end && entries_.size() <= kMostEntries; at.increment(error)) {
      if (at.depth() >= 1) at.disable_recursion_pending();
      std::error_code vanished;
      if (!at->is_regular_file(vanished)) continue;
      entries_.push_back({.name = at->path().lexically_relative(root_), .size = at->file_size(vanished)});
    }
    if (error) return fail(Blame::outside, "cannot list {}: {}", root_.string(), error.message());
    return {};
  }

  [[nodiscard]] Result<SourcePtr> read(const Entry& entry) const override {
    return open_file_source(root_ / entry.name);
  }

 private:
  fs::path root_;
};

bool is_side_file(const Archive::Entry& entry) {
  const std::string name = fs::path{entry.name}.filename();
  return name.empty() || entry.name.starts_with("__MACOSX/") || name.starts_with("._") || name == ".DS_Store" ||
         name == "Thumbs.db";
}

}  // namespace

Result<std::unique_ptr<Archive>> Archive::open(const std::string& path) {
  std::unique_ptr<Archive> archive;
  if (std::error_code error; fs::is_directory(path, error)) {
    auto folder = std::make_unique<Folder>(path);
    GL_TRY(folder->list());
    archive = std::move(folder);
  } else {
    archive = GL_TRY(open_zip(path));
  }
  if (archive->entries_.size() > kMostEntries)
    return refuse("the input has more than the limit of {} files", grouped(kMostEntries));
  std::erase_if(archive->entries_, is_side_file);
  std::ranges::stable_sort(archive->entries_, {}, &Entry::name);
  return archive;
}

}  // namespace gateline
