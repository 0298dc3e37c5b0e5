#include "pipeline/raw.h"

#include <deque>
#include <filesystem>

#include "base/format.h"
#include "base/hash.h"
#include "base/text.h"
#include "formats/source.h"
#include "lake/layout.h"

namespace gateline::pipeline {
namespace {

/// Returns the SHA-256.
Result<std::string> copy(const std::string& path, lake::Upload& upload) {
  const SourcePtr source = GL_TRY(open_file_source(path));
  Sha256 hash;
  for (Buffer<char> bytes; GL_TRY(source->read_onto(bytes, 1 << 18)) > 0; bytes.clear()) {
    hash.add(view(bytes));
    upload.write(view(bytes));
  }
  return hash.hex();
}

/// Keeps the input's own extension, if it is a plain one.
std::string extension_of(const std::string& path) {
  const std::string extension = ascii_lower(std::filesystem::path{path}.extension().string());
  const bool plain = extension.size() <= 8 &&
                     extension.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789", 1) == std::string::npos;
  return plain ? extension : "";
}

}  // namespace

std::string listing_line(std::string_view sha256, std::string_view name) { return formatted("{}  {}\n", sha256, name); }

Archiving::Archiving(const lake::FeedLog& log, const lake::Run& run, std::string input, std::vector<std::string> files,
                     Raw last) {
  const auto stage = [&log, &run, input = std::move(input), files,
                      last](std::deque<lake::Upload>& uploads) -> Result<Raw> {
    Raw raw;
    if (files.empty()) {
      raw.sha256 = GL_TRY(copy(input, uploads.emplace_back(log)));
    } else {
      Sha256 listing;
      for (const std::string& file : files) {
        listing.add(listing_line(GL_TRY(copy(input + '/' + file, uploads.emplace_back(log))), file));
      }
      raw.sha256 = listing.hex();
    }
    if (raw.sha256 == last.sha256 && GL_TRY(log.store().exists(files.empty() ? last.key : last.key + files.back())))
      return last;
    raw.key = lake::raw_key(run.feed_id, run.started, raw.sha256, files.empty() ? extension_of(input) : "");
    if (!files.empty()) raw.key += '/';
    return raw;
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
