#include "pipeline/records_feed.h"

#include <cstdlib>
#include <filesystem>
#include <map>
#include <utility>

#include "base/settings_file.h"
#include "base/text.h"
#include "lake/committed_rows.h"
#include "lake/layout.h"
#include "lake/local_copy.h"
#include "records/gate.h"
#include "records/stored.h"

namespace gateline::pipeline {
namespace {

using records::Index;

std::string columns_key(std::string_view feed_id) { return lake::index_folder(feed_id) + "columns"; }

}  // namespace

Result<records::Seal> load_key(const FeedConfig& feed) {
  const char* const variable = std::getenv("GATELINE_KEY");
  const bool is_set = variable != nullptr && *variable != '\0';
  if (!is_set && feed.key_file.empty()) {
    return fail(Blame::usage,
                "this feed holds card data, which is sealed under a key, and there is none. `gateline init` makes "
                "one; keep it safe, and put it in GATELINE_KEY or in a file that the config names as key_file. A "
                "feed without card data can say card_data = false");
  }
  const Result<std::string> digits = is_set ? Result<std::string>{variable} : read_settings_file(feed.key_file);
  Result<records::Seal> seal = digits ? records::Seal::from_hex(*digits) : std::unexpected(digits.error());
  if (!seal) return fail(Blame::usage, "{}: {}", is_set ? "GATELINE_KEY" : "key_file", seal.error().message);
  return seal;
}

Result<RecordsSetup> RecordsSetup::of(FeedConfig feed) {
  RecordsSetup setup;
  setup.contract = GL_TRY(records::load_contract({feed.kind, feed.contract, feed.card_data}));
  if (setup.contract.shape.sealed) setup.key = GL_TRY(load_key(feed));
  if (std::error_code ignored; !records::is_built_in(feed.kind))
    feed.kind = std::filesystem::absolute(feed.kind, ignored);
  setup.feed = std::move(feed);
  return setup;
}

Result<RecordsFeed> RecordsFeed::open(lake::FeedLog& log, const RecordsSetup& setup) {
  RecordsHistory history = GL_TRY(RecordsHistory::of(log, log.state()));
  if (!log.state().empty() && history.key_id.empty() == setup.key.has_value()) {
    return fail(Blame::usage,
                "the feed {} was archived {}, and its contract or card_data now says otherwise; use another feed ID",
                log.feed_id(), setup.key ? "in the clear" : "sealed");
  }
  if (!history.key_id.empty() && history.key_id != setup.key->id()) {
    return fail(Blame::usage,
                "the feed {} is sealed under another key than this one, which would give its cards other tokens; put "
                "the key that it began with in GATELINE_KEY or key_file, or start a new feed ID",
                log.feed_id());
  }
  if (setup.key) history.key_id = setup.key->id();
  history.contract = setup.feed.kind;
  return RecordsFeed{log, setup, std::move(history)};
}

bool RecordsFeed::shape_has_changed() const {
  return history.shape && history.shape->rows_text() != setup.contract.shape.rows_text();
}

Result<> RecordsFeed::check_shape() const {
  if (shape_has_changed()) {
    return fail(
        Blame::usage,
        "the feed {0} was published with other columns or keys than its contract now has; use a new "
        "feed ID and contract name, or publish its archived inputs anew with `gateline replay --feed {0} --rebuild`",
        log.feed_id());
  }
  if (history.shape) return {};
  const records::Shape& shape = setup.contract.shape;
  for (const std::string& folder : GL_TRY(log.store().list_folders(lake::records_root(shape.table)))) {
    const std::string_view other = lake::partition_value(folder, "feed_id").value_or(log.feed_id());
    const std::string columns = GL_TRY(log.store().read(columns_key(other))).value_or("");
    if (other != log.feed_id() && columns.starts_with(shape.table + '\n') && columns != shape.columns_text()) {
      return fail(Blame::usage,
                  "the table {} has other columns, from the feed {}; give this feed's contract its own `name`",
                  shape.table, printable(other));
    }
  }
  return {};
}

Result<> RecordsFeed::declare_columns(lake::Transaction& transaction) const {
  lake::Sink& sink = transaction.stage(columns_key(log.feed_id()));
  sink.write(setup.contract.shape.columns_text());
  return sink.close();
}

Result<Index> RecordsFeed::index() {
  const records::Shape& shape = setup.contract.shape;
  if (history.index.empty()) return Index{log, shape};
  std::optional<Index> index = GL_TRY(Index::open(log, shape, history.index));
  if (index) return *std::move(index);
  GL_TRY(rebuild_index());
  index = GL_TRY(Index::open(log, shape, history.index));
  if (!index) return fail(Blame::outside, "the index of {} went missing as it was rebuilt", log.feed_id());
  return *std::move(index);
}

Result<> RecordsFeed::rebuild_index() {
  const records::Shape& shape = setup.contract.shape;
  const std::vector<lake::Entry> commits = GL_TRY(log.entries());
  Spill spill;
  std::vector<records::KeyList> keys(shape.keys.size(), records::KeyList{spill});
  records::Arrivals arrivals;
  std::map<std::string, std::vector<const lake::Entry*>> unpublished;
  std::vector<const lake::Entry*> standing;
  for (const lake::Entry& commit : commits) {
    const RecordsInput input = GL_TRY(RecordsHistory::of(log, commit.state)).input;
    std::vector<const lake::Entry*>& runs = unpublished[input.raw.key];
    runs.push_back(&commit);
    if (!is_published(commit.status)) continue;
    arrivals[commit.run_id] = input.arrival;
    // A replay that publishes a blocked input leaves its entries with the blocked run.
    std::ranges::copy(std::exchange(runs, {}), std::back_inserter(standing));
  }
  for (const records::Part& part : GL_TRY(records::list_parts(log, shape)))
    GL_TRY(records::read_keys(log.store(), shape, part, &arrivals, keys));
  records::KeyList set_aside{spill};
  records::KeyList superseded{spill};
  GL_TRY(read_ledger(standing, [&](const SetAside& entry) -> Result<> {
    const auto key = records::Key::of_digest(entry.digest, 0);
    if (entry.reason == name_of(Reason::superseded) && entry.commit.sequence > history.rebuilt_at)
      GL_TRY(superseded.add(key));
    return set_aside.add(key);
  }));

  lake::Transaction transaction{log};
  Index index{log, shape};
  const auto stage = [&](std::size_t family, const records::KeyList& list) {
    return index.sift(transaction, family, list, 0, nullptr, [](const records::Key& /*key*/) { return true; });
  };
  for (std::size_t family = 0; family < keys.size(); ++family) GL_TRY(stage(family, keys[family]));
  GL_TRY(stage(Index::kSetAside, set_aside));
  GL_TRY(stage(Index::kSuperseded, superseded));
  history.index = GL_TRY(index.close(transaction));
  GL_TRY(declare_columns(transaction));
  // What was lost must not stay on the commits' record.
  for (const lake::Entry& commit : commits) {
    for (const lake::CommittedFile& file : commit.files) {
      if (file.key.starts_with(lake::index_folder(log.feed_id())) && !GL_TRY(log.store().exists(file.key)))
        transaction.remove(file.key);
    }
  }
  return transaction.commit(lake::Run{log}.id, "reindexed", history.state());
}

Result<> RecordsFeed::clear() {
  if (!history.shape) return {};
  lake::Transaction transaction{log};
  for (records::Part& part : GL_TRY(records::list_parts(log, *history.shape))) transaction.remove(std::move(part.key));
  history.shape = setup.contract.shape;
  history.index = "out of date";
  history.rebuilt_at = log.next_sequence();
  return transaction.commit(lake::Run{log}.id, "cleared", history.state());
}

Result<std::vector<Member>> RecordsFeed::members(const Raw& raw, const Encoding& encoding) const {
  const Opener archived = open_raw(log.store(), raw.key, setup.seal());
  if (setup.key) return unpack(archived, "", encoding);
  GL_TRY(archived());
  const lake::LocalCopy copy = GL_TRY(lake::LocalCopy::of(log.store(), raw.key));
  std::vector<Member> all = GL_TRY(unpack([copy] { return open_file_source(copy.path()); }, copy.path(), encoding));
  // A zip's members, too, must keep the copy from being removed.
  for (Member& member : all) member.open = [copy, open = std::move(member.open)] { return open(); };
  return all;
}

Result<> RecordsFeed::read_ledger(std::span<const lake::Entry* const> commits,
                                  const std::function<Result<>(const SetAside&)>& visit) const {
  const std::vector<lake::ColumnSpec> columns{
      {"entry_id"}, {"reason_code"}, {"source_line", lake::Type::int64}, {"original", lake::Type::binary}};
  return lake::read_committed(
      log.store(), commits, lake::kQuarantine, columns,
      [&](const lake::ParquetBatch& batch, const lake::Entry& commit) -> Result<> {
        for (std::size_t row = 0; row < batch.rows; ++row) {
          const auto text = [&](int column) { return batch.columns[column].texts[row]; };
          const std::string original = setup.key ? GL_TRY(setup.key->open(text(3), text(0))) : std::string{text(3)};
          GL_TRY(visit({text(0), text(1), static_cast<std::uint32_t>(batch.columns[2].integers[row]),
                        records::digest_of(original, setup.seal()), commit}));
        }
        return {};
      });
}

}  // namespace gateline::pipeline
