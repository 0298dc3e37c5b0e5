#include "formats/zip.h"

#include <isa-l/crc.h>
#include <zip.h>

#include <algorithm>
#include <array>
#include <mutex>

#include "base/file.h"
#include "base/format.h"
#include "base/text.h"
#include "formats/inflate.h"

namespace gateline {
namespace {

/// libzip's handle is not safe to share, so every call on it holds the mutex. Only its reads are under the lock;
/// Deflate is unpacked outside it, by ISA-L.
struct Handle {
  std::unique_ptr<zip_t, decltype(&zip_discard)> zip{nullptr, zip_discard};
  std::mutex mutex;
};

class EntryBytes final : public Source {
 public:
  EntryBytes(std::shared_ptr<Handle> handle, zip_file_t* file) : handle_(std::move(handle)), file_(file) {}
  EntryBytes(const EntryBytes&) = delete;
  EntryBytes& operator=(const EntryBytes&) = delete;
  ~EntryBytes() override {
    const std::scoped_lock lock{handle_->mutex};
    zip_fclose(file_);
  }

  Result<std::size_t> read(std::span<char> into) override {
    const std::scoped_lock lock{handle_->mutex};
    std::size_t done = 0;
    while (done < into.size()) {
      const zip_int64_t got = zip_fread(file_, &into[done], into.size() - done);
      if (got < 0) return fail(Blame::data, "its data is damaged ({})", zip_file_strerror(file_));
      if (got == 0) break;
      done += got;
    }
    return done;
  }

 private:
  std::shared_ptr<Handle> handle_;
  zip_file_t* file_;
};

class Verified final : public Source {
 public:
  Verified(SourcePtr unpacked, const zip_stat_t& stat)
      : unpacked_(std::move(unpacked)), name_(printable(stat.name)), left_(stat.size), expected_crc_(stat.crc) {}

  Result<std::size_t> read(std::span<char> into) override {
    auto got = unpacked_->read(into);
    if (!got) return damaged(got.error().message);
    if (*got > left_) return damaged("it unpacks to more than the size that the zip states");
    left_ -= *got;
    crc_ = crc32_gzip_refl(crc_, reinterpret_cast<const unsigned char*>(into.data()), *got);
    if (left_ > 0 && *got < into.size()) return damaged("it is cut off");
    if (left_ == 0 && crc_ != expected_crc_) return damaged("its content does not match its CRC");
    return got;
  }

 private:
  [[nodiscard]] std::unexpected<Error> damaged(std::string_view how) const {
    return fail(Blame::data, "{} in the zip is damaged: {}", name_, how);
  }

  SourcePtr unpacked_;
  std::string name_;
  std::uint64_t left_;
  std::uint32_t expected_crc_;
  std::uint32_t crc_ = 0;
};

std::string method_name(int method) {
  constexpr std::array<std::pair<int, std::string_view>, 8> kNames{{{ZIP_CM_SHRINK, "Shrink"},
                                                                    {ZIP_CM_IMPLODE, "Implode"},
                                                                    {ZIP_CM_DEFLATE64, "Deflate64"},
                                                                    {ZIP_CM_BZIP2, "bzip2"},
                                                                    {ZIP_CM_LZMA, "LZMA"},
                                                                    {ZIP_CM_ZSTD, "Zstandard"},
                                                                    {ZIP_CM_XZ, "XZ"},
                                                                    {ZIP_CM_PPMD, "PPMd"}}};
  const auto* known = std::ranges::find(kNames, method, &decltype(kNames)::value_type::first);
  return formatted("{} (method {})", known == kNames.end() ? "an unknown compression" : known->second, method);
}

class Zip final : public Archive {
 public:
  explicit Zip(zip_t* zip) {
    handle_->zip.reset(zip);
    for (zip_int64_t index = 0; index < zip_get_num_entries(zip, 0); ++index) {
      zip_stat_t stat;
      if (zip_stat_index(zip, index, 0, &stat) != 0) continue;
      const bool usual = stat.comp_method == ZIP_CM_STORE || stat.comp_method == ZIP_CM_DEFLATE;
      entries_.push_back({stat.name, stat.size, usual ? "" : method_name(stat.comp_method), stat.index});
      std::ranges::replace(entries_.back().name, '\\', '/');
      if (entries_.back().name.starts_with("./")) entries_.back().name.erase(0, 2);
    }
  }

  [[nodiscard]] Result<SourcePtr> read(const Entry& entry) const override {
    const std::scoped_lock lock{handle_->mutex};
    zip_t* zip = handle_->zip.get();
    const std::string name = printable(entry.name);
    zip_stat_t stat;
    GL_ASSERT(zip_stat_index(zip, entry.index, 0, &stat) == 0);
    if (stat.encryption_method != ZIP_EM_NONE) return fail(Blame::data, "{} in the zip needs a password", name);
    const bool deflated = stat.comp_method == ZIP_CM_DEFLATE || stat.comp_method == ZIP_CM_DEFLATE64;
    if (!deflated && zip_compression_method_supported(stat.comp_method, 0) == 0) {
      return fail(Blame::data, "{} in the zip is packed with {}, which is not supported; zip the feed with Deflate",
                  name, entry.unusual_method);
    }
    zip_file_t* file = zip_fopen_index(zip, entry.index, deflated ? ZIP_FL_COMPRESSED : 0);
    if (file == nullptr) return fail(Blame::data, "{} in the zip is damaged: {}", name, zip_strerror(zip));
    SourcePtr source = std::make_unique<EntryBytes>(handle_, file);
    // libzip gives no bytes at all for an empty file.
    if (deflated && stat.size > 0)
      source = (stat.comp_method == ZIP_CM_DEFLATE ? inflate : inflate64)(std::move(source));
    return std::make_unique<Verified>(std::move(source), stat);
  }

 private:
  std::shared_ptr<Handle> handle_ = std::make_shared<Handle>();
};

std::string_view what_it_seems(std::string_view start) {
  if (start.empty()) return "is empty (0 bytes), not a zip";
  if (start.starts_with("PK"))
    return "is a zip that is cut off or damaged: its directory is missing; download it again";
  if (start.starts_with("\x1F\x8B")) return "is gzip-compressed, not a zip";
  if (start.starts_with("7z\xBC\xAF")) return "is a 7z archive, not a zip";
  if (start.starts_with("Rar!")) return "is a RAR archive, not a zip";
  const std::string text = ascii_lower(trim(start));
  if (text.contains("<html") || text.contains("<!doctype html")) {
    return "is an HTML page, not a zip: the download probably met a login or error page";
  }
  if (text.starts_with('<')) return "is XML or HTML, not a zip";
  if (text.starts_with('{') || text.starts_with('[')) return "is JSON, not a zip";
  return "is not a zip";
}

}  // namespace

Result<std::unique_ptr<Archive>> open_zip(const std::string& path) {
  std::string start(1024, '\0');
  start.resize(GL_TRY(GL_TRY(File::open(path)).read_at(0, start)));
  int code = 0;
  zip_t* zip = start.empty() ? nullptr : zip_open(path.c_str(), ZIP_RDONLY, &code);
  if (zip != nullptr) return std::make_unique<Zip>(zip);
  if (code == ZIP_ER_EXISTS) return fail(Blame::data, "the input is a zip that holds two files of one name");
  return fail(Blame::data, "the input {}", what_it_seems(start));
}

}  // namespace gateline
