#include "pipeline/records_ingest.h"

#include <filesystem>
#include <future>

#include "base/text.h"
#include "formats/memory_source.h"
#include "lake/layout.h"
#include "pipeline/attempt.h"

namespace gateline::pipeline {
namespace {

namespace fs = std::filesystem;
using records::Fate;

/// Changes when a file does.
auto stamp_of(const std::string& path) {
  std::error_code ignored;
  return std::pair{fs::file_size(path, ignored), fs::last_write_time(path, ignored)};
}

class Ingest : Attempt {
 public:
  Ingest(RecordsFeed& feed, const RecordsRequest& request, records::Index index, Encoding encoding)
      : Attempt(feed.log, request.archived ? feed.log.store().locate(request.archived->raw.key) : request.input,
                request.origin),
        feed_(feed),
        request_(request),
        input_(
            request.archived.value_or(RecordsInput{.arrival = run_.sequence, .expected_rows = request.expected_rows})),
        index_(std::move(index)),
        settings_{setup_.contract,
                  setup_.feed.policy,
                  setup_.seal(),
                  std::move(encoding),
                  request.archived                  ? input_.raw.key
                  : request.origin != nullptr       ? request.origin->url
                  : request.input == kStandardInput ? "standard input"
                                                    : to_utf8(request.input),
                  input_.arrival} {
    settings_.block_bytes = block_bytes(settings_.block_bytes);
    input_.encoding = settings_.encoding.name();
    input_.max_speed_kph = notes_.tier(records::kImplausible) == Tier::p2 ? 0 : setup_.contract.max_speed_kph;
    if (request.pending == nullptr) return;
    settings_.choose = [&request](std::uint64_t digest, std::uint32_t line) {
      const auto entries = request.pending->find(digest, line);
      return entries.empty() ? request.others : entries.front().stays ? Fate::implausible : Fate::valid;
    };
  }

  RecordsIngested run(Progress& progress) && {
    Result<> attempted = attempt(progress);
    if (!attempted) notices_.clear();
    if (request_.is_trial) {
      if (!attempted) summary_.error = attempted.error();
    } else {
      // The input is on record even if nothing came of it, so that it can be replayed.
      if (!attempted && !run_.raw_path.empty()) feed_.history.input = input_;
      conclude(attempted, run_.raw_path.empty() ? log_.state() : feed_.history.state());
    }
    const std::uint64_t added = summary_.status == Status::published ? summary_.tally.valid : 0;
    return {std::move(summary_), std::move(notices_), std::move(not_run_), added,
            log_.store().locate(lake::feed_folder(lake::records_root(shape_.table), run_.feed_id))};
  }

 private:
  Result<> attempt(Progress& progress) {
    lake::Transaction transaction{log_};
    records::Gate gate{settings_, notes_};
    if (!request_.is_trial) GL_TRY(gate.devices().load(log_));
    std::error_code ignored;
    const bool is_held = !request_.bytes.empty();
    const bool is_file = !request_.archived && !request_.open && !is_held && request_.input != kStandardInput &&
                         fs::is_regular_file(request_.input, ignored);
    const auto stamp = stamp_of(request_.input);
    if (is_file) progress.total = stamp.first;
    const Opener reopen = [this, is_held]() -> Result<SourcePtr> {
      if (is_held) return std::make_unique<MemorySource>(request_.bytes);
      return open_file_source(request_.input);
    };
    if (!request_.archived)
      archiving_.emplace(log_, run_, request_.input, std::vector<std::string>{}, feed_.history.input.raw, setup_.seal(),
                         request_.open);

    // A file is judged while it is archived. What can be read only once is judged from the archive.
    if (!is_file && !is_held) GL_TRY(await_archive());
    const Result<> judged = judge(gate, transaction, is_file || is_held ? reopen : nullptr, progress);
    GL_TRY(await_archive());
    step_ = "parse";
    GL_TRY(judged);

    step_ = "publish";
    RecordsHistory history = feed_.history;
    GL_TRY(publish(gate, transaction, history));
    if (is_file && stamp_of(request_.input) != stamp)
      return fail(Blame::outside, "it changed while it was read; run again");
    if (request_.is_trial) return {};
    const Result<> committed = commit(transaction, notices_, not_run_, history.state());
    if (transaction.committed()) feed_.history = std::move(history);
    return committed;
  }

