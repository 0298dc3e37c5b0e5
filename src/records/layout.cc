#include "records/layout.h"

#include <algorithm>

#include "base/limits.h"
#include "base/text.h"

namespace gateline::records {
namespace {

constexpr std::size_t kMostTitleLines = 50;
constexpr std::size_t kSampledLines = 500;

using Lines = std::span<const std::string_view>;

struct Header {
  std::size_t line = 0;
  char delimiter = ',';
  std::size_t matches = 0;
};

Header find_header(Lines lines, const Names& names) {
  Header best;
  for (std::size_t line = 0; line < std::min(lines.size(), kMostTitleLines); ++line) {
    for (const char delimiter : {',', ';', '\t', '|'}) {
      const std::size_t matches =
          std::ranges::count_if(csv::split_record(lines[line], delimiter),
                                [&](const auto& cell) { return names.match(trim(cell.text)).slot != kNone; });
      if (matches > best.matches) best = {line, delimiter, matches};
    }
  }
  return best;
}

Result<> read_header(std::string_view line, const Contract& contract, const Names& names, Layout& layout) {
  const std::vector<csv::Cell> cells = csv::split_record(line, layout.dialect.delimiter);
  if (cells.size() > limits::kColumns) return refuse("it has more than {} columns", limits::kColumns);
  layout.dialect.columns = cells.size();
  std::vector<Names::Match> matches;
  for (int at = 0; at < std::ssize(cells); ++at) {
    std::string name = to_utf8(trim(cells[at].text));
    layout.header.push_back(loose_name(name));
    if (!name.empty()) layout.named_columns = at + 1;
    if (name.empty()) name = formatted("{}{}", kUnnamed, at + 1);
    matches.push_back(names.match(name));
    while (std::ranges::contains(layout.others, name, &std::pair<int, std::string>::second))
      name += formatted("_{}", at + 1);
    layout.others.emplace_back(at, std::move(name));
  }
  if (const int slot = names.assign(matches, layout.columns); slot != kNone) {
    return fail(Blame::data, "two columns could be the field {}; rename one, or name the right one as its `source`",
                contract.fields[slot].name);
  }
  std::erase_if(layout.others, [&](const auto& other) { return std::ranges::contains(layout.columns, other.first); });
  for (int slot = 0; slot < std::ssize(layout.columns); ++slot)
    layout.columns[slot] = layout.columns[names.first_reader(slot)];
  return {};
}

void learn_notations(Lines lines, const Contract& contract, Layout& layout) {
  std::vector<Marks> marks(contract.fields.size());
  Marks file;
  for (const std::string_view line : lines.first(std::min(lines.size(), kSampledLines))) {
    const std::vector<csv::Cell> cells = csv::split_record(line, layout.dialect.delimiter);
    if (cells.size() != layout.dialect.columns) continue;
    for (std::size_t slot = 0; slot < marks.size(); ++slot) {
      if (!is_numeric(contract.fields[slot].type) || layout.columns[slot] == kNone) continue;
      marks[slot].learn(trim(cells[layout.columns[slot]].text));
      file = {file.point || marks[slot].point, file.comma || marks[slot].comma};
    }
  }
  for (std::size_t slot = 0; slot < marks.size(); ++slot) {
    layout.notations[slot] = Notation::of(contract.fields[slot], marks[slot], file, layout.dialect.delimiter);
  }
}

/// A line above the header that may be a record is judged as one, so that none is dropped as a title.
bool may_be_record(std::string_view line, const Layout& layout) {
  const std::vector<csv::Cell> cells = csv::split_record(line, layout.dialect.delimiter);
  const std::size_t filled =
      std::ranges::count_if(cells, [](const csv::Cell& cell) { return !trim(cell.text).empty(); });
  const bool has_number =
      std::ranges::any_of(cells, [](const csv::Cell& cell) { return cell.text.find_first_of("0123456789") == 0; });
  return cells.size() == layout.dialect.columns && (filled > 2 || filled == cells.size()) && has_number;
}

}  // namespace

Result<Layout> find_layout(std::string_view sample, const Contract& contract, const Names& names) {
  Layout layout{.notations = std::vector<Notation>(contract.fields.size())};
  const std::string_view text = trim(sample);
  if (sample.starts_with("\xFF\xFE") || sample.starts_with("\xFE\xFF") || text.substr(0, 2).contains('\0')) {
    return fail(Blame::data, "it is not UTF-8 text; if it is UTF-16, say so with --encoding utf-16");
  }
  const bool is_array = text.starts_with('[') && trim(text.substr(1)).find_first_of("{]") == 0;
  const bool is_indented = trim(text.substr(0, text.find('\n'))) == "{" && trim(text.substr(1)).starts_with('"');
  if (is_array || is_indented) layout.framing = Framing::elements;
  if (is_array || text.empty() || text.starts_with('{')) return layout;

  const std::vector<std::string_view> lines = split(sample, '\n');
  const Header header = find_header(lines, names);
  const auto is_object = [](std::string_view line) { return trim(line).starts_with("{\""); };
  const std::size_t objects = std::ranges::count_if(lines, is_object);
  if (header.matches == 0 && text.starts_with('[')) layout.framing = Framing::elements;
  if (header.matches == 0 ? objects > 0 || text.starts_with('[') : 2 * objects + 2 >= lines.size() && objects > 0)
    return layout;
  if (header.matches == 0) {
    const auto read = std::ranges::find_if(contract.fields, [](const Field& field) { return !field.constant; });
    return fail(Blame::data,
                "it is not JSON, and none of its first {} lines is a header that names a field such as {}; {}",
                kMostTitleLines, read == contract.fields.end() ? "" : read->source,
                is_utf8(sample) ? "a field's `source` can name its column" : "it is not UTF-8, so name its --encoding");
  }

  layout.framing = Framing::csv;
  layout.dialect.delimiter = header.delimiter;
  GL_TRY(read_header(lines[header.line], contract, names, layout));
  std::size_t line = 0;
  for (; line < header.line && !may_be_record(lines[line], layout); ++line) {
    if (!loose_name(lines[line]).empty() && !lines[line].starts_with("sep=")) ++layout.title_lines;
  }
  layout.start = lines[line].begin() - sample.begin() + (line == header.line ? lines[line].size() + 1 : 0);
  learn_notations(Lines{lines}.subspan(header.line + 1), contract, layout);
  return layout;
}

}  // namespace gateline::records
