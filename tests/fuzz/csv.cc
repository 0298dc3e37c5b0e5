// A byte that picks the dialect, and then a text.
#include <map>
#include <set>

#include "formats/csv_regroup.h"
#include "formats/csv_survey.h"
#include "formats/cutter.h"
#include "formats/memory_source.h"
#include "harness.h"

namespace gateline::fuzz {
namespace {

struct Record {
  std::size_t begin, end, line;
  std::vector<std::string> cells;
  bool is_regular;
  bool operator==(const Record&) const = default;
};
using Records = std::vector<Record>;

/// By the careful splitter alone, which defines the dialect.
Records split_carefully(std::string_view text, const csv::Dialect& dialect) {
  Records records;
  for (std::size_t at = 0, line = 1; at < text.size();) {
    const std::string_view bytes = text.substr(at, csv::record_length(text.substr(at), dialect));
    Record record{at, at + bytes.size(), line, {}, true};
    for (const csv::Cell& cell : csv::split_record(bytes, dialect.delimiter)) {
      record.cells.emplace_back(trim(cell.text));
      record.is_regular &= cell.quoting == csv::Quoting::sound;
    }
    const bool is_empty = record.is_regular && std::ranges::all_of(record.cells, &std::string::empty);
    record.is_regular &= record.cells.size() == dialect.columns;
    record.cells.resize(dialect.columns);
    if (!is_empty) records.push_back(std::move(record));
    at += bytes.size() + 1;
    line += 1 + std::ranges::count(bytes, '\n');
  }
  return records;
}

void collect(const Rows& rows, std::size_t offset, Records& records) {
  for (std::size_t row = 0; row < rows.size(); ++row) {
    const Rows::Record& found = rows.records[row];
    Record& record =
        records.emplace_back(Record{offset + found.begin, offset + found.end, found.line, {}, found.irregularity == 0});
    for (std::size_t column = 0; column < rows.columns; ++column) {
      const std::string& cell = record.cells.emplace_back(rows.cell(row, column));
      GL_ASSERT(rows.unusual_bytes || is_ascii(cell));
    }
  }
}

Rows scan(std::string_view text, const csv::Dialect& dialect, std::uint32_t first_line) {
  Rows rows;
  append(rows.text, text);
  must(csv::scan(rows, dialect, 0, first_line));
  return rows;
}

/// Every byte is in one record, whose line is the physical one, or else is padding or `punctuation`.
void account_for_bytes(std::string_view text, const Records& records, std::string_view punctuation) {
  std::size_t at = 0, line = 1;
  const auto pass_gap = [&](std::size_t end) {
    GL_ASSERT(at <= end && end <= text.size());
    for (; at < end; ++at) {
      GL_ASSERT(is_padding(text[at]) || punctuation.contains(text[at]));
      line += text[at] == '\n' ? 1 : 0;
    }
  };
  for (const Record& record : records) {
    pass_gap(record.begin);
    GL_ASSERT(record.line == line && record.end > at);
    line += std::ranges::count(text.substr(at, record.end - at), '\n');
    at = record.end;
  }
  pass_gap(text.size());
}

Records cut(std::string_view text, Framing framing, const csv::Dialect& dialect, std::size_t block_bytes) {
  Cutter cutter = must(Cutter::open(std::make_unique<MemorySource>(text)));
  cutter.begin(framing, dialect, 0);
  Records records;
  for (Cutter::Block block; must(cutter.next(block, block_bytes));) {
    if (framing == Framing::csv) must(csv::scan(block.rows, dialect, 0, block.first_line));
    collect(block.rows, block.offset, records);
  }
  GL_ASSERT(cutter.offset() == text.size());
  return records;
}

/// The blocks hold the same records, and the rows of a key are together in one of them or else are regrouped.
void check_survey(std::string_view text, const csv::Dialect& dialect, const Records& expected, std::size_t key) {
  const std::size_t block_bytes = block_size(text);
  MemorySource source{text};
  const csv::Survey survey = must(csv::survey({}, source, {dialect, key, 1, block_bytes, [](std::string_view) {}}));
  csv::Regrouper regrouper{survey.scattered_bytes, block_bytes};
  Records records;
  std::map<std::size_t, std::vector<std::string>> strays;
  std::set<std::string> keys;
  std::size_t offset = 0;
  for (const csv::Survey::Block& block : survey.blocks) {
    const Rows rows = scan(text.substr(offset, block.bytes), dialect, block.first_line);
    collect(rows, std::exchange(offset, offset + block.bytes), records);
    for (std::size_t row = 0; row < rows.size(); ++row) {
      const std::string_view id = rows.cell(row, key);
      const Rows::Record& record = rows.records[row];
      if (!survey.is_scattered(id)) {
        GL_ASSERT(id.empty() || keys.emplace(id).second || (row > 0 && rows.cell(row - 1, key) == id));
        continue;
      }
      GL_ASSERT(block.has_strays);
      strays[record.line] = records[records.size() - rows.size() + row].cells;
      must(regrouper.add(view(rows.text), {{{regrouper.part_of(id), record.begin, record.end, record.line}}}));
    }
  }
  GL_ASSERT(offset == text.size() && records == expected);

  records.clear();
  Rows rows;
  for (std::size_t part = 0; part < regrouper.parts(); ++part) {
    must(regrouper.read(part, dialect, key, rows));
    collect(rows, 0, records);
  }
  GL_ASSERT(records.size() == strays.size());
  for (const Record& record : records) GL_ASSERT(strays.at(record.line) == record.cells);
}

void check_text(std::string_view text, const csv::Dialect& dialect) {
  const Records expected = split_carefully(text, dialect);
  Records scanned;
  collect(scan(text, dialect, 1), 0, scanned);
  GL_ASSERT(scanned == expected);
  account_for_bytes(text, scanned, std::string{dialect.delimiter, '"'});
  if (is_one_in(4, text)) check_survey(text, dialect, expected, text.size() % dialect.columns);

  // The cutter passes over a byte-order mark, and takes carriage returns for newlines where there are none.
  if (text.starts_with("\xEF\xBB\xBF") || !text.substr(0, 1 << 12).contains('\n')) return;
  GL_ASSERT(cut(text, Framing::csv, dialect, block_size(text)) == expected);
  const Framing json = dialect.columns % 2 == 0 ? Framing::lines : Framing::elements;
  const Records values = cut(text, json, {}, block_size(text));
  GL_ASSERT(values == cut(text, json, {}, text.size()));
  account_for_bytes(text, values, json == Framing::elements ? "[,]" : "");
}

}  // namespace

void mutate(std::string& input, std::size_t room) { mutate_table(input, room); }

void check(std::string_view input) {
  if (input.size() < 2) return;
  const auto choice = static_cast<unsigned char>(input[0]);
  const csv::Dialect dialect{",;\t|"[choice % 4], 1U + choice / 4 % 8};
  std::string text{input.substr(1)};
  check_text(text, dialect);
  if (text.size() < 64 || !is_one_in(2048, input)) return;
  // Past the scanner's window, the reach of a quoted line break, the cutter's sample and the survey's step.
  while (text.size() < 280'000) text += input.substr(1);
  check_text(text, dialect);
}

}  // namespace gateline::fuzz
