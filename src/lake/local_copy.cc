#include "lake/local_copy.h"

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "base/buffer.h"
#include "base/file.h"
#include "lake/side_by_side.h"

namespace gateline::lake {
namespace {

Result<> download(Store& store, const std::string& key, const std::string& path) {
  const std::optional<std::uint64_t> size = GL_TRY(store.size(key));
  if (!size) return fail(Blame::data, "{} is missing", store.locate(key));
  GL_TRY(make_folders(path.substr(0, path.rfind('/'))));
  File file = GL_TRY(File::create(path));
  Buffer<char> bytes(std::min<std::uint64_t>(*size, 8 << 20));
  for (std::uint64_t at = 0; at < *size; at += bytes.size()) {
    GL_TRY(file.write(view(bytes).substr(0, GL_TRY(store.read_at(key, at, bytes)))));
  }
  return {};
}

}  // namespace

struct LocalCopy::Scratch {
  std::string folder;

  ~Scratch() {
    std::error_code ignored;
    std::filesystem::remove_all(folder, ignored);
  }
};

Result<LocalCopy> LocalCopy::of(Store& store, const std::string& key) {
  LocalCopy copy;
  copy.path_ = store.locate(key);
  if (store.is_local()) return copy;

  std::error_code error;
  std::string folder = std::filesystem::temp_directory_path(error) / "gateline-XXXXXX";
  if (error) return fail(Blame::outside, "cannot use $TMPDIR: {}", error.message());
  if (mkdtemp(folder.data()) == nullptr) return fail_errno("create", folder);
  copy.scratch_ = std::make_shared<Scratch>(folder);

  const bool is_folder = key.ends_with('/');
  const std::size_t above = key.rfind('/', key.size() - 2) + 1;
  const std::vector<std::string> keys = is_folder ? GL_TRY(store.list(key)) : std::vector{key};
  if (keys.empty()) return fail(Blame::data, "{} is missing", store.locate(key));
  GL_TRY(side_by_side(keys.size(), kMostAtOnce, [&](std::size_t at) {
    return download(store, keys[at], folder + '/' + keys[at].substr(above));
  }));
  copy.path_ = folder + '/' + key.substr(above);
  return copy;
}

}  // namespace gateline::lake
