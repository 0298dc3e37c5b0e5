#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <random>
#include <set>

#include "base/file.h"
#include "base/format.h"
#include "lake/side_by_side.h"
#include "lake/store_key.h"

namespace gateline::lake {
namespace {

namespace fs = std::filesystem;
using Paths = std::set<std::string>;

constexpr std::size_t kWritebackBytes = 4 << 20;
constexpr std::size_t kSyncsPerThread = 4;

bool means_absent(int error) { return error == ENOENT || error == ENOTDIR; }

bool is_absent(const std::string& path) { return access(path.c_str(), F_OK) != 0 && means_absent(errno); }

/// Up to and including the last slash.
std::string_view folder_of(std::string_view key) { return key.substr(0, key.rfind('/') + 1); }

Result<> sync_path(const std::string& path) { return GL_TRY(File::open(path)).sync(); }

Result<> sync_all(const Paths& unique) {
  // Children come before their folders.
  const std::vector<std::string> paths(unique.rbegin(), unique.rend());
  return side_by_side(paths.size(), 1 + paths.size() / kSyncsPerThread,
                      [&](std::size_t at) { return sync_path(paths[at]); });
}

/// A hidden name beside `path` that no other writer has.
std::string temporary_beside(const std::string& path) {
  std::random_device random;
  return formatted("{}.{:08x}{:08x}.tmp", folder_of(path), random(), random());
}

Result<> write_synced(const std::string& path, std::string_view bytes) {
  File file = GL_TRY(File::create(path));
  GL_TRY(file.write(bytes));
  return file.sync();
}

Result<bool> link_if_absent(const std::string& from, const std::string& to) {
  if (link(from.c_str(), to.c_str()) == 0) return true;
  const bool lacks_links = errno == EPERM || errno == EOPNOTSUPP;
  if (lacks_links && renameat2(AT_FDCWD, from.c_str(), AT_FDCWD, to.c_str(), RENAME_NOREPLACE) == 0) return true;
  if (errno == EEXIST) return false;
  return fail_errno("create", to);
}

Result<> rename_path(const std::string& from, const std::string& to) {
  if (std::rename(from.c_str(), to.c_str()) == 0) return {};
  return fail_errno("move a file to", to);
}

class DiskSink final : public Sink {
 public:
  explicit DiskSink(File file) : file_(std::move(file)) {}

  void write(std::string_view bytes) override {
    GL_ASSERT(file_.has_value());
    if (!file_ || !outcome_) return;
    outcome_ = file_->write(bytes);
    unsent_ += bytes.size();
    if (unsent_ >= kWritebackBytes) {
      file_->start_sync();
      unsent_ = 0;
    }
  }

  Result<> close() override {
    if (file_) file_->start_sync();
    file_.reset();
    return outcome_;
  }

 private:
  std::optional<File> file_;
  Result<> outcome_;
  std::size_t unsent_ = 0;
};

class DiskLock final : public Lock {
 public:
  explicit DiskLock(File folder) : folder_(std::move(folder)) {}

 private:
  File folder_;
};

class DiskStore final : public Store {
 public:
  explicit DiskStore(std::string root) : root_(std::move(root)) {
    if (!root_.ends_with('/')) root_ += '/';
  }

  [[nodiscard]] std::string locate(std::string_view key) const override { return root_ + std::string{key}; }
  [[nodiscard]] bool is_local() const override { return true; }

  Result<std::optional<std::string>> read(std::string_view key) override {
    const std::string path = GL_TRY(path_of(key));
    if (is_absent(path)) return std::nullopt;
    return GL_TRY(read_file(path));
  }

  Result<std::size_t> read_at(std::string_view key, std::uint64_t offset, std::span<char> into) override {
    const std::string path = GL_TRY(path_of(key));
    return GL_TRY(File::open(path)).read_at(offset, into);
  }

  Result<std::optional<std::uint64_t>> size(std::string_view key) override {
    const std::string path = GL_TRY(path_of(key));
    struct stat status{};
    if (stat(path.c_str(), &status) != 0) {
      if (means_absent(errno)) return std::nullopt;
      return fail_errno("look at", path);
    }
    if (S_ISDIR(status.st_mode)) return std::nullopt;
    return status.st_size;
  }

  Result<std::vector<std::string>> list(std::string_view prefix) override {
    std::vector<std::string> keys;
    for (std::vector<std::string> waiting{std::string{folder_of(prefix)}}; !waiting.empty();) {
      const std::string folder = std::move(waiting.back());
      waiting.pop_back();
      for (const Child& child : GL_TRY(children(folder))) {
        std::string key = folder + child.name;
        if (!key.starts_with(prefix)) continue;
        if (child.is_folder) key += '/';
        (child.is_folder ? waiting : keys).push_back(std::move(key));
      }
    }
    std::ranges::sort(keys);
    return keys;
  }

  Result<std::vector<Listed>> list_versions(std::string_view prefix) override {
    std::vector<Listed> files;
    for (std::string& key : GL_TRY(list(prefix))) {
      struct stat status{};
      if (stat(locate(key).c_str(), &status) != 0) {
        if (means_absent(errno)) continue;
        return fail_errno("look at", locate(key));
      }
      files.emplace_back(std::move(key), status.st_size,
                         formatted("{}.{:09}", status.st_mtim.tv_sec, status.st_mtim.tv_nsec),
                         Instant{status.st_mtim.tv_sec * kMicrosPerSecond + status.st_mtim.tv_nsec / 1000});
    }
    return files;
  }

