#include "pipeline/jsonl.h"

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <set>

#include "base/hash.h"
#include "base/parallel.h"
#include "base/text.h"
#include "formats/deflate.h"
#include "lake/json_rows.h"
#include "lake/layout.h"
#include "lake/run.h"
#include "lake/side_by_side.h"
#include "lake/spelling.h"
#include "pipeline/jsonl_schema.h"

namespace gateline::pipeline {
namespace {

constexpr std::string_view kParquet = ".parquet";
constexpr std::string_view kExtension = ".jsonl.gz";
constexpr std::size_t kStampDigits = 16;

/// Whether an export wrote it. No other file is ever removed.
bool is_exported(std::string_view key) {
  if (!key.ends_with(kExtension)) return false;
  key.remove_suffix(kExtension.size());
  const std::size_t dash = key.find_last_not_of("0123456789abcdef");
  return dash != std::string_view::npos && key[dash] == '-' && key.size() - dash == kStampDigits + 1;
}

/// A Parquet file on its way to the target.
struct Copy {
  const LakeTable* table;
  lake::Listed source;
  lake::Move move;
  lake::ParquetOutline outline;
  std::unique_ptr<lake::Sink> sink;
  Checksum checksum;

  Result<> survey(lake::Store& lake) {
    outline = GL_TRY(lake::outline_parquet(lake, source.key, table->columns));
    return {};
  }

  Result<> deflate(lake::Store& lake, int group, Deflated& out) const {
    std::vector<lake::ColumnSpec> keys;
    const std::vector<lake::ColumnSpec> renamed = bigquery_columns(*table);
    for (std::size_t at = 0; at < renamed.size(); ++at) {
      if (std::ranges::contains(outline.filled, table->columns[at].name, &lake::ColumnSpec::name))
        keys.push_back(renamed[at]);
    }
    const lake::JsonRows json{keys};
    return lake::deflate_rows(lake, source.key, group, outline.filled, std::bind_front(&lake::JsonRows::spell, &json),
                              out);
  }

  /// Takes the groups in order.
  Result<> stage(lake::Store& target, int group, const Deflated& rows) {
    if (group == 0) {
      sink = GL_TRY(target.create(move.from));
      sink->write(kGzipStart);
    }
    sink->write(view(rows.bytes));
    checksum.extend(rows.checksum);
    if (group + 1 < outline.groups) return {};
    sink->write(gzip_end(checksum));
    return std::exchange(sink, nullptr)->close();
  }
};

/// Brings some folders of one feed up to date in the target.
class Mirror {
 public:
  Mirror(const lake::FeedLog& log, lake::Store& target, const JsonlRequest& request)
      : log_(log), target_(target), request_(request) {}

  /// `changed` has the keys of the lake that are to be looked at, or is null for all.
  Result<JsonlExported> run(const std::set<std::string>* changed) {
    const std::vector<LakeTable> tables = GL_TRY(feed_tables(log_.feed_id(), log_.state()));
    for (const LakeTable& table : tables) {
      if (request_.tables.empty() || std::ranges::contains(request_.tables, table.name)) add_folders(table, changed);
    }
    GL_TRY(lake::side_by_side(folders_.size(), at_once(), [&](std::size_t at) { return compare(folders_[at]); }));

    // What a dead export staged. The feed's lock keeps out a live one.
    const std::string staging = lake::staging_folder(log_.feed_id());
    std::vector<std::string> stale = GL_TRY(target_.list(staging));
    GL_TRY(target_.remove(std::exchange(stale, {})));
    JsonlExported exported;
    std::vector<Copy> copies;
    const std::string run_id = lake::Run{log_}.id;
    for (Folder& folder : folders_) {
      exported.kept += folder.kept;
      stale.append_range(folder.stale);
      for (Copy& copy : folder.missing) {
        copy.move.from = formatted("{}{}-{}.tmp", staging, run_id, copies.size());
        copies.push_back(std::move(copy));
      }
    }
    std::ranges::stable_sort(copies, std::greater{}, [](const Copy& copy) { return copy.source.size; });
    GL_TRY(
        lake::side_by_side(copies.size(), at_once(), [&](std::size_t at) { return copies[at].survey(log_.store()); }));
    // BigQuery would fail on a file without rows.
    std::erase_if(copies, [](const Copy& copy) { return copy.outline.rows == 0; });
    GL_TRY(write(copies));
    GL_TRY(publish(copies, stale));
    for (const Copy& copy : copies) exported.rows += copy.outline.rows;
    exported.files = copies.size();
    exported.removed = stale.size();
    return exported;
  }

