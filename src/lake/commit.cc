#include "lake/commit.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <future>
#include <random>
#include <set>
#include <tuple>

#include "base/format.h"
#include "base/hash.h"
#include "lake/entry_file.h"
#include "lake/layout.h"
#include "lake/side_by_side.h"

namespace gateline::lake {
namespace {

constexpr std::array kTurns = {Turn::first, Turn::middle, Turn::last};

/// In a bucket, a larger file starts on its way when it is closed, while the run works on the next.
constexpr std::uint64_t kSentEarlyBytes = 2 << 20;

/// How the names of all that this process stages begin.
std::string own_staging(std::string_view feed_id) {
  static const std::uint64_t process = (std::uint64_t{std::random_device{}()} << 32U) + std::random_device{}();
  return formatted("{}{:016x}-", staging_folder(feed_id), process);
}

/// Never used twice, so finishing an old entry again cannot pick up a later run's file.
std::string fresh_staging_key(std::string_view feed_id) {
  static std::atomic<std::uint64_t> count = 0;
  return formatted("{}{}.tmp", own_staging(feed_id), ++count);
}

/// A failure is of no consequence: nothing reads staged files, and the next run tries again.
void clear_staged(Store& store, std::span<const std::string> keys) {
  if (!keys.empty()) std::ignore = store.remove(keys);
}

std::vector<std::string> list_staged(Store& store, std::string_view feed_id) {
  return store.list(staging_folder(feed_id)).value_or(std::vector<std::string>{});
}

}  // namespace

/// Measures a file on its way to staging.
class StagedFile final : public Sink {
 public:
  StagedFile(Store& store, CommittedFile record) : store_(store), record_(std::move(record)) {
    if (auto sink = store.create(record_.staged)) {
      sink_ = *std::move(sink);
    } else {
      outcome_ = std::unexpected(std::move(sink).error());
    }
  }

  void write(std::string_view bytes) override {
    if (!sink_) return;
    record_.size += bytes.size();
    fingerprint_.add(bytes);
    sink_->write(bytes);
  }

  Result<> close() override {
    if (sink_) {
      outcome_ = sink_->close();
      sink_.reset();
      record_.fingerprint = fingerprint_.hex();
      if (outcome_ && !store_.is_local() && record_.size > kSentEarlyBytes)
        sent_ = std::async(std::launch::async, [this] { return store_.make_durable({&record_.staged, 1}); });
    }
    return outcome_;
  }

  void discard() {
    sink_.reset();
    std::ignore = await_sending();
    discarded_ = true;
  }

  Result<> await_sending() {
    if (sent_.valid()) outcome_ = sent_.get();
    return outcome_;
  }

  [[nodiscard]] Result<> check_whole() const {
    if (sink_) return fail(Blame::outside, "cannot commit {}: it was not written to its end", record_.key);
    return outcome_;
  }

  [[nodiscard]] bool is_on_its_way() const { return sent_.valid(); }
  [[nodiscard]] bool discarded() const { return discarded_; }
  [[nodiscard]] const CommittedFile& record() const { return record_; }

