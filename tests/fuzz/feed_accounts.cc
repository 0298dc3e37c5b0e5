#include <map>
#include <nlohmann/json.hpp>
#include <set>

#include "formats/csv_scan.h"
#include "gtfs/judge.h"
#include "harness.h"
#include "report/canonical.h"
#include "report/html.h"
#include "report/sarif.h"

namespace gateline::fuzz {
namespace {

using gtfs::kStopTimes;

/// Keeps what a publisher is given.
class Books final : public gtfs::Publisher {
 public:
  struct Book {
    /// By line and place on it.
    std::map<std::pair<std::uint32_t, std::uint32_t>, std::string> fates;
    Tally tally;
    /// By slot, the values in valid rows.
    std::map<int, std::set<std::string>> values;
    std::set<std::string> keys, broken_groups;
  };

  Result<> write_valid(const Batch& batch, const Verdicts& verdicts) override {
    Book& book = (*this)[batch.table()];
    for (std::uint32_t row = 0; row < batch.size(); ++row) {
      if (verdicts.fate(row) == Fate::quarantined) continue;
      const bool is_valid = verdicts.fate(row) == Fate::valid;
      ++(is_valid ? book.tally.valid : book.tally.duplicate);
      enter(batch, row, is_valid ? "valid" : "duplicate");
      if (is_valid) note_values(batch, verdicts, row);
    }
    return {};
  }

  Result<> write_ledger(const Batch& batch, const Verdicts& verdicts) override {
    Book& book = (*this)[batch.table()];
    for (const Verdicts::Entry* entry : verdicts.entries()) {
      GL_ASSERT(is_utf8(entry->note));
      if (!entry->whole_row) continue;
      ++book.tally.quarantined;
      enter(batch, entry->row, formatted("{} of line {}", entry->cause.rule->code, entry->cause.line));
      if (&batch.table() == &kStopTimes) book.broken_groups.emplace(batch.text(entry->row, 0));
    }
    return {};
  }

  Book& operator[](const Table& table) { return books_[gtfs::index_of(table)]; }

 private:
  void enter(const Batch& batch, std::uint32_t row, std::string fate) {
    const bool is_first_fate = (*this)[batch.table()]
                                   .fates.emplace(std::pair{batch.line(row), batch.place_on_line(row)}, std::move(fate))
                                   .second;
    GL_ASSERT(is_first_fate);
  }

  void note_values(const Batch& batch, const Verdicts& verdicts, std::uint32_t row) {
    Book& book = (*this)[batch.table()];
    std::string key;
    for (int slot = 0; slot < std::ssize(batch.columns); ++slot) {
      const bool is_kept = batch.has(row, slot) && !verdicts.is_lost(row, slot);
      const std::string_view text = batch.text(row, slot);
      GL_ASSERT(is_kept || text.empty() || verdicts.is_lost(row, slot));
      if (!is_kept) continue;
      GL_ASSERT(is_utf8(text));
      if (slot >= std::ssize(batch.table().fields)) continue;
      book.values[slot].emplace(text);
      if (batch.table().fields[slot].is_key) key += formatted("{}\n{}\n", slot, text);
    }
    GL_ASSERT(key.empty() || book.keys.insert(key).second);
  }

  std::array<Book, gtfs::kTables.size()> books_;
};

/// In one piece, where the gate took it in blocks.
std::size_t count_streamed(gtfs::Reading& reading, const Table& table) {
  Rows rows;
  for (const SourcePtr text = must(reading.reopen(table)); must(text->read_onto(rows.text, 1 << 12)) > 0;) {
  }
  must(csv::scan(rows, reading[table].header.dialect, 0, 1));
  return rows.size();
}

void check_references(Books& books, const Table& table) {
  for (const auto& [slot, values] : books[table].values) {
    const Field& field = table.fields[slot];
    if (!field.is_reference()) continue;
    for (const std::string& value : values) {
      const auto holds = [&](const Reference& reference) {
        const Table* target = gtfs::find_table(reference.table);
        return target != nullptr && books[*target].values[target->slot(reference.field)].contains(value);
      };
      if (std::ranges::none_of(field.references, holds))
        give_up({Blame::data, formatted("{}.{} is valid with {}", table.name, field.name, printable(value))});
    }
  }
}

void check_reports(const gtfs::Judgement& judgement) {
  const report::Run run{.input = "feed", .date = kDate};
  GL_ASSERT(nlohmann::json::accept(report::report_json(judgement, run)));
  GL_ASSERT(nlohmann::json::accept(report::report_sarif(judgement, run)));
  GL_ASSERT(is_utf8(report::report_html(judgement, run)));
}

}  // namespace

std::string account_for_feed(const std::string& path, std::size_t block_bytes) {
  const gtfs::Settings settings{.date = kDate, .country = "US", .describe = true, .block_bytes = block_bytes};
  Progress progress;
  gtfs::Reading reading{settings, progress};
  must(reading.load(path, true));
  Books books;
  const gtfs::Judgement judgement = must(gtfs::judge(reading, &books));
  GL_ASSERT(!judgement.unreadable || judgement.blocked());

  std::string outcome;
  for (const auto& [table, tally] : judgement.tables) {
    const Books::Book& book = books[*table];
    GL_ASSERT(tally.balances() && tally.total == book.fates.size());
    GL_ASSERT(tally.valid == book.tally.valid && tally.quarantined == book.tally.quarantined);
    GL_ASSERT(!gtfs::is_streamed(*table) || tally.total == count_streamed(reading, *table));
    check_references(books, *table);
    for (const auto& [place, fate] : book.fates) outcome.append(table->name) += std::to_string(place.first) + fate;
  }
  for (const std::string& trip : books[kStopTimes].broken_groups) {
    GL_ASSERT(judgement.unreadable || !books[kStopTimes].values[0].contains(trip));
  }
  for (const Notice& notice : judgement.notices) {
    outcome += formatted("\n{} {}", notice.rule->code, notice.total);
    for (const Sample& sample : notice.samples) {
      GL_ASSERT(is_utf8(sample.file + sample.field + sample.value + sample.row + sample.note));
    }
  }
  if (is_one_in(256, reading.fingerprint + outcome)) check_reports(judgement);
  return outcome;
}

}  // namespace gateline::fuzz
