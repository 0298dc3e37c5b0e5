#include <aws/core/Aws.h>
#include <aws/core/auth/AWSCredentialsProvider.h>
#include <aws/core/client/DefaultRetryStrategy.h>
#include <aws/core/utils/stream/PreallocatedStreamBuf.h>
#include <aws/s3/S3Client.h>
#include <aws/s3/model/AbortMultipartUploadRequest.h>
#include <aws/s3/model/CompleteMultipartUploadRequest.h>
#include <aws/s3/model/CopyObjectRequest.h>
#include <aws/s3/model/CreateMultipartUploadRequest.h>
#include <aws/s3/model/DeleteObjectRequest.h>
#include <aws/s3/model/DeleteObjectsRequest.h>
#include <aws/s3/model/GetObjectRequest.h>
#include <aws/s3/model/HeadObjectRequest.h>
#include <aws/s3/model/ListObjectsV2Request.h>
#include <aws/s3/model/PutObjectRequest.h>
#include <aws/s3/model/UploadPartCopyRequest.h>
#include <aws/s3/model/UploadPartRequest.h>

#include <algorithm>
#include <cstdlib>
#include <sstream>

#include "base/buffer.h"
#include "base/text.h"
#include "lake/bucket/bucket.h"
#include "lake/side_by_side.h"

namespace gateline::lake {
namespace {

namespace model = Aws::S3::Model;
using Aws::S3::S3Error;
using Status = Aws::Http::HttpResponseCode;

// S3's own limits.
constexpr std::size_t kMostParts = 10'000;
constexpr std::size_t kMostRemovals = 1000;

constexpr std::size_t kPartsAtOnce = 4;
constexpr int kRetries = 6;

/// Keys in the environment come first in the SDK's chain. Setting up its other links would read every trusted
/// certificate six times, which takes longer than a small run.
bool has_keys() {
  const char* const key = std::getenv("AWS_ACCESS_KEY_ID");
  const char* const secret = std::getenv("AWS_SECRET_ACCESS_KEY");
  return key != nullptr && *key != '\0' && secret != nullptr && *secret != '\0';
}

struct Sdk {
  Sdk() {
    // Requests go through curl, and do not use these.
    if (has_keys()) options.ioOptions.tlsConnectionOptions_create_fn = [] { return nullptr; };
    options.httpOptions.installSigPipeHandler = true;
    Aws::InitAPI(options);
  }
  ~Sdk() { Aws::ShutdownAPI(options); }

  Aws::SDKOptions options;
};

Aws::S3::S3ClientConfiguration configuration() {
  static const Sdk sdk;
  Aws::S3::S3ClientConfiguration config;
  for (const char* variable : {"AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_S3"}) {
    const char* const url = std::getenv(variable);
    if (url == nullptr || *url == '\0') continue;
    config.endpointOverride = url;
    // Other stores seldom have a host name for each bucket.
    config.useVirtualAddressing = false;
  }
  // The other AWS tools obey this, and the C++ SDK does not.
  if (const char* const bundle = std::getenv("AWS_CA_BUNDLE")) config.caFile = bundle;
  config.allowSystemProxy = true;
  config.disableExpectHeader = true;
  config.maxConnections = 4 * kMostAtOnce;
  config.connectTimeoutMs = 10'000;
  config.requestTimeoutMs = 60'000;  // Of silence.
  config.retryStrategy = std::getenv("AWS_MAX_ATTEMPTS") != nullptr
                             ? Aws::Client::InitRetryStrategy("standard")
                             : std::make_shared<Aws::Client::DefaultRetryStrategy>(kRetries, 50);
  return config;
}

Aws::S3::S3Client make_client() {
  const Aws::S3::S3ClientConfiguration config = configuration();
  if (!has_keys()) return {config};
  return {std::make_shared<Aws::Auth::EnvironmentAWSCredentialsProvider>(), nullptr, config};
}

/// Bytes as the body of a request, without a copy.
class Body final : public std::iostream {
 public:
  explicit Body(std::string_view bytes)
      : std::iostream(nullptr),
        buffer_(reinterpret_cast<unsigned char*>(const_cast<char*>(bytes.data())), bytes.size()) {
    rdbuf(&buffer_);
  }

 private:
  Aws::Utils::Stream::PreallocatedStreamBuf buffer_;
};

std::string version_of(std::string etag) {
  std::erase(etag, '"');
  return etag;
}
std::string etag_of(const std::string& version) { return '"' + version + '"'; }
std::string byte_range(std::uint64_t offset, std::uint64_t size) {
  return formatted("bytes={}-{}", offset, offset + size - 1);
}

template <class Object>
Listed listed(const std::string& name, std::uint64_t size, const Object& object) {
  return {name, size, version_of(object.GetETag()), {object.GetLastModified().Millis() * 1000}};
}

template <class Request>
void require(Request& request, const Condition& condition) {
  if (condition) condition->empty() ? request.SetIfNoneMatch("*") : request.SetIfMatch(etag_of(*condition));
}

bool is_absent(const S3Error& error) {
  return error.GetResponseCode() == Status::NOT_FOUND && error.GetExceptionName() != "NoSuchBucket";
}
bool is_unmet(const S3Error& error) {
  return is_absent(error) || error.GetResponseCode() == Status::PRECONDITION_FAILED;
}

class S3Bucket final : public Bucket {
 public:
  explicit S3Bucket(const std::string& name) : Bucket("s3://" + name + '/'), name_(name), client_(make_client()) {}