 private:
  Store& store_;
  CommittedFile record_;
  std::unique_ptr<Sink> sink_;
  Fingerprint fingerprint_;
  Result<> outcome_;
  bool discarded_ = false;
  std::future<Result<>> sent_;
};

FeedLog::FeedLog(Store& store, std::string_view feed_id, std::unique_ptr<Lock> lock)
    : store_(&store), feed_id_(feed_id), lock_(std::move(lock)) {}

Result<FeedLog> FeedLog::open(Store& store, std::string_view feed_id) {
  GL_TRY(check_feed_id(feed_id));
  FeedLog log{store, feed_id, GL_TRY(store.lock(commits_folder(feed_id)))};
  GL_TRY(log.recover());
  // In a bucket, the run that staged them may only have stalled, and could still commit them.
  if (store.is_local()) clear_staged(store, list_staged(store, feed_id));
  return log;
}

Result<> FeedLog::recover() {
  const auto [last, is_hinted] = GL_TRY(find_end(*store_, feed_id_));
  if (last == 0) return {};
  last_ = GL_TRY(entry(last));
  if (is_hinted) return {};
  // Only the last can be unfinished, and replaying an earlier one could remove what a later one wrote.
  // Its writer may have died before it was synced.
  GL_TRY(store_->make_durable(std::array{entry_key(feed_id_, last)}));
  return finish();
}

std::string FeedLog::mark(std::string_view name) const {
  const auto found = last_.marks.find(name);
  return found == last_.marks.end() ? "" : found->second;
}

Result<Entry> FeedLog::entry(std::uint64_t sequence) const { return peek_entry(*store_, feed_id_, sequence); }

Result<std::vector<Entry>> FeedLog::entries() const {
  std::vector<Entry> all(last_.sequence);
  GL_TRY(side_by_side(all.size(), store_->is_local() ? 1 : kMostAtOnce, [&](std::size_t at) -> Result<> {
    all[at] = GL_TRY(entry(at + 1));
    return {};
  }));
  return all;
}

Result<bool> FeedLog::append(const Entry& entry) {
  const std::string key = entry_key(feed_id_, entry.sequence);
  const std::string text = spell_entry(entry);
  unsettled_ = true;
  Result<bool> created = store_->create_if_absent(key, text);
  if (created.value_or(false)) return true;

  // A refusal, too, may answer the retry of an attempt that won.
  const auto found = store_->read(key);
  if (!found) return std::unexpected(created ? found.error() : created.error());
  const std::optional<std::string>& stored = *found;
  if (!stored) {
    // Should it land after all, it takes the number from the next attempt, which then fails safely.
    unsettled_ = false;
    return created;
  }
  if (*stored != text) return false;
  GL_TRY(store_->make_durable(std::array{key}));
  return true;
}

Result<> FeedLog::finish() {
  const auto publish = [&]() -> Result<> {
    if (!last_.removed.empty()) GL_TRY(store_->remove_under(*lock_, last_.removed));
    for (const Turn turn : kTurns) {
      std::vector<Move> moves;
      for (const CommittedFile& file : last_.files) {
        if (file.turn == turn) moves.push_back({file.staged, file.key});
      }
      if (!moves.empty()) GL_TRY(store_->move(moves));
    }
    return {};
  };
  if (const Result<> published = publish(); !published) {
    GL_TRY(lock_->confirm());
    return fail(published.error().blame, "commit {} of {} is made but not finished, which the next run tries again: {}",
                last_.sequence, feed_id_, published.error().message);
  }
  unsettled_ = false;
  // Without the hint, the next run only repeats the steps above.
  std::ignore = write_hint(*store_, feed_id_, last_.sequence);
  return {};
}

Transaction::Transaction(FeedLog& log) : log_(log) {}

Transaction::~Transaction() {
  if (phase_ == Phase::open) discard("");
}

Sink& Transaction::stage(std::string key, Turn turn) {
  auto file = std::make_unique<StagedFile>(
      log_.store(), CommittedFile{.key = std::move(key), .staged = fresh_staging_key(log_.feed_id()), .turn = turn});
  const std::scoped_lock lock{mutex_};
  GL_ASSERT(phase_ == Phase::open);
  return *files_.emplace_back(std::move(file));
}

void Transaction::remove(std::string key) {
  const std::scoped_lock lock{mutex_};
  GL_ASSERT(phase_ == Phase::open);
  removed_.push_back(std::move(key));
}

void Transaction::discard(std::string_view prefix) {
  const std::scoped_lock lock{mutex_};
  GL_ASSERT(phase_ == Phase::open);
  std::erase_if(removed_, [&](const std::string& key) { return key.starts_with(prefix); });
  std::vector<std::string> staged;
  for (const auto& file : files_) {
    if (file->discarded() || !file->record().key.starts_with(prefix)) continue;
    file->discard();
    staged.push_back(file->record().staged);
  }
  clear_staged(log_.store(), staged);
}

void Transaction::set_mark(const std::string& name, std::string_view json) {
  const std::scoped_lock lock{mutex_};
  marks_[name] = compact_json(json);
}

Result<> Transaction::commit(std::string_view run_id, std::string_view status, std::string_view state) {
  GL_ASSERT(phase_ == Phase::open);
  if (log_.unsettled_) {
    return fail(Blame::outside, "cannot commit to {}: an earlier commit may be unfinished; run again", log_.feed_id());
  }
  Entry entry{.sequence = log_.next_sequence(),
              .run_id = std::string{run_id},
              .status = std::string{status},
              .committed_at = Instant::now(),
              .state = compact_json(state),
              .marks = marks_};
  entry.marks.insert(log_.last_.marks.begin(), log_.last_.marks.end());
  std::erase_if(entry.marks, [](const auto& mark) { return mark.second.empty(); });
  std::vector<std::string> staged;
  std::set<std::string> removed(removed_.begin(), removed_.end());
  for (const auto& file : files_) {
    if (file->discarded()) continue;
    GL_TRY(file->check_whole());
    entry.files.push_back(file->record());
    if (!file->is_on_its_way()) staged.push_back(file->record().staged);
    // The move replaces it, whereas a removal that recovery repeats would take the new file.
    removed.erase(file->record().key);
  }
  entry.removed.assign(removed.begin(), removed.end());
  std::ranges::sort(entry.files, {}, &CommittedFile::key);
  GL_ASSERT(std::ranges::adjacent_find(entry.files, {}, &CommittedFile::key) == entry.files.end());

  // What others have in a bucket's staging now is meant for this entry's number or an earlier one, so once the
  // number is taken, no stalled run can commit it.
  Store& store = log_.store();
  auto leftovers = store.is_local() ? std::vector<std::string>{} : list_staged(store, log_.feed_id());
  std::erase_if(leftovers, [own = own_staging(log_.feed_id())](const auto& key) { return key.starts_with(own); });
  if (!staged.empty()) GL_TRY(store.make_durable(staged));
  for (const auto& file : files_) {
    if (!file->discarded()) GL_TRY(file->await_sending());
  }
  GL_TRY(log_.lock_->confirm());
  phase_ = Phase::in_doubt;
  if (!GL_TRY(log_.append(entry))) {
    phase_ = Phase::open;
    return fail(Blame::outside, "another run made commit {} of {} first; run again", entry.sequence, log_.feed_id());
  }
  phase_ = Phase::committed;
  log_.last_ = std::move(entry);
  clear_staged(store, leftovers);
  return log_.finish();
}

Upload::Upload(const FeedLog& log)
    : store_(log.store()), staged_(fresh_staging_key(log.feed_id())), sink_(store_.create(staged_)) {}

Upload::~Upload() {
  if (placed_ || !sink_) return;
  sink_->reset();
  clear_staged(store_, {&staged_, 1});
}

void Upload::write(std::string_view bytes) {
  if (sink_) (*sink_)->write(bytes);
}

Result<> Upload::place(std::string_view key) {
  if (!sink_) return std::unexpected(sink_.error());
  GL_TRY((*sink_)->close());
  GL_TRY(store_.place({staged_, std::string{key}}));
  placed_ = true;
  return {};
}

}  // namespace gateline::lake
