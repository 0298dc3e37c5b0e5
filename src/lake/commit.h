#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "base/time.h"
#include "lake/store.h"

/// The commit protocol: stage files and sync them, create the feed's next entry only if it is absent, move the
/// files into place. The entry is the commit; whoever next opens the log finishes what a dead run began.
namespace gateline::lake {

/// When a file moves into place. Each turn is durable before the next begins, at the cost of a round of syncs.
enum class Turn : std::uint8_t { first, middle, last };

struct CommittedFile {
  std::string key;
  /// Where it waited.
  std::string staged;
  Turn turn = Turn::middle;
  std::uint64_t size = 0;
  /// Fingerprint::hex() of its bytes.
  std::string fingerprint;
};

/// Small JSON values by name, such as an extraction cursor. Each passes from entry to entry until a commit sets it.
using Marks = std::map<std::string, std::string, std::less<>>;

struct Entry {
  /// From 1, without gaps.
  std::uint64_t sequence = 0;
  std::string run_id;
  std::string status;
  Instant committed_at;
  /// Each supersedes any earlier file with its key.
  std::vector<CommittedFile> files;
  /// None of these is among `files`.
  std::vector<std::string> removed;
  /// JSON that is the caller's own, less its white space; or empty.
  std::string state;
  Marks marks;
};

/// The feed's last entry, without waiting for its lock. Its files may not be in place yet.
Result<std::optional<Entry>> peek_last_entry(Store& store, std::string_view feed_id);
/// An earlier one. An entry that is missing or damaged is the data's fault.
Result<Entry> peek_entry(Store& store, std::string_view feed_id, std::uint64_t sequence);

/// A feed's commits, and its lock for as long as this lives. It must outlive, and stay in place under, its
/// transactions and uploads.
class FeedLog {
 public:
  /// Waits for the lock, finishes the last commit and clears what dead runs staged. With nothing to finish, it
  /// works in a lake that cannot be written.
  static Result<FeedLog> open(Store& store, std::string_view feed_id);

  [[nodiscard]] Store& store() const { return *store_; }
  [[nodiscard]] const std::string& feed_id() const { return feed_id_; }
  [[nodiscard]] std::uint64_t next_sequence() const { return last_.sequence + 1; }
  /// The last entry's state; empty before the first.
  [[nodiscard]] const std::string& state() const { return last_.state; }
  /// Empty if no commit has set it.
  [[nodiscard]] std::string mark(std::string_view name) const;
  /// An entry that is missing or damaged is the data's fault.
  [[nodiscard]] Result<Entry> entry(std::uint64_t sequence) const;
  /// Oldest first.
  [[nodiscard]] Result<std::vector<Entry>> entries() const;

 private:
  friend class Transaction;
  FeedLog(Store& store, std::string_view feed_id, std::unique_ptr<Lock> lock);

  Result<> recover();
  /// False if another writer's entry has the number.
  Result<bool> append(const Entry& entry);
  Result<> finish();

  Store* store_;
  std::string feed_id_;
  std::unique_ptr<Lock> lock_;
  Entry last_;
  /// Set while there may be an unfinished entry, on which no other may be built.
  bool unsettled_ = false;
};

class StagedFile;

/// Files that are published together or not at all. Dropped uncommitted, it removes what it staged.
class Transaction {
 public:
  explicit Transaction(FeedLog& log);
  Transaction(const Transaction&) = delete;
  Transaction& operator=(const Transaction&) = delete;
  ~Transaction();

  /// A file that will replace whatever is at `key`; the sink lives as long as the transaction. It must be closed or
  /// discarded before the commit, and a key is staged again only once discarded. Any thread may call this.
  Sink& stage(std::string key, Turn turn = Turn::middle);
  /// Has the commit remove a file before it moves any. Any thread may call this.
  void remove(std::string key);
  /// Forgets the staged files and removals whose keys start with `prefix`. No thread may be writing those files
  /// at the time; later writes to them do nothing.
  void discard(std::string_view prefix);
  /// Has the commit set a mark to some JSON, or with an empty text forget it.
  void set_mark(const std::string& name, std::string_view json);

  /// Call it once. `state` is JSON or empty, and replaces the log's: pass log.state() to keep that.
  /// After a failure that may have left an entry unfinished, the log refuses commits until it is opened again.
  Result<> commit(std::string_view run_id, std::string_view status, std::string_view state);
  /// Whether the entry is known to exist. If it is although commit() failed, the next run finishes it.
  [[nodiscard]] bool committed() const { return phase_ == Phase::committed; }

 private:
  enum class Phase : std::uint8_t { open, in_doubt, committed };

  FeedLog& log_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<StagedFile>> files_;
  std::vector<std::string> removed_;
  Marks marks_;
  Phase phase_ = Phase::open;
};

/// A file that is put in place outside any commit, as an input is archived before it is judged. Its key can wait
/// until its content is known. Dropped before place(), it leaves nothing.
class Upload {
 public:
  explicit Upload(const FeedLog& log);
  Upload(const Upload&) = delete;
  Upload& operator=(const Upload&) = delete;
  ~Upload();

  /// A failure shows in place().
  void write(std::string_view bytes);
  /// Ends the file and puts it at `key`, whole and durable.
  Result<> place(std::string_view key);

 private:
  Store& store_;
  std::string staged_;
  Result<std::unique_ptr<Sink>> sink_;
  bool placed_ = false;
};

}  // namespace gateline::lake
