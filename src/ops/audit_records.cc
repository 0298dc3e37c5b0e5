#include "ops/audit_records.h"

#include <algorithm>

#include "base/text.h"
#include "pipeline/records_feed.h"
#include "records/stored.h"

namespace gateline::ops {
namespace {

Result<std::uint64_t> count_repeats(const records::KeyList& list, int window) {
  std::uint64_t repeats = 0;
  Buffer<records::Key> keys;
  for (std::size_t bucket = 0; bucket < records::kBuckets; ++bucket) {
    GL_TRY(list.load(bucket, keys));
    std::ranges::sort(keys, {}, [](const records::Key& key) { return std::pair{key.id(), key.day}; });
    for (std::size_t at = 1; at < keys.size(); ++at) {
      if (keys[at].id() == keys[at - 1].id() && records::within(keys[at].day, keys[at - 1].day, window)) ++repeats;
    }
  }
  return repeats;
}

}  // namespace

Result<> audit_records(const Evidence& evidence, Audit& audit) {
  const lake::FeedLog& log = evidence.log;
  const auto history = GL_TRY(pipeline::RecordsHistory::of(log, log.state()));
  if (!history.shape) return {};
  const records::Shape& shape = *history.shape;
  std::int64_t published = 0;
  // Rows that were published under a narrower window were held only to that.
  int window = shape.window_days;
  for (const lake::Entry& commit : evidence.commits) {
    if (commit.sequence <= history.rebuilt_at || !pipeline::is_published(commit.status)) continue;
    if (const auto grown = evidence.growth.find(commit.run_id); grown != evidence.growth.end())
      published += grown->second;
    const auto then = GL_TRY(pipeline::RecordsHistory::of(log, commit.state));
    if (then.shape) window = std::min(window, then.shape->window_days);
  }

  Spill spill;
  std::vector<records::KeyList> keys(shape.keys.size(), records::KeyList{spill});
  for (const records::Part& part : GL_TRY(records::list_parts(log, shape))) {
    const Result<std::uint64_t> rows = records::read_keys(log.store(), shape, part, nullptr, keys);
    audit.valid += rows.value_or(0);
    if (!rows) GL_TRY(audit.note(std::unexpected(rows.error())));
  }
  if (std::cmp_not_equal(audit.valid, published)) {
    audit.problems.push_back(formatted("{}: valid + replayed - superseded is {} rows, but {} are stored", shape.table,
                                       published, audit.valid));
  }
  for (const records::KeyList& list : keys) {
    const std::uint64_t repeats = GL_TRY(count_repeats(list, window));
    if (repeats > 0) audit.problems.push_back(formatted("{}: {} keys are not unique", shape.table, grouped(repeats)));
  }
  return {};
}

}  // namespace gateline::ops
