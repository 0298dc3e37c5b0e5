#include "lake/committed_rows.h"

#include <map>

#include "lake/parts.h"

namespace gateline::lake {
namespace {

/// Finds the merged parts that have taken the place of commits' files.
class Successors {
 public:
  explicit Successors(Store& store) : store_(store) {}

  /// The key itself, if that file is there or none has taken its place.
  Result<std::string> of(const std::string& key, std::uint64_t sequence) {
    if (GL_TRY(store_.exists(key))) return key;
    const auto [partition, is_new] = partitions_.try_emplace(key.substr(0, key.rfind('/') + 1));
    if (is_new) {
      for (const std::string& part : GL_TRY(store_.list(partition->first))) {
        const std::optional<PartRange> range = PartRange::of(part);
        if (range && range->first < range->last) partition->second.push_back(*range);
      }
    }
    for (const PartRange& range : partition->second) {
      if (range.first <= sequence && sequence <= range.last) return partition->first + range.name();
    }
    return key;
  }

 private:
  Store& store_;
  std::map<std::string, std::vector<PartRange>> partitions_;
};

}  // namespace

Result<> read_committed(Store& store, std::span<const Entry* const> commits, std::string_view root,
                        std::span<const ColumnSpec> columns,
                        const std::function<Result<>(const ParquetBatch&, const Entry& commit)>& visit) {
  Successors successors{store};
  std::map<std::string, std::map<std::string_view, const Entry*>> runs_by_file;
  for (const Entry* commit : commits) {
    for (const CommittedFile& file : commit->files) {
      if (file.key.starts_with(root))
        runs_by_file[GL_TRY(successors.of(file.key, commit->sequence))].emplace(commit->run_id, commit);
    }
  }
  for (const auto& [key, runs] : runs_by_file) {
    GL_TRY(read_by_run(store, key, columns, [&](const ParquetBatch& batch, std::string_view run_id) {
      const auto run = runs.find(run_id);
      return run == runs.end() ? Result<>{} : visit(batch, *run->second);
    }));
  }
  return {};
}

}  // namespace gateline::lake
