#include "gtfs/files.h"

#include <set>

#include "base/format.h"
#include "formats/input_size.h"
#include "gtfs/schema_rules.h"

namespace gateline::gtfs {
namespace {

std::string_view folder_of(const Archive::Entry& entry) {
  return std::string_view{entry.name}.substr(0, entry.name.rfind('/') + 1);
}

const Table* table_in(const Archive::Entry& entry) {
  const auto* found = std::ranges::find(kTables, ascii_lower(base_name(entry)), &Table::file);
  return found == kTables.end() ? nullptr : *found;
}

std::set<std::string_view> folders_with_tables(const Archive& archive) {
  std::set<std::string_view> folders;
  for (const Archive::Entry& entry : archive.entries()) {
    if (table_in(entry) != nullptr) folders.insert(folder_of(entry));
  }
  return folders;
}

Result<std::string_view> find_root(const Archive& archive, bool is_folder, Findings& out) {
  std::set<std::string_view> folders = folders_with_tables(archive), zips;
  for (const Archive::Entry& entry : archive.entries()) {
    if (ascii_lower(entry.name).ends_with(".zip")) zips.insert(entry.name);
  }
  const bool at_root = folders.erase("") > 0;
  if (!at_root && (folders.size() > 1 || (folders.empty() && !zips.empty()))) {
    std::string names;
    for (const std::string_view name : (folders.empty() ? zips : folders) | std::views::take(10)) {
      names += (names.empty() ? "" : ", ") + printable(name);
    }
    return fail(Blame::data, "the input has no feed at its root; unpack it and name one of: {}", names);
  }
  if (!folders.empty() && !(at_root && is_folder)) {
    out.add<kFilesInSubfolder>(
        Where{}
            .in_file(*folders.begin())
            .noting(at_root ? ""
                            : "The feed sits in a folder, where most consumers do not look. It was read from there."));
  }
  return at_root || folders.empty() ? "" : *folders.begin();
}

void report_missing(const Files& files, Findings& out) {
  for (const Table* table : kTables) {
    if (files[*table] != nullptr || !files.needs(*table)) continue;
    std::string note = formatted("{} is missing.", table->file);
    for (const Archive::Entry* other : files.others) {
      if (ascii_lower(base_name(*other)).starts_with(std::string{table->name} + '.')) {
        note += formatted(" The feed has {}, but GTFS requires that exact name.", printable(base_name(*other)));
      }
    }
    out.add<kMissingRequiredFile>(Where{*table}.noting(note), table->file);
  }
  if (files[kCalendar] == nullptr && files[kCalendarDates] == nullptr) out.add<kMissingCalendars>(Where{kCalendar});
  if (files[kFeedInfo] != nullptr) return;
  if (files[kTranslations] == nullptr) {
    out.add<kMissingRecommendedFile>(Where{kFeedInfo}, kFeedInfo.file);
  } else {
    out.add<kMissingRequiredFile>(
        Where{kFeedInfo}.costing({Tier::p1, Loss::nothing}).noting("translations.txt requires feed_info.txt."),
        kFeedInfo.file);
  }
}

}  // namespace

std::string_view base_name(const Archive::Entry& entry) {
  return std::string_view{entry.name}.substr(folder_of(entry).size());
}

std::vector<const Archive::Entry*> feed_entries(const Archive& archive) {
  const std::set<std::string_view> folders = folders_with_tables(archive);
  std::vector<const Archive::Entry*> entries;
  for (const Archive::Entry& entry : archive.entries()) {
    if (folders.contains(folder_of(entry))) entries.push_back(&entry);
  }
  return entries;
}

bool Files::needs(const Table& table) const {
  if (&table == &kStops) return (*this)[kLocations] == nullptr;
  return &table == &kAgency || &table == &kRoutes || &table == &kTrips || &table == &kStopTimes;
}

Result<Files> find_files(const Archive& archive, bool is_folder, Findings& out) {
  const std::string_view root = GL_TRY(find_root(archive, is_folder, out));
  Files files;
  InputSize unpacked;
  for (const Archive::Entry& entry : archive.entries()) {
    if (folder_of(entry) != root) continue;
    const std::string_view name = base_name(entry);
    GL_TRY(unpacked.add(entry.size));
    if (!entry.unusual_method.empty()) out.add<kUnusualCompression>(Where{}.in_file(name), name, entry.unusual_method);

    const Table* table = table_in(entry);
    const Archive::Entry* unknown = &entry;
    if (table != nullptr) {
      // Of Stops.txt and stops.txt, the exact name is the table.
      auto& chosen = files.tables[index_of(*table)];
      if (chosen == nullptr || name == table->file) std::swap(chosen, unknown);
    }
    if (unknown == nullptr) continue;
    files.others.push_back(unknown);
    out.add<kUnknownFile>(Where{}.in_file(base_name(*unknown)), base_name(*unknown));
  }
  report_missing(files, out);
  return files;
}

}  // namespace gateline::gtfs