  Result<std::optional<Listed>> head(const std::string& name) override {
    const auto answer = client_.HeadObject(about<model::HeadObjectRequest>(name));
    if (answer.IsSuccess()) return listed(name, answer.GetResult().GetContentLength(), answer.GetResult());
    if (is_absent(answer.GetError())) return std::nullopt;
    return failure("look at", name, answer.GetError());
  }

  Result<std::optional<std::string>> get(const std::string& name, const std::optional<Range>& range) override {
    auto request = about<model::GetObjectRequest>(name);
    if (range) request.WithRange(byte_range(range->offset, range->size)).WithIfMatch(etag_of(range->version));
    request.SetResponseStreamFactory([] { return Aws::New<std::stringstream>("gateline"); });
    const auto answer = client_.GetObject(request);
    if (answer.IsSuccess()) return std::move(static_cast<std::stringstream&>(answer.GetResult().GetBody())).str();
    if (is_unmet(answer.GetError())) return std::nullopt;
    return failure("read", name, answer.GetError());
  }

  Result<Listing> list(const std::string& prefix, Depth depth) override {
    model::ListObjectsV2Request request;
    request.WithBucket(name_).WithPrefix(prefix);
    if (depth == Depth::one) request.SetDelimiter("/");
    for (Listing listing;;) {
      const auto answer = client_.ListObjectsV2(request);
      if (!answer.IsSuccess()) return failure("list", prefix, answer.GetError());
      const auto& page = answer.GetResult();
      for (const auto& object : page.GetContents())
        listing.objects.push_back(listed(object.GetKey(), object.GetSize(), object));
      for (const auto& folder : page.GetCommonPrefixes()) listing.folders.push_back(folder.GetPrefix());
      if (!page.GetIsTruncated()) return listing;
      request.SetContinuationToken(page.GetNextContinuationToken());
    }
  }

  Result<std::optional<std::string>> put(const std::string& name, std::string_view bytes,
                                         const Condition& condition) override {
    for (int retries = 0;; ++retries) {
      auto request = about<model::PutObjectRequest>(name);
      request.SetBody(std::make_shared<Body>(bytes));
      request.SetContentType("application/octet-stream");
      require(request, condition);
      const auto answer = client_.PutObject(request);
      if (answer.IsSuccess()) return version_of(answer.GetResult().GetETag());
      if (condition && is_unmet(answer.GetError())) return std::nullopt;
      // Two conditional writes met, and neither need have won.
      if (answer.GetError().GetResponseCode() == Status::CONFLICT && retries < kRetries) continue;
      return failure("write", name, answer.GetError());
    }
  }

  Result<> put_in_parts(const std::string& name, const Content& content) override {
    return assemble(name, content.size, std::nullopt, [&](const Part& part) -> Result<model::CompletedPart> {
      Buffer<char> bytes(part.size);
      GL_TRY(content.read(part.offset, bytes));
      auto request = about<model::UploadPartRequest>(name);
      request.WithUploadId(part.upload).WithPartNumber(part.number).WithChecksumAlgorithm(kChecksum);
      request.SetBody(std::make_shared<Body>(view(bytes)));
      const auto answer = client_.UploadPart(request);
      if (!answer.IsSuccess()) return failure("write", name, answer.GetError());
      return completed(answer.GetResult());
    });
  }

  Result<bool> copy(const std::string& from, const std::string& to) override {
    const auto answer = client_.CopyObject(about<model::CopyObjectRequest>(to).WithCopySource(name_ + '/' + from));
    if (answer.IsSuccess()) return true;
    // Stores differ in how they say that a source is missing.
    const std::optional<Listed> source = GL_TRY(head(from));
    if (!source) return false;
    if (answer.GetError().GetExceptionName() != "InvalidRequest") return failure("write", to, answer.GetError());
    GL_TRY(copy_in_parts(*source, to));
    return true;
  }

  Result<> remove(std::span<const std::string> names) override {
    for (std::size_t first = 0; first < names.size(); first += kMostRemovals) {
      model::Delete batch;
      for (const std::string& name : names.subspan(first, std::min(kMostRemovals, names.size() - first)))
        batch.AddObjects(model::ObjectIdentifier{}.WithKey(name));
      const auto answer =
          client_.DeleteObjects(model::DeleteObjectsRequest{}.WithBucket(name_).WithDelete(batch.WithQuiet(true)));
      if (!answer.IsSuccess()) return failure("remove", names[first], answer.GetError());
      for (const auto& error : answer.GetResult().GetErrors()) {
        if (error.GetCode() == "NoSuchKey") continue;
        return fail(error.GetCode() == "AccessDenied" ? Blame::usage : Blame::outside, "cannot remove {}: {}",
                    locate(error.GetKey()), printable(error.GetMessage()));
      }
    }
    return {};
  }

