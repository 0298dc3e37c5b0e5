#include "formats/pipe.h"

#include <cstdio>

namespace gateline {
namespace {

using Stream = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

class StreamSource final : public Source {
 public:
  StreamSource(Stream stream, std::string name) : stream_(std::move(stream)), name_(std::move(name)) {}

  Result<std::size_t> read(std::span<char> into) override {
    const std::size_t got = std::fread(into.data(), 1, into.size(), stream_.get());
    if (std::ferror(stream_.get()) != 0) return fail_errno("read", name_);
    return got;
  }

 private:
  Stream stream_;
  std::string name_;
};

}  // namespace

Result<SourcePtr> open_stream_source(const std::string& path) {
  Stream stream{std::fopen(path.c_str(), "rbe"), std::fclose};
  if (!stream) return fail_errno("open", path);
  return std::make_unique<StreamSource>(std::move(stream), path);
}

SourcePtr open_standard_input() {
  return std::make_unique<StreamSource>(Stream{stdin, [](std::FILE* /*kept*/) { return 0; }}, "standard input");
}

}  // namespace gateline
