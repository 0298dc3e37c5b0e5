#include "pipeline/raw.h"

#include <deque>
#include <filesystem>

#include "base/format.h"
#include "base/hash.h"
#include "base/text.h"
#include "formats/input_size.h"
#include "formats/pipe.h"
#include "lake/layout.h"

namespace gateline::pipeline {
namespace {

class StoredSource final : public Source {
 public:
  StoredSource(lake::Store& store, std::string key) : store_(store), key_(std::move(key)) {}

  Result<std::size_t> read(std::span<char> into) override {
    const std::size_t got = GL_TRY(store_.read_at(key_, offset_, into));
    offset_ += got;
    return got;
  }

 private:
  lake::Store& store_;
  std::string key_;
  std::uint64_t offset_ = 0;
};

/// Fails past the limit of an input. A pipe has no size to ask for first, and could fill the lake's disk.
class LimitedSource final : public Source {
 public:
  explicit LimitedSource(SourcePtr source) : source_(std::move(source)) {}

  Result<std::size_t> read(std::span<char> into) override {
    const std::size_t got = GL_TRY(source_->read(into));
    GL_TRY(size_.add(got));
    return got;
  }

 private:
  SourcePtr source_;
  InputSize size_;
};

Result<SourcePtr> open_input(const std::string& path) {
  return path == kStandardInput ? open_standard_input() : open_stream_source(path);
}

/// Gives all but the key.
Result<Raw> copy(Result<SourcePtr> opened, lake::Upload& upload, const records::Seal* seal = nullptr) {
  LimitedSource source{GL_TRY(std::move(opened))};
  Sha256 hash;
  if (seal != nullptr) {
    Fingerprint stored;
    GL_TRY(seal->close_stream(
        source, [&](std::string_view bytes) { hash.add(bytes); },
        [&](std::string_view bytes) {
          stored.add(bytes);
          upload.write(bytes);
        }));
    return Raw{.sha256 = hash.hex(), .sealed_fingerprint = stored.hex()};
  }
  for (Buffer<char> bytes; GL_TRY(source.read_onto(bytes, 1 << 18)) > 0; bytes.clear()) {
    hash.add(view(bytes));
    upload.write(view(bytes));
  }
  return Raw{.sha256 = hash.hex()};
}

/// An input that is past the limit as it lies is not worth its room in the lake.
Result<> check_size(const std::string& input, std::span<const std::string> files) {
  InputSize size;
  for (const std::string& file : files) GL_TRY(size.add_file(formatted("{}/{}", input, file)));
  return size.add_file(input);
}

/// Keeps the input's own extension, if it is a plain one.
std::string extension_of(const std::string& path) {
  const std::string extension = ascii_lower(std::filesystem::path{path}.extension().string());
  const bool plain = extension.size() <= 8 && extension != records::kSealedExtension &&
                     extension.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789", 1) == std::string::npos;
  return plain ? extension : "";
}

}  // namespace

std::string listing_line(std::string_view sha256, std::string_view name) { return formatted("{}  {}\n", sha256, name); }

Opener open_raw(lake::Store& store, const std::string& key, const records::Seal* seal) {
  return [&store, key, seal]() -> Result<SourcePtr> {
    if (!GL_TRY(store.exists(key))) return fail(Blame::data, "the archived input {} is missing", store.locate(key));
    SourcePtr stored = std::make_unique<StoredSource>(store, key);
    if (!key.ends_with(records::kSealedExtension)) return stored;
    if (seal == nullptr) return fail(Blame::usage, "{} is sealed, and no key was given", store.locate(key));
    return seal->open_stream(std::move(stored));
  };
}

Archiving::Archiving(const lake::FeedLog& log, const lake::Run& run, std::string input, std::vector<std::string> files,
                     Raw last, const records::Seal* seal, Opener open) {
  const auto stage = [&log, &run, seal, input = std::move(input), open = std::move(open), files,
                      last](std::deque<lake::Upload>& uploads) -> Result<Raw> {
    if (!open) GL_TRY(check_size(input, files));
    Raw raw;
    if (files.empty()) {
      raw = GL_TRY(copy(open ? open() : open_input(input), uploads.emplace_back(log), seal));
    } else {
      Sha256 listing;
      for (const std::string& file : files) {
        listing.add(listing_line(GL_TRY(copy(open_input(input + '/' + file), uploads.emplace_back(log))).sha256, file));
      }
      raw.sha256 = listing.hex();
    }
    if (raw.sha256 == last.sha256 && raw.sealed_fingerprint.empty() == last.sealed_fingerprint.empty() &&
        GL_TRY(log.store().exists(files.empty() ? last.key : last.key + files.back())))
      return last;
    // No two sealings give the same bytes, so one must not replace another of the same input and second.
    for (Instant arrived = run.started;; arrived.micros += kMicrosPerSecond) {
      raw.key = lake::raw_key(run.feed_id, arrived, raw.sha256, files.empty() ? extension_of(input) : "");
      if (!files.empty()) raw.key += '/';
      if (seal != nullptr) raw.key += records::kSealedExtension;
      if (seal == nullptr || !GL_TRY(log.store().exists(raw.key))) return raw;
    }
  };
  finished_ =
      std::async(std::launch::async, [this, stage, files = std::move(files), last = std::move(last)]() -> Result<> {
        std::deque<lake::Upload> uploads;
        const Result<Raw> raw = stage(uploads);
        naming_.set_value(raw.value_or(Raw{}));
        if (GL_TRY(raw).key == last.key) return {};
        for (std::size_t at = 0; at < uploads.size(); ++at)
          GL_TRY(uploads[at].place(files.empty() ? raw->key : raw->key + files[at]));
        return {};
      });
}

Result<Raw> Archiving::name() {
  if (named_.get().key.empty()) GL_TRY(finish());
  return named_.get();
}

Result<> Archiving::finish() { return finished_.get(); }

}  // namespace gateline::pipeline