  Result<> remove_version(const std::string& name, const std::string& version) override {
    const auto answer = client_.DeleteObject(about<model::DeleteObjectRequest>(name).WithIfMatch(etag_of(version)));
    if (answer.IsSuccess() || is_unmet(answer.GetError())) return {};
    return failure("remove", name, answer.GetError());
  }

 private:
  /// An upload and its parts must name the same one. The SDK computes this one in hardware.
  static constexpr auto kChecksum = model::ChecksumAlgorithm::CRC32C;

  struct Part {
    std::string upload;
    int number;
    std::uint64_t offset, size;
  };

  template <class Request>
  [[nodiscard]] Request about(const std::string& name) const {
    Request request;
    request.WithBucket(name_).WithKey(name);
    return request;
  }

  template <class Answer>
  static model::CompletedPart completed(const Answer& answer) {
    model::CompletedPart part;
    part.SetETag(answer.GetETag());
    if (!answer.GetChecksumCRC32C().empty()) part.SetChecksumCRC32C(answer.GetChecksumCRC32C());
    return part;
  }

  Result<> assemble(const std::string& name, std::uint64_t size, const Condition& condition,
                    const std::function<Result<model::CompletedPart>(const Part&)>& send) {
    const auto begun = client_.CreateMultipartUpload(about<model::CreateMultipartUploadRequest>(name)
                                                         .WithContentType("application/octet-stream")
                                                         .WithChecksumAlgorithm(kChecksum));
    if (!begun.IsSuccess()) return failure("write", name, begun.GetError());
    const std::string& upload = begun.GetResult().GetUploadId();
    const std::uint64_t step = std::max<std::uint64_t>(kPartBytes, size / kMostParts + 1);
    std::vector<model::CompletedPart> parts((size + step - 1) / step);
    Result<> outcome = side_by_side(parts.size(), kPartsAtOnce, [&](std::size_t at) -> Result<> {
      const int number = static_cast<int>(at + 1);
      parts[at] = GL_TRY(send({upload, number, at * step, std::min(step, size - at * step)})).WithPartNumber(number);
      return {};
    });
    if (outcome) {
      auto request = about<model::CompleteMultipartUploadRequest>(name);
      request.WithUploadId(upload).WithMultipartUpload(model::CompletedMultipartUpload{}.WithParts(parts));
      require(request, condition);
      const auto answer = client_.CompleteMultipartUpload(request);
      if (answer.IsSuccess()) return {};
      outcome = failure("write", name, answer.GetError());
    }
    client_.AbortMultipartUpload(about<model::AbortMultipartUploadRequest>(name).WithUploadId(upload));
    return outcome;
  }

  /// For a source over 5 GB. The last request does not need the source, so it needs a condition not to come late.
  Result<> copy_in_parts(const Listed& source, const std::string& to) {
    const std::string replaced = GL_TRY(head(to)).value_or(Listed{.version = kAbsent}).version;
    return assemble(to, source.size, replaced, [&](const Part& part) -> Result<model::CompletedPart> {
      auto request = about<model::UploadPartCopyRequest>(to);
      request.WithUploadId(part.upload).WithPartNumber(part.number);
      request.WithCopySource(name_ + '/' + source.key).WithCopySourceRange(byte_range(part.offset, part.size));
      const auto answer = client_.UploadPartCopy(request);
      if (!answer.IsSuccess()) return failure("write", to, answer.GetError());
      return completed(answer.GetResult().GetCopyPartResult());
    });
  }

  [[nodiscard]] std::unexpected<Error> failure(std::string_view action, const std::string& name,
                                               const S3Error& error) const {
    const Status status = error.GetResponseCode();
    const bool denied = status == Status::FORBIDDEN || status == Status::UNAUTHORIZED;
    const bool lasting = denied || status == Status::NOT_IMPLEMENTED || status == Status::MOVED_PERMANENTLY ||
                         error.GetExceptionName() == "NoSuchBucket" || error.GetExceptionName() == "InvalidBucketName";
    return fail(lasting ? Blame::usage : Blame::outside, "cannot {} {}: {}{}", action, locate(name),
                printable(trim(error.GetExceptionName() + ' ' + error.GetMessage())),
                denied                                ? " (check the AWS credentials and the bucket's policy)"
                : status == Status::MOVED_PERMANENTLY ? " (set AWS_REGION to the bucket's region)"
                                                      : "");
  }

  std::string name_;
  Aws::S3::S3Client client_;
};

}  // namespace

std::unique_ptr<Bucket> s3_bucket(const std::string& name) { return std::make_unique<S3Bucket>(name); }

}  // namespace gateline::lake
