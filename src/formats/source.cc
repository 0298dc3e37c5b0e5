#include "formats/source.h"

#include "base/file.h"

namespace gateline {
namespace {

class FileSource final : public Source {
 public:
  explicit FileSource(File file) : file_(std::move(file)) {}

  Result<std::size_t> read(std::span<char> into) override {
    const std::size_t got = GL_TRY(file_.read_at(offset_, into));
    offset_ += got;
    return got;
  }

 private:
  File file_;
  std::uint64_t offset_ = 0;
};

}  // namespace

Result<std::size_t> Source::read_onto(Buffer<char>& buffer, std::size_t count) {
  const std::size_t before = buffer.size();
  const auto got = read({extend(buffer, count), count});
  buffer.resize(before + got.value_or(0));
  return got;
}

Result<SourcePtr> open_file_source(const std::string& path) {
  return std::make_unique<FileSource>(GL_TRY(File::open(path)));
}

}  // namespace gateline
