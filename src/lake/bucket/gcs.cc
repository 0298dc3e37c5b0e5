#include <google/cloud/credentials.h>
#include <google/cloud/storage/client.h>

#include <algorithm>
#include <cstdlib>
#include <mutex>

#include "base/buffer.h"
#include "base/text.h"
#include "lake/bucket/bucket.h"
#include "lake/side_by_side.h"

namespace gateline::lake {
namespace {

namespace cloud = google::cloud;
namespace gcs = cloud::storage;
using cloud::StatusCode;
using namespace std::chrono_literals;

constexpr int kRetries = 6;

cloud::Options options() {
  auto options = cloud::Options{}
                     .set<gcs::RetryPolicyOption>(gcs::LimitedErrorCountRetryPolicy{kRetries}.clone())
                     .set<gcs::BackoffPolicyOption>(gcs::ExponentialBackoffPolicy{100ms, 5s, 2.0}.clone())
                     .set<gcs::TransferStallTimeoutOption>(60s)
                     .set<gcs::DownloadStallTimeoutOption>(60s);
  // An emulator must not be sent a real token.
  if (std::getenv("CLOUD_STORAGE_EMULATOR_ENDPOINT") != nullptr)
    options.set<cloud::UnifiedCredentialsOption>(cloud::MakeInsecureCredentials());
  return options;
}

Listed listed(const gcs::ObjectMetadata& object) {
  return {
      object.name(), object.size(), std::to_string(object.generation()), {object.updated().time_since_epoch() / 1us}};
}

/// An object that is not there has generation 0.
gcs::IfGenerationMatch matching(const Condition& condition) {
  return condition ? gcs::IfGenerationMatch{std::strtoll(condition->c_str(), nullptr, 10)} : gcs::IfGenerationMatch{};
}

bool is_absent(const cloud::Status& status) { return status.code() == StatusCode::kNotFound; }
bool is_unmet(const cloud::Status& status) { return status.code() == StatusCode::kFailedPrecondition; }

/// Lends each client to one thread at a time. A shared one deals its curl handles and their connections to different
/// threads, though both count references to the same host without a lock.
class Clients {
 public:
  /// It comes back, with its connections, when the pointer goes.
  std::shared_ptr<gcs::Client> borrow() {
    return {take().release(), [this](gcs::Client* client) {
              const std::scoped_lock lock{mutex_};
              idle_.emplace_back(client);
            }};
  }

 private:
  std::unique_ptr<gcs::Client> take() {
    const std::scoped_lock lock{mutex_};
    if (idle_.empty()) return std::make_unique<gcs::Client>(options());
    std::unique_ptr<gcs::Client> client = std::move(idle_.back());
    idle_.pop_back();
    return client;
  }

  std::mutex mutex_;
  std::vector<std::unique_ptr<gcs::Client>> idle_;
};

class GcsBucket final : public Bucket {
 public:
  explicit GcsBucket(const std::string& name) : Bucket("gs://" + name + '/'), name_(name) {}

  Result<std::optional<Listed>> head(const std::string& name) override {
    const auto answer = clients_.borrow()->GetObjectMetadata(name_, name);
    if (answer) return listed(*answer);
    if (is_absent(answer.status())) return std::nullopt;
    return failure("look at", name, answer.status());
  }

  Result<std::optional<std::string>> get(const std::string& name, const std::optional<Range>& range) override {
    const auto client = clients_.borrow();
    // As it is stored: GCS would otherwise unpack an object that is marked as gzip, and ignore the range.
    gcs::ObjectReadStream stream =
        client->ReadObject(name_, name, gcs::AcceptEncodingGzip(),
                           range ? gcs::ReadRange(range->offset, range->offset + range->size) : gcs::ReadRange{},
                           matching(range ? Condition{range->version} : std::nullopt));
    std::string bytes;
    for (std::size_t step = range ? range->size + 1 : 1 << 16; stream.good(); step *= 2) {
      const std::size_t held = bytes.size();
      bytes.resize(held + step);
      bytes.resize(held + stream.read(&bytes[held], static_cast<std::streamsize>(step)).gcount());
    }
    if (stream.status().ok()) return bytes;
    if (is_absent(stream.status()) || is_unmet(stream.status())) return std::nullopt;
    return failure("read", name, stream.status());
  }