  Result<> await_archive() {
    if (!run_.raw_path.empty()) return {};
    if (archiving_) {
      GL_TRY(archiving_->finish());
      input_.raw = GL_TRY(archiving_->name());
    }
    note_archived(input_.raw);
    return {};
  }

  Result<> judge(records::Gate& gate, lake::Transaction& transaction, const Opener& reopen, Progress& progress) {
    members_ = GL_TRY(reopen ? unpack(reopen, request_.bytes.empty() ? request_.input : "", settings_.encoding)
                             : feed_.members(input_.raw, settings_.encoding));
    GL_TRY(gate.read(members_, progress));
    parsed_ = Instant::now();
    if (is_whole() && input_.expected_rows.value_or(gate.total()) != gate.total()) {
      return fail(Blame::data, "it has {}, and {} says {}; nothing was published", counted(gate.total(), "record"),
                  request_.origin != nullptr ? "its manifest" : "--expect-rows", grouped(*input_.expected_rows));
    }
    GL_TRY(gate.judge(index_, transaction, request_.pending == nullptr));
    judged_ = Instant::now();
    return {};
  }

  [[nodiscard]] bool is_whole() const { return request_.others == Fate::valid; }

  void check_breaker(const records::Gate& gate) {
    const std::uint64_t fresh = gate.total() - gate.count(Fate::duplicate) - gate.count(Fate::known);
    const std::uint64_t bad = fresh - gate.count(Fate::valid) - gate.count(Fate::superseded);
    // A record that was published before is sound, so a few bad ones among those are not all of a batch.
    input_.among_sound |= bad > 0 && bad == fresh && (gate.count(Fate::duplicate) > 0 || request_.follows_sound);
    const bool among_sound = bad == fresh && input_.among_sound;
    if (!is_whole() || !setup_.feed.policy.trips_breaker(bad, fresh) ||
        (among_sound && !setup_.feed.policy.trips_breaker(bad - 1, fresh)))
      return;
    notes_.add(records::kBreaker, [&] {
      return Sample{.file = settings_.name,
                    .note = formatted("{} of {} failed.", grouped(bad), counted(fresh, "new record"))};
    });
  }

  Result<> publish(records::Gate& gate, lake::Transaction& transaction, RecordsHistory& history) {
    check_breaker(gate);
    RecordsLedger ledger{feed_, transaction, run_, notes_, settings_.encoding};
    auto entering = std::async(std::launch::async, [&] { return ledger.write(gate, members_, request_.pending); });
    const Result<std::uint64_t> valid = gate.write_valid(transaction, run_);
    GL_TRY(entering.get());
    Tally& tally = summary_.tally = ledger.tally();
    tally.total = gate.total();
    tally.valid = GL_TRY(valid);
    tally.duplicate = gate.count(Fate::duplicate) + gate.count(Fate::known);
    if (!tally.balances() || !std::ranges::all_of(gate.sums(), &records::Sums::balances)) {
      return fail(Blame::outside, "the records or amounts that were written do not add up to those that were read");
    }

    const bool blocked = is_whole() && notes_.blocks();
    const bool publishes = !blocked || setup_.feed.publish_blocked || input_.published_blocked;
    std::vector<records::Sums> withdrawn(shape_.fields());
    std::vector<records::Origin> origins;
    if (publishes) {
      origins = GL_TRY(records::withdraw(log_, transaction, shape_, gate.take_replaced(), withdrawn));
      GL_TRY(ledger.write_withdrawn(origins));
      history.index = GL_TRY(index_.close(transaction));
      GL_TRY(gate.devices().save(log_, transaction));
      if (!history.shape && tally.valid > 0) GL_TRY(feed_.declare_columns(transaction));
      if (history.shape || tally.valid > 0) history.shape = shape_;
    }
    GL_TRY(ledger.close());
    if (!publishes) {
      for (const std::string& prefix :
           {std::string{lake::kValid}, std::string{lake::kResolutions}, lake::index_folder(run_.feed_id)})
        transaction.discard(prefix);
    }
    summary_.published_blocked = blocked && publishes;
    input_.published_blocked |= summary_.published_blocked;
    history.input = input_;

    const bool adds = tally.valid + ledger.entered() > 0;
    summary_.status = !publishes ? Status::blocked : adds ? Status::published : Status::unchanged;
    summarise(gate, withdrawn, origins.size(), ledger.entered());
    return {};
  }

