#include <algorithm>
#include <atomic>
#include <semaphore>

#include "base/buffer.h"
#include "lake/bucket/bucket.h"
#include "lake/bucket/lease.h"
#include "lake/bucket/outbox.h"
#include "lake/bucket/read_ahead.h"
#include "lake/side_by_side.h"
#include "lake/store_key.h"

namespace gateline::lake {
namespace {

constexpr std::string_view kProbeKey = "_commits/PROBE";
constexpr std::string_view kLockName = "LOCK";
/// Few files over this size go up at a time, which bounds the memory that holds them.
constexpr std::size_t kSmallBytes = 2 << 20;
constexpr int kLargeAtOnce = 2;

class BucketStore final : public Store {
 public:
  BucketStore(std::unique_ptr<Bucket> bucket, std::string prefix)
      : bucket_(std::move(bucket)), prefix_(std::move(prefix)), reads_(*bucket_) {}

  [[nodiscard]] std::string locate(std::string_view key) const override { return bucket_->locate(prefix_).append(key); }
  [[nodiscard]] bool is_local() const override { return false; }

  Result<std::optional<std::string>> read(std::string_view key) override {
    return bucket_->get(GL_TRY(name_of(key)), std::nullopt);
  }

  Result<std::size_t> read_at(std::string_view key, std::uint64_t offset, std::span<char> into) override {
    return reads_.read_at(GL_TRY(name_of(key)), offset, into);
  }

  Result<std::optional<std::uint64_t>> size(std::string_view key) override {
    if (key.empty() || key.ends_with('/')) return std::nullopt;
    return GL_TRY(reads_.look_up(GL_TRY(name_of(key)))).transform([](const Listed& found) { return found.size; });
  }

  Result<std::vector<std::string>> list(std::string_view prefix) override {
    std::vector<std::string> keys;
    for (Listed& file : GL_TRY(list_versions(prefix))) keys.push_back(std::move(file.key));
    return keys;
  }

  Result<std::vector<Listed>> list_versions(std::string_view prefix) override {
    std::vector<Listed> files = GL_TRY(bucket_->list(GL_TRY(name_of(prefix)), Bucket::Depth::any)).objects;
    // Consoles and Hadoop mark a folder with an empty object.
    std::erase_if(files, [](const Listed& file) { return file.key.ends_with('/'); });
    for (Listed& file : files) file.key.erase(0, prefix_.size());
    std::ranges::sort(files, {}, &Listed::key);
    return files;
  }

  Result<std::vector<std::string>> list_folders(std::string_view folder) override {
    const std::string above = GL_TRY(name_of(folder));
    std::vector<std::string> names = GL_TRY(bucket_->list(above, Bucket::Depth::one)).folders;
    for (std::string& name : names) name = name.substr(above.size(), name.size() - above.size() - 1);
    std::ranges::sort(names);
    return names;
  }

  Result<std::unique_ptr<Sink>> create(std::string_view key) override {
    return outbox_.create(GL_TRY(name_to_change(key)));
  }

  Result<> make_durable(std::span<const std::string> keys) override {
    return side_by_side(keys.size(), kMostAtOnce, [&](std::size_t at) -> Result<> {
      const std::string name = GL_TRY(name_to_change(keys[at]));
      const std::optional<Content> content = outbox_.take(name);
      return content ? upload(name, *content) : Result<>{};
    });
  }

  Result<bool> create_if_absent(std::string_view key, std::string_view bytes) override {
    GL_TRY(check_conditions());
    return GL_TRY(bucket_->put(GL_TRY(name_to_change(key)), bytes, kAbsent)).has_value();
  }

  Result<> replace(std::string_view key, std::string_view bytes) override {
    GL_TRY(bucket_->put(GL_TRY(name_to_change(key)), bytes, std::nullopt));
    return {};
  }

