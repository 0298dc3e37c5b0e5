#include "pipeline/source_download.h"

#include <algorithm>

#include "fetch/echo.h"

namespace gateline::pipeline {
namespace {

constexpr std::size_t kPieceBytes = 128 << 10;
constexpr std::string_view kContext = "download";

/// Every piece but the last was kPieceBytes long before it was sealed.
class Unsealing final : public Source {
 public:
  Unsealing(const File& file, const records::Seal& seal)
      : file_(file), seal_(seal), sealed_(kPieceBytes + seal.close("", kContext).size(), '\0') {}

  Result<std::size_t> read(std::span<char> into) override {
    std::size_t done = 0;
    while (done < into.size()) {
      if (rest_.empty()) {
        const std::size_t got = GL_TRY(file_.read_at(offset_, sealed_));
        if (got == 0) break;
        offset_ += got;
        rest_ = piece_ = GL_TRY(seal_.open(std::string_view{sealed_}.substr(0, got), kContext));
      }
      const std::size_t copied = rest_.copy(&into[done], into.size() - done);
      rest_.remove_prefix(copied);
      done += copied;
    }
    return done;
  }

 private:
  const File& file_;
  const records::Seal& seal_;
  std::string sealed_, piece_;
  std::string_view rest_;
  std::uint64_t offset_ = 0;
};

}  // namespace

Result<Download> Download::start(const records::Seal* seal) { return Download{GL_TRY(File::temporary()), seal}; }

Result<> Download::write(std::string_view bytes) {
  size_ += bytes.size();
  fingerprint_.add(bytes);
  while (!bytes.empty()) {
    const std::string_view part = bytes.substr(0, kPieceBytes - piece_.size());
    piece_ += part;
    bytes.remove_prefix(part.size());
    if (piece_.size() == kPieceBytes) GL_TRY(flush());
  }
  return {};
}

Result<> Download::write_all(Source& source) {
  for (Buffer<char> bytes; GL_TRY(source.read_onto(bytes, 1 << 20)) > 0; bytes.clear()) GL_TRY(write(view(bytes)));
  return flush();
}

fetch::Response Download::receive(fetch::Client& client, fetch::Request request, const std::stop_token& stop) {
  request.write = [this](std::string_view bytes) { return write(bytes); };
  request.restart = [this]() -> Result<> {
    *this = GL_TRY(start(seal_));
    return {};
  };
  const std::string url = request.endpoint->url;
  fetch::Response response = client.fetch(std::move(request), stop);
  // A page in place of the file, which may quote the key, is shorter than a piece.
  if (size_ == piece_.size()) fetch::blot_answer(piece_, response.credentials, url);
  if (const Result<> flushed = flush(); !flushed && !response.error) {
    response.error = flushed.error();
    response.error_class = "io_error";
  }
  return response;
}

Result<> Download::flush() {
  if (!piece_.empty()) GL_TRY(file_.write(seal_ != nullptr ? seal_->close(piece_, kContext) : piece_));
  piece_.clear();
  return {};
}

Opener Download::opener() const {
  return [this]() -> Result<SourcePtr> {
    if (seal_ == nullptr) return open_file_source(path());
    return std::make_unique<Unsealing>(file_, *seal_);
  };
}

}  // namespace gateline::pipeline