  void summarise(const records::Gate& gate, std::span<const records::Sums> withdrawn, std::uint64_t superseded,
                 std::uint64_t entered) {
    notices_ = notes_.take();
    if (setup_.contract.has_foreign_keys) not_run_.push_back({&records::kForeignKey, "Each record is judged alone"});
    summary_.tables = {{shape_.table, summary_.tally}};
    summary_.counts = {{"superseded", superseded}};
    const bool is_replay = request_.pending != nullptr;
    if (request_.archived)
      summary_.counts.emplace_back("replayed", summary_.status == Status::blocked ? 0 : summary_.tally.valid);
    note_steps(notices_, parsed_, judged_, is_replay ? "replay" : "publish");
    // The ledger entries that no publish step accounts for.
    for (const auto& [step, count] : {std::pair{"supersede", superseded}, {"set_aside", is_replay ? entered : 0}}) {
      if (count == 0) continue;
      outcomes_.push_back({.step = step,
                           .table = shape_.table,
                           .status = "entered",
                           .total = count,
                           .tally = Tally{.total = count, .quarantined = count},
                           .started = judged_,
                           .ended = Instant::now()});
    }

    for (int slot = 0; slot < shape_.fields(); ++slot) {
      if (shape_.columns[slot].type != lake::Type::decimal) continue;
      const records::Sums& sums = gate.sums()[slot];
      summary_.sums.push_back({shape_.columns[slot].name, shape_.columns[slot].scale, sums.total, sums.valid,
                               sums.quarantined, sums.duplicate, withdrawn[slot].quarantined, sums.unread});
    }
  }

  RecordsFeed& feed_;
  const RecordsSetup& setup_ = feed_.setup;
  const records::Shape& shape_ = setup_.contract.shape;
  const RecordsRequest& request_;
  RecordsInput input_;
  records::Index index_;
  records::Settings settings_;
  records::Notes notes_{setup_.feed.policy};
  std::optional<Archiving> archiving_;
  std::vector<Member> members_;
  Instant parsed_, judged_;
  std::vector<Notice> notices_;
  std::vector<NotRun> not_run_;
};

}  // namespace

Result<RecordsIngested> ingest_records(RecordsFeed& feed, const RecordsRequest& request, Progress& progress) {
  Encoding encoding = feed.setup.feed.encoding;
  // An input that could be read keeps the encoding that it came with, unless one is named now.
  if (encoding.name().empty() && (request.pending != nullptr || request.is_trial)) {
    encoding = GL_TRY(Encoding::named(request.archived->encoding));
  }
  if (request.is_trial) return Ingest{feed, request, {feed.log, feed.setup.contract.shape}, encoding}.run(progress);
  GL_TRY(feed.check_shape());
  records::Index index = GL_TRY(feed.index());
  return Ingest{feed, request, std::move(index), encoding}.run(progress);
}

}  // namespace gateline::pipeline
