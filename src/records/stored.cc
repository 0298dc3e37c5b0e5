#include "records/stored.h"

#include <algorithm>
#include <map>
#include <numeric>

#include "base/text.h"
#include "lake/expiry.h"
#include "lake/json_rows.h"
#include "lake/layout.h"
#include "records/part.h"

namespace gateline::records {
namespace {

Result<> read_part(lake::Store& store, const Shape& shape, const Part& part,
                   const std::function<Result<>(const lake::ParquetBatch&, std::string_view run_id)>& visit) {
  return lake::read_by_run(store, part.key, std::span{shape.columns}.first(shape.slot(Shape::run_id)), visit);
}

/// The commit of one of a part's runs. They are in order, so the search goes on from the run before.
Result<> seek_commit(const lake::FeedLog& log, const Part& part, std::string_view run_id, lake::Entry& commit) {
  while (commit.run_id != run_id) {
    if (commit.sequence == part.commits.last) return fail(Blame::data, "{} has rows of no commit", part.key);
    commit = GL_TRY(log.entry(std::max(commit.sequence + 1, part.commits.first)));
  }
  return {};
}

/// The fate of each row of a part.
Result<Fates> find_rows(const lake::FeedLog& log, const Shape& shape, const Part& part, std::span<const Key> replaced,
                        std::vector<Origin>& origins) {
  KeyMaker maker{shape};
  Fates fates;
  lake::Entry commit;
  const lake::JsonRows json{std::span{shape.columns}.first(shape.slot(Shape::source_line))};
  const bool may_have_expired = lake::expired_before(log).has_value();
  GL_TRY(read_part(log.store(), shape, part, [&](const lake::ParquetBatch& batch, std::string_view run_id) -> Result<> {
    maker.make(batch.columns, {}, 0);
    const auto place = [](const Key& key) { return std::pair{key.day, key.id()}; };
    for (const Key& key : maker.keys(0)) {
      const bool goes = std::ranges::binary_search(replaced, place(key), {}, place);
      fates.push_back(goes ? Fate::superseded : Fate::valid);
      if (!goes) continue;
      GL_TRY(seek_commit(log, part, run_id, commit));
      Buffer<char> values;
      if (may_have_expired)
        json.spell(batch.columns.first(shape.slot(Shape::source_line)), key.ordinal, key.ordinal + 1, values);
      const auto source = [&](Shape::Added column) { return batch.columns[shape.slot(column)].integers[key.ordinal]; };
      origins.emplace_back(commit.sequence, source(Shape::source_offset), source(Shape::source_line),
                           source(Shape::source_size), std::string{trim(view(values))});
    }
    return {};
  }));
  return fates;
}

Result<> rewrite(const lake::FeedLog& log, lake::Transaction& transaction, const Shape& shape, const Part& part,
                 const Fates& fates, std::span<Sums> sums) {
  // It moves first, so that no reader meets a row beside its successor.
  PartWriter writer{transaction, part.key, lake::Turn::first, shape, "", sums};
  Buffer<std::uint32_t> rows;
  Buffer<char> piece;
  std::size_t done = 0;
  GL_TRY(read_part(log.store(), shape, part, [&](const lake::ParquetBatch& batch, std::string_view run_id) {
    writer.switch_run(run_id);
    rows.resize(batch.rows);
    std::ranges::iota(rows, 0);
    piece.clear();
    pack_piece(batch.columns, rows, piece);
    std::ranges::copy(piece,
                      writer.add(piece.size(), std::span{fates}.subspan(std::exchange(done, done + batch.rows))));
    return Result<>{};
  }));
  if (GL_TRY(writer.close()) == 0) transaction.remove(part.key);
  return {};
}

}  // namespace

Result<std::vector<Part>> list_parts(const lake::FeedLog& log, const Shape& shape, std::int32_t day) {
  const std::string root = lake::records_root(shape.table);
  const std::string folder =
      day == kNoDay ? lake::feed_folder(root, log.feed_id()) : lake::day_partition(root, log.feed_id(), Date{day});
  std::vector<Part> parts;
  for (std::string& key : GL_TRY(log.store().list(folder))) {
    if (const auto commits = lake::PartRange::of(key)) parts.emplace_back(std::move(key), *commits);
  }
  return parts;
}

Result<std::uint64_t> read_keys(lake::Store& store, const Shape& shape, const Part& part, const Arrivals* arrivals,
                                std::span<KeyList> lists) {
  KeyMaker maker{shape};
  std::uint64_t rows = 0;
  GL_TRY(read_part(store, shape, part, [&](const lake::ParquetBatch& batch, std::string_view run_id) -> Result<> {
    if (arrivals != nullptr && !arrivals->contains(run_id))
      return fail(Blame::data, "{} has rows of no commit", part.key);
    maker.make(batch.columns, {}, arrivals != nullptr ? arrivals->find(run_id)->second : 0);
    rows += batch.rows;
    for (std::size_t family = 0; family < lists.size(); ++family) GL_TRY(lists[family].add(maker.keys(family), 0));
    return {};
  }));
  return rows;
}

Result<std::vector<Origin>> withdraw(const lake::FeedLog& log, lake::Transaction& transaction, const Shape& shape,
                                     std::span<const Key> replaced, std::span<Sums> sums) {
  // By day, how many rows are to go at most.
  std::map<std::int32_t, std::size_t> days;
  for (const Key& key : replaced) ++days[key.day];
  if (days.contains(kNoDay)) days = {{kNoDay, replaced.size()}};
  std::vector<Origin> origins;
  for (const auto [day, count] : days) {
    const std::size_t enough = origins.size() + count;
    const std::vector<Part> parts = GL_TRY(list_parts(log, shape, day));
    // Most corrections are of recent records.
    for (auto part = parts.rbegin(); part != parts.rend() && origins.size() < enough; ++part) {
      const std::size_t before = origins.size();
      const Fates fates = GL_TRY(find_rows(log, shape, *part, replaced, origins));
      if (origins.size() > before) GL_TRY(rewrite(log, transaction, shape, *part, fates, sums));
    }
  }
  std::ranges::sort(origins);
  return origins;
}

}  // namespace gateline::records