  /// The sources are gone before this returns, and so before any later commit. That is what keeps a run that stalled
  /// here from overwriting newer data: it has nothing left to copy.
  Result<> move(std::span<const Move> moves) override {
    std::vector<std::string> sources(moves.size());
    GL_TRY(side_by_side(moves.size(), kMostAtOnce, [&](std::size_t at) -> Result<> {
      const auto& [from, to] = moves[at];
      sources[at] = GL_TRY(name_to_change(from));
      if (GL_TRY(bucket_->copy(sources[at], GL_TRY(name_to_change(to)))) || GL_TRY(exists(to))) return {};
      return fail(Blame::data, "{} is missing, and so is its staged copy {}", locate(to), locate(from));
    }));
    return bucket_->remove(sources);
  }

  Result<> place(const Move& one) override {
    const std::optional<Content> content = outbox_.take(GL_TRY(name_of(one.from)));
    if (!content) return move({&one, 1});
    return upload(GL_TRY(name_to_change(one.to)), *content);
  }

  Result<> remove(std::span<const std::string> keys) override {
    std::vector<std::string> names;
    for (const std::string& key : keys) {
      std::string name = GL_TRY(name_to_change(key));
      if (!outbox_.drop(name)) names.push_back(std::move(name));
    }
    return bucket_->remove(names);
  }

  /// It removes only versions that were there while the lock was still held.
  Result<> remove_under(Lock& lock, std::span<const std::string> keys) override {
    std::vector<std::optional<Listed>> found(keys.size());
    GL_TRY(side_by_side(keys.size(), kMostAtOnce, [&](std::size_t at) -> Result<> {
      found[at] = GL_TRY(bucket_->head(GL_TRY(name_to_change(keys[at]))));
      return {};
    }));
    GL_TRY(lock.confirm());
    return side_by_side(keys.size(), kMostAtOnce, [&](std::size_t at) {
      return found[at] ? bucket_->remove_version(found[at]->key, found[at]->version) : Result<>{};
    });
  }

  Result<std::unique_ptr<Lock>> lock(std::string_view folder) override {
    return take_lease(*bucket_, GL_TRY(name_of(folder)).append(kLockName));
  }

 private:
  [[nodiscard]] Result<std::string> name_of(std::string_view key) const {
    GL_TRY(check_key(*this, key));
    return prefix_ + std::string{key};
  }

  Result<std::string> name_to_change(std::string_view key) {
    std::string name = GL_TRY(name_of(key));
    reads_.forget(name);
    return name;
  }

  Result<> upload(const std::string& name, const Content& content) {
    if (content.size <= kSmallBytes) return send(name, content);
    large_uploads_.acquire();
    Result<> sent = send(name, content);
    large_uploads_.release();
    return sent;
  }

  Result<> send(const std::string& name, const Content& content) {
    if (content.size > kPartBytes) return bucket_->put_in_parts(name, content);
    Buffer<char> bytes(content.size);
    GL_TRY(content.read(0, bytes));
    GL_TRY(bucket_->put(name, view(bytes), std::nullopt));
    return {};
  }

  /// Some stores that speak S3 accept a condition and ignore it. There, two runs could both make the same commit.
  Result<> check_conditions() {
    if (keeps_conditions_) return {};
    const auto accepts = [&](const char* version) -> Result<bool> {
      return GL_TRY(bucket_->put(prefix_ + std::string{kProbeKey}, "Tests conditional writes.\n", version)).has_value();
    };
    const bool was_absent = GL_TRY(accepts(kAbsent));
    if ((was_absent && GL_TRY(accepts(kAbsent))) || GL_TRY(accepts("1"))) {
      return fail(Blame::usage,
                  "cannot keep a lake at {}: the store ignores conditional writes, so commits could be lost",
                  locate(""));
    }
    keeps_conditions_ = true;
    return {};
  }

  std::unique_ptr<Bucket> bucket_;
  std::string prefix_;
  ReadAhead reads_;
  Outbox outbox_;
  std::counting_semaphore<kLargeAtOnce> large_uploads_{kLargeAtOnce};
  std::atomic<bool> keeps_conditions_ = false;
};

}  // namespace

std::unique_ptr<Store> bucket_store(std::unique_ptr<Bucket> bucket, std::string prefix) {
  return std::make_unique<BucketStore>(std::move(bucket), std::move(prefix));
}

}  // namespace gateline::lake
