#include "pipeline/api_archived.h"

#include <algorithm>
#include <tuple>

#include "lake/layout.h"
#include "pipeline/run_feed.h"
#include "records/gate.h"

namespace gateline::pipeline {
namespace {

/// 16 MB of digests.
constexpr std::size_t kMostRecords = 2'000'000;

std::string key_of(const lake::FeedLog& log) { return lake::index_folder(log.feed_id()) + "pulled"; }

}  // namespace

ArchivedRecords::ArchivedRecords(const RecordsFeed& feed)
    : feed_(feed),
      seed_(records::digest_of(gate_settings(feed.setup.feed), feed.setup.seal()) + feed.history.rebuilt_at) {
  lake::Store& store = feed.log.store();
  before_.resize(std::min(store.size(key_of(feed.log)).value_or(0).value_or(0) / sizeof seed_, kMostRecords));
  if (before_.empty()) return;
  const std::span<char> bytes{reinterpret_cast<char*>(before_.data()), before_.size() * sizeof seed_};
  before_.resize(store.read_at(key_of(feed.log), 0, bytes).value_or(0) / sizeof seed_);
  std::ranges::sort(before_);
}

bool ArchivedRecords::note(std::span<const std::string_view> records) {
  bool has_all = true;
  for (const std::string_view record : records) {
    const std::uint64_t digest = hash_bytes(record, seed_);
    if (now_.size() < kMostRecords) now_.push_back(digest);
    has_all = has_all && std::ranges::binary_search(before_, digest);
  }
  return has_all;
}

void ArchivedRecords::save() const {
  if (now_.empty()) return;
  std::ignore = feed_.log.store().replace(key_of(feed_.log),
                                          {reinterpret_cast<const char*>(now_.data()), now_.size() * sizeof seed_});
}

}  // namespace gateline::pipeline
