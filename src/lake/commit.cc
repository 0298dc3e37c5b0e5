#include "lake/commit.h"

#include <simdjson.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <charconv>
#include <future>
#include <nlohmann/json.hpp>
#include <random>
#include <set>
#include <tuple>

#include "base/format.h"
#include "base/hash.h"
#include "lake/layout.h"
#include "lake/side_by_side.h"

namespace gateline::lake {
namespace {

using Json = nlohmann::ordered_json;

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

std::string compact_state(std::string_view state) {
  if (state.empty()) return {};
  const Json json = Json::parse(state, nullptr, false);
  GL_ASSERT(!json.is_discarded());
  return json.is_null() ? "" : json.dump();
}

std::string spell_entry(const Entry& entry) {
  Json files = Json::array();
  for (const CommittedFile& file : entry.files) {
    files.push_back({{"key", file.key},
                     {"staged", file.staged},
                     {"turn", std::to_underlying(file.turn)},
                     {"size", file.size},
                     {"xxh3_128", file.fingerprint}});
  }
  Json marks = Json::object();
  for (const auto& [name, value] : entry.marks) marks[name] = Json::parse(value);
  const Json json = {{"sequence", entry.sequence},
                     {"run_id", entry.run_id},
                     {"status", entry.status},
                     {"committed_at_micros", entry.committed_at.micros},
                     {"files", std::move(files)},
                     {"removed", entry.removed},
                     {"state", entry.state.empty() ? Json{} : Json::parse(entry.state)},
                     {"marks", std::move(marks)}};
  return json.dump(1, ' ', false, Json::error_handler_t::replace) + '\n';
}

/// With simdjson, since `status` reads an entry of every feed, and `audit` all of them.
std::optional<Entry> parse_entry(const std::string& text) {
  using simdjson::dom::element;
  const auto text_of = [](element value) { return std::string{value.get_string().value()}; };
  try {
    simdjson::dom::parser parser;
    const element json = parser.parse(text);
    const element state = json["state"];
    Entry entry{.sequence = json["sequence"].get_uint64(),
                .run_id = text_of(json["run_id"]),
                .status = text_of(json["status"]),
                .committed_at = {json["committed_at_micros"].get_int64()},
                .state = state.is_null() ? "" : simdjson::minify(state)};
    for (const element key : json["removed"].get_array()) entry.removed.push_back(text_of(key));
    for (const element file : json["files"].get_array()) {
      const std::uint64_t turn = file["turn"].get_uint64();
      if (turn >= kTurns.size()) return std::nullopt;
      entry.files.push_back({text_of(file["key"]), text_of(file["staged"]), kTurns[turn], file["size"].get_uint64(),
                             text_of(file["xxh3_128"])});
    }
    if (json["marks"].error() == simdjson::NO_SUCH_FIELD) return entry;
    for (const auto [name, value] : json["marks"].get_object()) entry.marks.emplace(name, simdjson::minify(value));
    return entry;
  } catch (const simdjson::simdjson_error&) {
    return std::nullopt;
  }
}

/// The number in a text that is digits and then `suffix`, or else 0.
std::uint64_t number_before(std::string_view text, std::string_view suffix) {
  std::uint64_t number = 0;
  const char* const end = std::to_address(text.end());
  const char* const rest = std::from_chars(std::to_address(text.begin()), end, number).ptr;
  return std::string_view{rest, end} == suffix ? number : 0;
}

/// The number of the feed's last entry, or 0. `hint` may be wrong in any way.
Result<std::uint64_t> find_last(Store& store, std::string_view feed_id, std::uint64_t hint) {
  if (hint != 0 && GL_TRY(store.exists(entry_key(feed_id, hint)))) {
    while (GL_TRY(store.exists(entry_key(feed_id, hint + 1)))) ++hint;
    return hint;
  }
  const std::string folder = commits_folder(feed_id);
  std::uint64_t last = 0;
  for (const std::string_view key : GL_TRY(store.list(folder))) {
    last = std::max(last, number_before(key.substr(folder.size()), ".json"));
  }
  return last;
}

Result<std::uint64_t> read_hint(Store& store, std::string_view feed_id) {
  return number_before(GL_TRY(store.read(head_key(feed_id))).value_or(""), "\n");
}

Result<Entry> read_entry(Store& store, std::string_view feed_id, std::uint64_t sequence) {
  const std::string key = entry_key(feed_id, sequence);
  const std::optional<std::string> text = GL_TRY(store.read(key));
  if (!text) return fail(Blame::data, "the commit {} is missing", store.locate(key));
  std::optional<Entry> parsed = parse_entry(*text);
  if (!parsed || parsed->sequence != sequence) return fail(Blame::data, "the commit {} is damaged", store.locate(key));
  return *std::move(parsed);
}

}  // namespace

Result<std::optional<Entry>> peek_last_entry(Store& store, std::string_view feed_id) {
  const std::uint64_t last = GL_TRY(find_last(store, feed_id, GL_TRY(read_hint(store, feed_id))));
  if (last == 0) return std::nullopt;
  return GL_TRY(read_entry(store, feed_id, last));
}

Result<Entry> peek_entry(Store& store, std::string_view feed_id, std::uint64_t sequence) {
  return read_entry(store, feed_id, sequence);
}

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
  const std::uint64_t hint = GL_TRY(read_hint(*store_, feed_id_));
  const std::uint64_t last = GL_TRY(find_last(*store_, feed_id_, hint));
  if (last == 0) return {};
  last_ = GL_TRY(entry(last));
  if (hint == last) return {};
  // Only the last can be unfinished, and replaying an earlier one could remove what a later one wrote.
  // Its writer may have died before it was synced.
  GL_TRY(store_->make_durable(std::array{entry_key(feed_id_, last)}));
  return finish();
}

std::string FeedLog::mark(std::string_view name) const {
  const auto found = last_.marks.find(name);
  return found == last_.marks.end() ? "" : found->second;
}

Result<Entry> FeedLog::entry(std::uint64_t sequence) const { return read_entry(*store_, feed_id_, sequence); }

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
  std::ignore = store_->replace(head_key(feed_id_), formatted("{}\n", last_.sequence));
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
  marks_[name] = compact_state(json);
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
              .state = compact_state(state),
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
