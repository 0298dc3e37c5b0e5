#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "lake/store.h"

namespace gateline::lake {

/// The version that an object must have for a request to take effect, if any.
using Condition = std::optional<std::string>;
/// The version of an object that is not there.
inline constexpr const char* kAbsent = "";

/// A larger object goes up in parts.
inline constexpr std::size_t kPartBytes = 8 << 20;

/// The bytes to be uploaded. Any thread may read any of them.
struct Content {
  std::uint64_t size = 0;
  std::function<Result<>(std::uint64_t offset, std::span<char> into)> read;
};

/// The requests that S3 and GCS have in common, with their SDKs' retries. Names are whole, from the bucket's root.
/// What no retry can cure, such as a denial or a bucket that does not exist, is blamed on usage.
/// Any thread may call any method.
class Bucket {
 public:
  struct Range {
    std::uint64_t offset = 0;
    std::size_t size = 0;
    std::string version;
  };

  struct Listing {
    std::vector<Listed> objects;
    /// Each ends in a slash.
    std::vector<std::string> folders;
  };

  enum class Depth : std::uint8_t { one, any };

  /// `url` is s3://BUCKET/ or gs://BUCKET/.
  explicit Bucket(std::string url) : url_(std::move(url)) {}
  virtual ~Bucket() = default;

  [[nodiscard]] std::string locate(std::string_view name) const { return url_ + std::string{name}; }

  virtual Result<std::optional<Listed>> head(const std::string& name) = 0;
  /// All of an object, or a range that lies within it. Nothing if it is not there, or has another version.
  virtual Result<std::optional<std::string>> get(const std::string& name, const std::optional<Range>& range) = 0;
  virtual Result<Listing> list(const std::string& prefix, Depth depth) = 0;

  /// Returns the new version, or nothing if the condition failed, as it does for the retry of an attempt that won.
  virtual Result<std::optional<std::string>> put(const std::string& name, std::string_view bytes,
                                                 const Condition& condition) = 0;
  /// The object appears whole or not at all.
  virtual Result<> put_in_parts(const std::string& name, const Content& content) = 0;
  /// False if `from` is not there.
  virtual Result<bool> copy(const std::string& from, const std::string& to) = 0;
  /// An object that is not there counts as removed.
  virtual Result<> remove(std::span<const std::string> names) = 0;
  /// Does nothing if the object is not there, or has another version.
  virtual Result<> remove_version(const std::string& name, const std::string& version) = 0;

 private:
  std::string url_;
};

/// The first call of each starts its SDK.
std::unique_ptr<Bucket> s3_bucket(const std::string& name);
std::unique_ptr<Bucket> gcs_bucket(const std::string& name);

/// `prefix` is empty or ends in a slash.
std::unique_ptr<Store> bucket_store(std::unique_ptr<Bucket> bucket, std::string prefix);

}  // namespace gateline::lake