 private:
  struct Folder {
    const LakeTable* table;
    /// Within the table.
    std::string path;
    std::vector<Copy> missing;
    std::vector<std::string> stale;
    std::uint64_t kept = 0;
  };

  [[nodiscard]] std::size_t at_once() const {
    return log_.store().is_local() && target_.is_local() ? 1 : lake::kMostAtOnce;
  }

  void add_folders(const LakeTable& table, const std::set<std::string>* changed) {
    std::set<std::string> paths;
    if (changed == nullptr) {
      paths.insert(lake::feed_folder("", log_.feed_id()));
    } else {
      for (auto key = changed->lower_bound(table.root); key != changed->end() && key->starts_with(table.root); ++key)
        paths.insert(key->substr(table.root.size(), key->rfind('/') + 1 - table.root.size()));
    }
    for (const std::string& path : paths) folders_.emplace_back(&table, path);
  }

  [[nodiscard]] bool is_in_range(const LakeTable& table, std::string_view key) const {
    const auto day = lake::partition_date(key, table.partition_keys[1].name);
    return day && *day >= request_.from.value_or(*day) && *day <= request_.to.value_or(*day);
  }

  Result<> compare(Folder& folder) {
    const LakeTable& table = *folder.table;
    std::set<std::string> unclaimed;
    for (std::string& key : GL_TRY(target_.list(table.name + '/' + folder.path))) {
      if (is_exported(key) && is_in_range(table, key)) unclaimed.insert(std::move(key));
    }
    for (lake::Listed& file : GL_TRY(log_.store().list_versions(table.root + folder.path))) {
      if (!file.key.ends_with(kParquet) || !is_in_range(table, file.key)) continue;
      const std::string stem =
          file.key.substr(table.root.size(), file.key.size() - table.root.size() - kParquet.size());
      std::string key = formatted("{}/{}-{:016x}{}", table.name, stem, hash_bytes(file.version, file.size), kExtension);
      if (unclaimed.erase(key) > 0) {
        ++folder.kept;
      } else {
        folder.missing.push_back({&table, std::move(file), {.to = std::move(key)}});
      }
    }
    folder.stale.assign_range(unclaimed);
    return {};
  }

  Result<> write(std::span<Copy> copies) {
    struct Slot {
      Copy* copy;
      int group;
      Deflated rows;
    };
    std::vector<Slot> slots(2 * thread_count());
    int group = 0;
    const auto take = [&](std::size_t at) -> Result<bool> {
      if (copies.empty()) return false;
      slots[at].copy = &copies.front();
      slots[at].group = group;
      group = (group + 1) % copies.front().outline.groups;
      if (group == 0) copies = copies.subspan(1);
      return true;
    };
    const auto deflate = [&](std::size_t at) {
      return slots[at].copy->deflate(log_.store(), slots[at].group, slots[at].rows);
    };
    const auto stage = [&](std::size_t at) { return slots[at].copy->stage(target_, slots[at].group, slots[at].rows); };
    return Pipeline{slots.size(), take, deflate, stage}.run();
  }

  Result<> publish(std::span<const Copy> copies, std::span<const std::string> stale) {
    std::vector<std::string> staged;
    std::vector<lake::Move> moves;
    std::set<const LakeTable*> tables;
    for (const Copy& copy : copies) {
      staged.push_back(copy.move.from);
      moves.push_back(copy.move);
      tables.insert(copy.table);
    }
    for (const LakeTable* table : tables) {
      const std::string key = formatted("_schemas/{}.json", table->name);
      const std::string schema = bigquery_schema(bigquery_columns(*table));
      if (GL_TRY(target_.read(key)) != schema) GL_TRY(target_.replace(key, schema));
    }
    GL_TRY(target_.make_durable(staged));
    GL_TRY(target_.remove(stale));
    return target_.move(moves);
  }