  Result<std::vector<std::string>> list_folders(std::string_view folder) override {
    std::vector<std::string> names;
    for (const Child& child : GL_TRY(children(folder))) {
      if (child.is_folder) names.push_back(child.name);
    }
    std::ranges::sort(names);
    return names;
  }

  Result<std::unique_ptr<Sink>> create(std::string_view key) override {
    const std::string path = GL_TRY(prepare(key));
    return std::make_unique<DiskSink>(GL_TRY(File::create(path)));
  }

  Result<> make_durable(std::span<const std::string> keys) override {
    Paths paths;
    for (const std::string& key : keys) {
      paths.insert(GL_TRY(path_of(key)));
      add_folders_above(key, paths);
    }
    return sync_all(paths);
  }

  Result<bool> create_if_absent(std::string_view key, std::string_view bytes) override {
    const std::string path = GL_TRY(prepare(key));
    const std::string temporary = temporary_beside(path);
    const Result<> written = write_synced(temporary, bytes);
    Result<bool> created = written ? link_if_absent(temporary, path) : std::unexpected(written.error());
    unlink(temporary.c_str());
    if (created.value_or(false)) GL_TRY(make_durable(std::array{std::string{key}}));
    return created;
  }

  Result<> replace(std::string_view key, std::string_view bytes) override {
    const std::string path = GL_TRY(prepare(key));
    const std::string temporary = temporary_beside(path);
    Result<> outcome = write_file(temporary, bytes);
    if (outcome) outcome = rename_path(temporary, path);
    if (!outcome) unlink(temporary.c_str());
    return outcome;
  }

  Result<> move(std::span<const Move> moves) override {
    Paths folders;
    for (const Move& each : moves) {
      const std::string from = GL_TRY(path_of(each.from));
      if (!is_absent(from)) {
        const std::string to = GL_TRY(prepare(each.to));
        GL_TRY(rename_path(from, to));
      } else if (!GL_TRY(exists(each.to))) {
        return fail(Blame::data, "{} is missing, and so is its staged copy {}", locate(each.to), from);
      }
      add_folders_above(each.to, folders);
    }
    return sync_all(folders);
  }

  Result<> place(const Move& one) override {
    GL_TRY(make_durable({&one.from, 1}));
    return move({&one, 1});
  }

  Result<> remove_under(Lock& /*lock*/, std::span<const std::string> keys) override { return remove(keys); }

  Result<> remove(std::span<const std::string> keys) override {
    Paths folders;
    for (const std::string& key : keys) {
      const std::string path = GL_TRY(path_of(key));
      if (!is_absent(path) && unlink(path.c_str()) != 0 && errno != ENOENT) return fail_errno("remove", path);
      if (std::string folder{folder_of(path)}; !is_absent(folder)) folders.insert(std::move(folder));
    }
    return sync_all(folders);
  }

  Result<std::unique_ptr<Lock>> lock(std::string_view folder) override {
    const std::string path = GL_TRY(prepare(folder));
    File file = GL_TRY(File::open(path));
    GL_TRY(file.lock());
    return std::make_unique<DiskLock>(std::move(file));
  }

 private:
  struct Child {
    std::string name;
    bool is_folder;
  };

  [[nodiscard]] Result<std::string> path_of(std::string_view key) const {
    GL_TRY(check_key(*this, key));
    return locate(key);
  }

  /// The path of a key, with its folder made.
  [[nodiscard]] Result<std::string> prepare(std::string_view key) const {
    std::string path = GL_TRY(path_of(key));
    const std::string folder{folder_of(path)};
    if (is_absent(folder)) {
      GL_TRY(make_root());
      GL_TRY(make_folders(folder));
    }
    return path;
  }

  [[nodiscard]] Result<> make_root() const {
    Paths parents;
    for (std::string folder = root_; !folder.empty() && is_absent(folder);) {
      folder.pop_back();
      folder.resize(folder_of(folder).size());
      parents.insert(folder.empty() ? "." : folder);
    }
    if (parents.empty()) return {};
    GL_TRY(make_folders(root_));
    return sync_all(parents);
  }

  /// All of them, up to the root: any may have been made by a run that died, or by another that has yet to sync it.
  void add_folders_above(std::string_view key, Paths& paths) const {
    std::string_view folder = folder_of(key);
    while (paths.insert(locate(folder)).second && !folder.empty()) {
      folder = folder_of(folder.substr(0, folder.size() - 1));
    }
  }

  [[nodiscard]] Result<std::vector<Child>> children(std::string_view folder) const {
    const std::string path = GL_TRY(path_of(folder));
    std::vector<Child> found;
    std::error_code error;
    for (fs::directory_iterator at{path, error}; !error && at != fs::directory_iterator{}; at.increment(error)) {
      std::error_code vanished;
      found.push_back({at->path().filename(), at->is_directory(vanished)});
    }
    if (error && !means_absent(error.value())) return fail(Blame::outside, "cannot list {}: {}", path, error.message());
    return found;
  }

  std::string root_;
};

}  // namespace

std::unique_ptr<Store> disk_store(std::string root) { return std::make_unique<DiskStore>(std::move(root)); }

}  // namespace gateline::lake
