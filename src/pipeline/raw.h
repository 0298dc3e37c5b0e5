#pragma once

#include <future>
#include <string>
#include <vector>

#include "formats/unpack.h"
#include "lake/run.h"
#include "records/seal.h"

namespace gateline::pipeline {

/// An input in raw/, as it arrived. A folder's key ends in a slash.
struct Raw {
  std::string key, sha256;
  /// For a sealed one, the Fingerprint of the stored bytes, by which it is audited without the key.
  std::string sealed_fingerprint;
};

inline constexpr std::string_view kStandardInput = "-";

/// Reads an archived file as it arrived. The seal is for a sealed one. It and the store must outlive the streams.
Opener open_raw(lake::Store& store, const std::string& key, const records::Seal* seal);

/// The SHA-256 of a folder is that of its `sha256sum` listing, in order of name.
std::string listing_line(std::string_view sha256, std::string_view name);

/// Copies an input into raw/ on a thread of its own, since that mostly waits for the disk.
class Archiving {
 public:
  /// `files` are the names to copy from a folder, or empty for an input that is one file. If the bytes are those of
  /// `last`, that copy serves again. The input is read once, so it may be a pipe. Given `open`, `input` only names it.
  Archiving(const lake::FeedLog& log, const lake::Run& run, std::string input, std::vector<std::string> files, Raw last,
            const records::Seal* seal = nullptr, Opener open = {});

  /// Waits until the content is known.
  Result<Raw> name();
  /// Waits until the copy is durable. Nothing may be committed before.
  Result<> finish();

 private:
  std::promise<Raw> naming_;
  std::shared_future<Raw> named_ = naming_.get_future();
  std::shared_future<Result<>> finished_;
};

}  // namespace gateline::pipeline