  const lake::FeedLog& log_;
  lake::Store& target_;
  const JsonlRequest& request_;
  std::vector<Folder> folders_;
};

/// Says up to which commit, of which lake, a choice of tables has been exported.
std::string cursor_text(const lake::Entry& commit, const Upkeep& upkeep) {
  return formatted("{} {} {}\n", commit.sequence, commit.run_id, join(upkeep.export_tables, ","));
}

/// The keys that commits have written or removed since a cursor; nothing if that is not one of this export.
Result<std::optional<std::set<std::string>>> changed_since(const lake::FeedLog& log, const std::string& cursor,
                                                           const Upkeep& upkeep) {
  std::uint64_t sequence = 0;
  std::from_chars(cursor.data(), cursor.data() + cursor.size(), sequence);
  if (sequence == 0 || sequence >= log.next_sequence() || cursor != cursor_text(GL_TRY(log.entry(sequence)), upkeep))
    return std::nullopt;
  std::set<std::string> keys;
  while (++sequence < log.next_sequence()) {
    const lake::Entry commit = GL_TRY(log.entry(sequence));
    keys.insert_range(commit.removed);
    for (const lake::CommittedFile& file : commit.files) keys.insert(file.key);
  }
  return keys;
}

Result<> export_new(lake::Store& lake, const std::string& feed_id, const Upkeep& upkeep, const Admit& admit) {
  const std::unique_ptr<lake::Store> target = GL_TRY(open_jsonl_target(lake, upkeep.export_jsonl));
  const lake::FeedLog log = GL_TRY(lake::FeedLog::open(lake, feed_id));
  if (log.next_sequence() == 1) return {};
  const Budget::Share share = GL_TRY(admit());
  const std::string key = "_exported/" + feed_id;
  const auto changed = GL_TRY(changed_since(log, GL_TRY(target->read(key)).value_or(""), upkeep));
  const JsonlRequest request{upkeep.export_tables};
  GL_TRY(Mirror{log, *target, request}.run(changed ? &*changed : nullptr));
  // Without a cursor that says otherwise, the next run looks again, and so a misspelt name is not passed over.
  if (!changed) GL_TRY(check_table_names(lake, upkeep.export_tables));
  return target->replace(key, cursor_text(GL_TRY(log.entry(log.next_sequence() - 1)), upkeep));
}

std::string full_location(const lake::Store& store) {
  if (!store.is_local()) return store.locate("");
  std::error_code ignored;
  return std::filesystem::weakly_canonical(std::filesystem::absolute(store.locate(""), ignored), ignored) / "";
}

}  // namespace

Result<std::unique_ptr<lake::Store>> open_jsonl_target(const lake::Store& lake, const std::string& location) {
  std::unique_ptr<lake::Store> target = GL_TRY(lake::open_store(location));
  if (full_location(*target).starts_with(full_location(lake)) || GL_TRY(target->exists(lake::kLakeKey)))
    return fail(Blame::usage, "{} is in a lake; JSON Lines need a place of their own", printable(location));
  return target;
}

Result<> check_table_names(lake::Store& lake, std::span<const std::string> names) {
  if (names.empty()) return {};
  const std::vector<LakeTable> tables = GL_TRY(lake_tables(lake));
  std::vector<std::string_view> known;
  known.reserve(tables.size());
  for (const LakeTable& table : tables) known.push_back(table.name);
  for (const std::string& name : names) {
    if (!std::ranges::contains(known, name))
      return fail(Blame::usage, "the lake has no table '{}'.{}", printable(name), did_you_mean(name, known));
  }
  return {};
}

Result<JsonlExported> export_jsonl(const lake::FeedLog& log, lake::Store& target, const JsonlRequest& request) {
  return Mirror{log, target, request}.run(nullptr);
}

Result<> export_new_jsonl(lake::Store& lake, const std::string& feed_id, const Upkeep& upkeep, const Admit& admit) {
  if (upkeep.export_jsonl.empty()) return {};
  const Result<> exported = export_new(lake, feed_id, upkeep, admit);
  if (exported) return {};
  return fail(exported.error().blame, "{}: export_jsonl: {}", feed_id, exported.error().message);
}

}  // namespace gateline::pipeline
