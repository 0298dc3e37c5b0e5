#include "formats/unpack.h"

#include <sys/mman.h>
#include <unistd.h>
#include <zstd.h>

#include <algorithm>

#include "base/limits.h"
#include "base/text.h"
#include "formats/archive.h"
#include "formats/inflate.h"
#include "formats/input_size.h"
#include "formats/pages.h"

namespace gateline {
namespace {

constexpr std::size_t kStep = 1 << 18;

bool is_gzip(std::string_view start) { return start.starts_with("\x1F\x8B"); }
bool is_zip(std::string_view start) { return start.starts_with("PK\3\4") || start.starts_with("PK\5\6"); }
/// The second is a skippable frame, with which pzstd starts.
bool is_zstd(std::string_view start) { return start.starts_with("\x28\xB5\x2F\xFD") || start.starts_with("P*M\x18"); }

class Unzstd final : public Source {
 public:
  explicit Unzstd(SourcePtr packed) : packed_(std::move(packed)) {}

  Result<std::size_t> read(std::span<char> into) override {
    ZSTD_outBuffer out{into.data(), into.size(), 0};
    while (out.pos < out.size) {
      if (in_.pos == in_.size) in_ = {input_.data(), GL_TRY(packed_->read(input_)), 0};
      if (in_.size == 0 && between_frames_) break;
      const std::size_t before = out.pos;
      const std::size_t wanted = ZSTD_decompressStream(context_.get(), &out, &in_);
      if (ZSTD_isError(wanted) != 0) return fail(Blame::data, "it cannot be unpacked: {}", ZSTD_getErrorName(wanted));
      between_frames_ = wanted == 0;
      if (in_.size == 0 && out.pos == before && !between_frames_) {
        return fail(Blame::data, "its compressed data is cut off");
      }
    }
    return out.pos;
  }

 private:
  SourcePtr packed_;
  std::unique_ptr<ZSTD_DCtx, std::size_t (*)(ZSTD_DCtx*)> context_{ZSTD_createDCtx(), ZSTD_freeDCtx};
  Buffer<char> input_ = Buffer<char>(kStep);
  ZSTD_inBuffer in_{};
  bool between_frames_ = true;
};

Result<std::string> start_of(const Opener& open) {
  std::string start(pages::kFirstLine.size(), '\0');
  start.resize(GL_TRY(GL_TRY(open())->read(start)));
  return start;
}

Member member(std::string name, const Opener& open, const Encoding& encoding) {
  return {std::move(name), [open, encoding]() -> Result<SourcePtr> {
            const std::string start = GL_TRY(start_of(open));
            SourcePtr bytes = GL_TRY(open());
            if (is_gzip(start)) bytes = gunzip(std::move(bytes));
            if (is_zstd(start)) bytes = unzstd(std::move(bytes));
            if (start == pages::kFirstLine) bytes = pages::records_of(std::move(bytes));
            return encoding.decode(std::move(bytes));
          }};
}

/// A file that is only ever in memory, for a library that wants a path.
class MemoryFile {
 public:
  MemoryFile() = default;
  MemoryFile(const MemoryFile&) = delete;
  MemoryFile& operator=(const MemoryFile&) = delete;
  ~MemoryFile() { close(descriptor_); }

  [[nodiscard]] std::string path() const { return formatted("/proc/self/fd/{}", descriptor_); }

  Result<> fill(Source& source) const {
    File file = GL_TRY(File::open_to_append(path()));
    std::size_t size = 0;
    for (Buffer<char> bytes; GL_TRY(source.read_onto(bytes, kStep)) > 0; bytes.clear()) {
      size += bytes.size();
      if (size > limits::kHeldBytes) {
        return refuse("a zip that is piped or replayed is held in memory, up to {} bytes", grouped(limits::kHeldBytes));
      }
      GL_TRY(file.write(view(bytes)));
    }
    return {};
  }

 private:
  int descriptor_ = memfd_create("zip", MFD_CLOEXEC);
};

}  // namespace

SourcePtr unzstd(SourcePtr packed) { return std::make_unique<Unzstd>(std::move(packed)); }

Result<std::vector<Member>> unpack(const Opener& input, const std::string& path, const Encoding& encoding) {
  GL_TRY(InputSize{}.add_file(path));
  if (const std::string start = GL_TRY(start_of(input)); !is_zip(start)) {
    Member only = member("", input, encoding);
    if (!is_gzip(start) && !is_zstd(start) && start != pages::kFirstLine && encoding.name().empty()) only.path = path;
    return std::vector{only};
  }
  std::shared_ptr<MemoryFile> copy;
  if (path.empty()) {
    copy = std::make_shared<MemoryFile>();
    GL_TRY(copy->fill(*GL_TRY(input())));
  }
  const std::shared_ptr<Archive> zip = GL_TRY(Archive::open(copy ? copy->path() : path));
  std::vector<Member> members;
  for (InputSize unpacked; const Archive::Entry& entry : zip->entries()) {
    GL_TRY(unpacked.add(entry.size));
    if (entry.name == "[Content_Types].xml") return fail(Blame::data, "it is a workbook; save the sheet as CSV");
    members.push_back(member(to_utf8(entry.name), [copy, zip, &entry] { return zip->read(entry); }, encoding));
  }
  return members;
}

Result<std::string_view> Excerpts::take(std::uint64_t offset, std::size_t size) {
  const auto shrunk = [] { return fail(Blame::outside, "the input is shorter than when it was read"); };
  if (members_.size() == 1 && !members_.front().path.empty()) {
    if (!file_) file_ = GL_TRY(File::open(members_.front().path));
    text_.resize(size);
    if (GL_TRY(file_->read_at(offset, text_)) < size) return shrunk();
    return view(text_);
  }
  GL_ASSERT(offset >= text_offset_);
  while (offset + size > text_offset_ + text_.size()) {
    const std::size_t passed = std::min<std::uint64_t>(offset - text_offset_, text_.size());
    text_.erase(text_.begin(), text_.begin() + static_cast<std::ptrdiff_t>(passed));
    text_offset_ += passed;
    if (source_ && GL_TRY(source_->read_onto(text_, kStep)) > 0) continue;
    if (next_member_ == members_.size()) return shrunk();
    source_ = GL_TRY(members_[next_member_++].open());
  }
  return view(text_).substr(offset - text_offset_, size);
}

}  // namespace gateline