  Result<Listing> list(const std::string& prefix, Depth depth) override {
    Listing listing;
    const auto delimiter = depth == Depth::one ? gcs::Delimiter{"/"} : gcs::Delimiter{};
    const auto client = clients_.borrow();
    for (const auto& item : client->ListObjectsAndPrefixes(name_, gcs::Prefix{prefix}, delimiter)) {
      if (!item) return failure("list", prefix, item.status());
      if (const auto* object = std::get_if<gcs::ObjectMetadata>(&*item)) {
        listing.objects.push_back(listed(*object));
      } else {
        listing.folders.push_back(std::get<std::string>(*item));
      }
    }
    return listing;
  }

  Result<std::optional<std::string>> put(const std::string& name, std::string_view bytes,
                                         const Condition& condition) override {
    const auto answer = clients_.borrow()->InsertObject(name_, name, bytes, matching(condition));
    if (answer) return listed(*answer).version;
    if (condition && is_unmet(answer.status())) return std::nullopt;
    return failure("write", name, answer.status());
  }

  Result<> put_in_parts(const std::string& name, const Content& content) override {
    const auto client = clients_.borrow();
    // By default, a stream that is dropped publishes what it has.
    gcs::ObjectWriteStream stream = client->WriteObject(name_, name, gcs::AutoFinalizeDisabled());
    Buffer<char> bytes;
    for (std::uint64_t at = 0; at < content.size && stream.good(); at += bytes.size()) {
      bytes.resize(std::min<std::uint64_t>(kPartBytes, content.size - at));
      GL_TRY(content.read(at, bytes));
      stream.write(bytes.data(), static_cast<std::streamsize>(bytes.size()));
    }
    if (!stream.good()) return failure("write", name, stream.last_status());
    stream.Close();
    if (!stream.metadata()) return failure("write", name, stream.metadata().status());
    return {};
  }

  Result<bool> copy(const std::string& from, const std::string& to) override {
    const auto answer = clients_.borrow()->RewriteObjectBlocking(name_, from, name_, to);
    if (answer || is_absent(answer.status())) return answer.ok();
    return failure("write", to, answer.status());
  }

  Result<> remove(std::span<const std::string> names) override {
    return side_by_side(names.size(), kMostAtOnce, [&](std::size_t at) { return remove_if(names[at], std::nullopt); });
  }

  Result<> remove_version(const std::string& name, const std::string& version) override {
    return remove_if(name, version);
  }

 private:
  Result<> remove_if(const std::string& name, const Condition& condition) {
    const cloud::Status status = clients_.borrow()->DeleteObject(name_, name, matching(condition));
    if (status.ok() || is_absent(status) || (condition && is_unmet(status))) return {};
    return failure("remove", name, status);
  }

  [[nodiscard]] std::unexpected<Error> failure(std::string_view action, const std::string& name,
                                               const cloud::Status& status) const {
    const bool denied = status.code() == StatusCode::kPermissionDenied || status.code() == StatusCode::kUnauthenticated;
    return fail(denied || is_absent(status) ? Blame::usage : Blame::outside, "cannot {} {}: {}{}", action, locate(name),
                printable(trim(status.message())),
                denied              ? " (check the Google credentials and the bucket's permissions)"
                : is_absent(status) ? " (check that the bucket exists)"
                                    : "");
  }

  std::string name_;
  Clients clients_;
};

}  // namespace

std::unique_ptr<Bucket> gcs_bucket(const std::string& name) { return std::make_unique<GcsBucket>(name); }

}  // namespace gateline::lake
