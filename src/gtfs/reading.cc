#include "gtfs/reading.h"

#include <filesystem>

#include "base/format.h"
#include "base/limits.h"
#include "base/parallel.h"
#include "formats/csv_scan.h"
#include "gtfs/cells.h"
#include "gtfs/keys.h"
#include "gtfs/locations.h"
#include "gtfs/references.h"
#include "gtfs/schema_rules.h"

namespace gateline::gtfs {
namespace {

/// For a file whose lines end in a bare carriage return, as on old Macs.
class ReturnsAsNewlines final : public Source {
 public:
  explicit ReturnsAsNewlines(SourcePtr text) : text_(std::move(text)) {}

  Result<std::size_t> read(std::span<char> into) override {
    const std::size_t got = GL_TRY(text_->read(into));
    std::ranges::replace(into.first(got), '\r', '\n');
    return got;
  }

 private:
  SourcePtr text_;
};

bool is_looked_up(const Table& table, const Field& field) {
  const bool sole_key = field.is_key && std::ranges::count(table.fields, true, &Field::is_key) == 1;
  // Found once, as it takes a pass over the schema for each field.
  static const std::vector<const Field*> targets = [] {
    std::vector<const Field*> found;
    for (const Table* each : kTables) {
      for (const Field& candidate : each->fields) {
        if (is_referred_to(*each, candidate)) found.push_back(&candidate);
      }
    }
    return found;
  }();
  return field.is_indexed || sole_key || std::ranges::contains(targets, &field);
}

std::unexpected<Error> too_large_to_hold() {
  return refuse("it unpacks to more than the limit of {} GiB for this file", limits::kHeldBytes >> 30);
}

}  // namespace

Result<> Reading::load(const std::string& path, bool with_fingerprint) {
  Result<> loaded = load_files(path, with_fingerprint);
  if (!loaded && loaded.error().blame != Blame::data) return loaded;
  if (loaded) {
    check_references();
  } else {
    give_up(loaded.error());
  }
  return {};
}

void Reading::give_up(const Error& error) {
  unreadable = error.message;
  std::string note = error.message + '.';
  if (note.starts_with("the ")) note[0] = 'T';
  if (error.past_limit) {
    findings.add<kInputTooLarge>(Where{}.noting(note), std::nullopt, error.message);
  } else {
    findings = Findings{settings.policy};
    findings.add<kUnreadableInput>(Where{}.noting(note), error.message);
  }
}

Result<> Reading::load_files(const std::string& path, bool with_fingerprint) {
  archive_ = GL_TRY(Archive::open(path));
  std::error_code ignored;
  files_ = GL_TRY(find_files(*archive_, std::filesystem::is_directory(path, ignored), findings));

  struct Task {
    const Table* table;
    const Archive::Entry* entry;
    Findings out;
    Fingerprint content;
  };
  std::vector<Task> tasks;
  for (const Table* table : kTables) tasks.emplace_back(table, files_[*table], Findings{settings.policy});
  for (const Archive::Entry* other : files_.others) tasks.emplace_back(nullptr, other, Findings{settings.policy});
  std::vector<Task*> largest_first;
  for (Task& task : tasks) {
    largest_first.push_back(&task);
    if (task.entry != nullptr)
      progress.total += task.entry->size * (task.table != nullptr && is_streamed(*task.table) ? 3 : 1);
  }
  std::ranges::stable_sort(largest_first, std::greater{},
                           [](const Task* task) { return task->entry != nullptr ? task->entry->size : 0; });

  const Result<> loaded = in_parallel(tasks.size(), [&](std::size_t at) {
    Task& task = *largest_first[at];
    Fingerprint* content = with_fingerprint ? &task.content : nullptr;
    return task.table != nullptr ? load_table(*task.table, content, task.out) : read_other(*task.entry, content);
  });
  Fingerprint whole;
  for (Task& task : tasks) {
    findings.absorb(std::move(task.out));
    if (task.entry == nullptr) continue;
    feed.files.push_back(to_utf8(base_name(*task.entry)));
    whole.add(feed.files.back() + '/' + task.content.hex());
  }
  std::ranges::sort(feed.files);
  if (with_fingerprint) fingerprint = whole.hex();
  return loaded;
}

Result<> Reading::read_other(const Archive::Entry& entry, Fingerprint* content) {
  if (content == nullptr) return {};
  const SourcePtr source = GL_TRY(archive_->read(entry));
  for (Buffer<char> bytes; GL_TRY(source->read_onto(bytes, kHeaderBytes)) > 0; bytes.clear()) content->add(view(bytes));
  progress.done += entry.size;
  return {};
}

void Reading::adopt_header(const Table& table) {
  Loaded& loaded = feed[table];
  const Header& header = (*this)[table].header;
  loaded.status = header.status;
  loaded.batch.layout = &loaded.layout.emplace(table, header.names);
  if (header.status == Status::unusable && header.condemns) {
    gate.give_up({header.condemns->rule, header.condemns->cost.tier, &table});
  }
}

Result<> Reading::load_table(const Table& table, Fingerprint* content, Findings& out) {
  File& file = (*this)[table];
  Loaded& loaded = feed[table];
  if (!has(table)) {
    file.header.status = Status::absent;
    adopt_header(table);
    // Without stops.txt, the canonical validator still reports each reference to a stop.
    if (needs(table) && &table != &kStops) {
      gate.give_up({&kMissingRequiredFile, settings.policy.tier(kMissingRequiredFile, Tier::p0), &table});
    }
  } else if (Result<> read = read_table(table, content, out); !read) {
    if (read.error().past_limit) read.error().message.insert(0, std::string{table.file} + ": ");
    return read;
  }

  const bool is_csv = &table != &kLocations || !has(table);
  if (is_csv) file.undecodable_rows = check_cells(loaded.batch, file.header, {}, settings, out);
  file.rows = loaded.batch.size();
  gate.verdicts(table).reset(loaded.batch);
  if (is_streamed(table)) return {};
  for (int slot = 0; slot < std::ssize(table.fields); ++slot) {
    if (is_looked_up(table, table.fields[slot])) loaded.indexes.try_emplace(slot, loaded.batch, slot);
  }
  if (is_csv && loaded.status == Status::read) check_keys(loaded, gate.verdicts(table), out);
  apply_header(file.header, loaded.batch, gate.verdicts(table));
  if (&table == &kFeedInfo && file.rows > 1) out.add<kMoreThanOneEntity>(Where{table}, table.file, file.rows);
  return {};
}

Result<> Reading::read_table(const Table& table, Fingerprint* content, Findings& out) {
  File& file = (*this)[table];
  Loaded& loaded = feed[table];
  const std::uint64_t size = files_[table]->size;
  if (!is_streamed(table) && size > limits::kHeldBytes) return too_large_to_hold();
  const auto observe = [&](std::string_view text) {
    if (content != nullptr) content->add(text);
    progress.done += text.size();
  };

  SourcePtr source = settings.encoding.decode(GL_TRY(archive_->read(*files_[table])));
  Buffer<char> text;
  if (!is_streamed(table)) text.reserve(size + size / 16 + 2 * kHeaderBytes);
  GL_TRY(source->read_onto(text, kHeaderBytes));
  observe(view(text));
  const std::string_view first_line = trim(view(text).substr(0, view(text).find('\n')));
  if (&table != &kLocations && first_line.contains('\r') && !first_line.contains('\0')) {
    file.lines_end_in_return = true;
    out.add<kInvalidLineEnding>(Where{table, 1}, table.file, 1, "CR");
    std::ranges::replace(text, '\r', '\n');
    source = std::make_unique<ReturnsAsNewlines>(std::move(source));
  }
  if (&table == &kLocations) {
    for (const Field& field : table.fields) file.header.names.emplace_back(field.name);
  } else {
    file.header = GL_TRY(read_header(view(text), table, needs(table), settings.policy, out));
  }
  adopt_header(table);
  const Header& header = file.header;

  if (is_streamed(table)) {
    const int key = loaded.batch.layout->sources[0];
    file.survey = GL_TRY(csv::survey(view(text).substr(header.offset), *source,
                                     {header.dialect, key == kNone ? std::nullopt : std::optional<std::size_t>{key},
                                      header.first_line, settings.block_bytes, observe}));
    if (!file.survey.too_many_lines) return {};
    out.add<kTooManyRows>(Where{table}, table.file, limits::kLines + 1);
    return refuse("it has more than {} lines", grouped(limits::kLines));
  }

  for (std::size_t got = 0; (got = GL_TRY(source->read_onto(text, kHeaderBytes))) > 0;) {
    observe(view(text).substr(text.size() - got));
    if (text.size() > limits::kHeldBytes) return too_large_to_hold();
  }
  if (&table == &kLocations) {
    read_locations(view(text), loaded, out);
    if (loaded.status == Status::unusable) gate.give_up({location_rules().front(), Tier::p1, &table});
    return {};
  }
  loaded.batch.rows.text = std::move(text);
  return csv::scan(loaded.batch.rows, header.dialect, header.offset, header.first_line);
}

Result<SourcePtr> Reading::reopen(const Table& table) const {
  const File& file = read_[index_of(table)];
  SourcePtr source = settings.encoding.decode(GL_TRY(archive_->read(*files_[table])));
  Buffer<char> header;
  GL_TRY(source->read_onto(header, file.header.offset));
  return file.lines_end_in_return ? std::make_unique<ReturnsAsNewlines>(std::move(source)) : std::move(source);
}

void Reading::check_references() {
  for (const Table* table : kTables) {
    Batch& batch = feed[*table].batch;
    for (int slot = 0; slot < std::ssize(table->fields); ++slot) {
      const Field& field = table->fields[slot];
      if (!field.is_reference() || !batch.columns[slot].present()) continue;
      const Cause* obstacle = gate.obstacle(field);
      if (obstacle != nullptr) {
        findings.not_run(kForeignKeyViolation, formatted("{} is missing or cannot be read", obstacle->table->file));
      }
      if (is_streamed(*table) || is_streamed(*find_table(field.references[0].table))) continue;
      resolve(feed, batch, slot);
      if (obstacle == nullptr) report_dangling(batch, slot, findings);
    }
  }
}

}  // namespace gateline::gtfs
