#include "base/file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>

#include "base/stop.h"

namespace gateline {

Result<File> File::open_with(const std::string& path, int flags, std::string_view action) {
  const int descriptor = ::open(path.c_str(), flags | O_CLOEXEC, 0666);
  if (descriptor < 0) return fail_errno(action, path);
  return File{descriptor, path};
}

Result<File> File::open(const std::string& path) { return open_with(path, O_RDONLY, "open"); }
Result<File> File::create(const std::string& path) { return open_with(path, O_WRONLY | O_CREAT | O_TRUNC, "create"); }
Result<File> File::open_to_append(const std::string& path) {
  return open_with(path, O_WRONLY | O_CREAT | O_APPEND, "open");
}

Result<File> File::temporary() {
  std::error_code error;
  std::string path = std::filesystem::temp_directory_path(error) / "gateline-XXXXXX";
  if (error) return fail(Blame::outside, "cannot use the folder that TMPDIR names: {}", error.message());
  const int descriptor = mkostemp(path.data(), O_CLOEXEC);
  if (descriptor < 0) return fail_errno("create", path);
  unlink(path.c_str());
  return File{descriptor, path};
}

File::File(File&& other) noexcept : descriptor_(std::exchange(other.descriptor_, -1)), path_(std::move(other.path_)) {}

File& File::operator=(File&& other) noexcept {
  std::swap(descriptor_, other.descriptor_);
  std::swap(path_, other.path_);
  return *this;
}

File::~File() {
  if (descriptor_ >= 0) close(descriptor_);
}

Result<std::size_t> File::read_at(std::uint64_t offset, std::span<char> into) const {
  std::size_t done = 0;
  while (done < into.size()) {
    const ssize_t got = pread(descriptor_, &into[done], into.size() - done, static_cast<off_t>(offset + done));
    if (got == 0) break;
    if (got < 0 && errno != EINTR) return fail_errno("read", path_);
    if (got > 0) done += got;
  }
  return done;
}

Result<> File::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t put = ::write(descriptor_, bytes.data(), bytes.size());
    if (put < 0 && errno != EINTR) return fail_errno("write", path_);
    if (put > 0) bytes.remove_prefix(put);
  }
  return {};
}

void File::start_sync() const { sync_file_range(descriptor_, 0, 0, SYNC_FILE_RANGE_WRITE); }

Result<> File::sync() const {
  if (fsync(descriptor_) != 0) return fail_errno("sync", path_);
  return {};
}

Result<> File::lock() const {
  // Nothing but a signal to this very thread could end a flock that blocks.
  while (flock(descriptor_, LOCK_EX | LOCK_NB) != 0) {
    if (errno != EWOULDBLOCK) return fail_errno("lock", path_);
    if (!sleep_for(std::chrono::milliseconds{10})) return stopped();
  }
  return {};
}

std::string File::reopening_path() const { return formatted("/proc/self/fd/{}", descriptor_); }

Result<std::string> read_file(const std::string& path) {
  const File file = GL_TRY(File::open(path));
  std::string bytes;
  for (std::size_t step = 1 << 14;; step *= 2) {
    const std::size_t before = bytes.size();
    bytes.resize(before + step);
    const std::size_t got = GL_TRY(file.read_at(before, std::span{bytes}.subspan(before)));
    bytes.resize(before + got);
    if (got < step) return bytes;
  }
}

Result<> write_file(const std::string& path, std::string_view bytes) { return GL_TRY(File::create(path)).write(bytes); }

Result<> make_folders(const std::string& path) {
  std::error_code error;
  std::filesystem::create_directories(path, error);
  if (error) return fail(Blame::outside, "cannot create the folder {}: {}", path, error.message());
  return {};
}

}  // namespace gateline
