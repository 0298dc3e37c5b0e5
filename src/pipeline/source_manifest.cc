#include "pipeline/source_manifest.h"

#include <re2/re2.h>

#include <algorithm>
#include <filesystem>
#include <set>
#include <vector>

#include "base/characters.h"
#include "base/placeholders.h"
#include "base/text.h"

namespace gateline::pipeline {
namespace {

using Counts = std::set<std::uint64_t>;

/// A table's header is among this many lines.
constexpr std::size_t kMostTitleLines = 10;

constexpr std::string_view kNumber = R"((\d{1,3}(?:,\d{3})+|\d{1,18})(?:\.0)?)";
constexpr std::string_view kLabel =
    R"((?i:(?:(?:total|num|number[ _-]?of|no[ ._-]*of)[ _-]?)?(?:rows|records|transactions)|(?:(?:row|rec|record|transaction|total)[ _-]?)?count))";

/// Adds each number that the one group of a pattern matches.
void collect(std::string_view text, const std::string& pattern, Counts& counts) {
  const RE2 compiled{pattern, RE2::Latin1};
  for (std::string digits; RE2::FindAndConsume(&text, compiled, &digits);) {
    std::erase(digits, ',');
    if (digits.size() <= 18) counts.insert(std::stoull(digits));
  }
}

std::vector<std::string_view> cells_of(std::string_view line, char separator) {
  std::vector<std::string_view> cells = split(line, separator);
  for (std::string_view& cell : cells) {
    cell = trim(cell);
    if (cell.size() >= 2 && cell.starts_with('"') && cell.ends_with('"')) cell = cell.substr(1, cell.size() - 2);
  }
  return cells;
}

/// The cells under a header that has a column for the count; false if there is no such header.
bool collect_column(std::string_view header, std::span<const std::string_view> rows, Counts& counts) {
  static const RE2 label{kLabel, RE2::Latin1};
  for (const char separator : {',', ';', '|', '\t'}) {
    const std::vector<std::string_view> names = cells_of(header, separator);
    const std::size_t column =
        std::ranges::find_if(names, [&](auto name) { return RE2::FullMatch(name, label); }) - names.begin();
    if (column == names.size()) continue;
    for (const std::string_view row : rows) {
      const std::vector<std::string_view> cells = cells_of(row, separator);
      if (row.data() > header.data() && cells.size() == names.size())
        collect(cells[column], formatted("^{}$", kNumber), counts);
    }
    return !counts.empty();
  }
  return false;
}

}  // namespace

std::string manifest_name(std::string_view pattern, std::string_view file) {
  std::filesystem::path stem{file};
  if (const std::string packing = ascii_lower(stem.extension().string()); packing == ".gz" || packing == ".zst")
    stem = stem.stem();
  return filled(pattern, std::array<std::string_view, 2>{"name", "stem"},
                std::array{std::string{file}, stem.stem().string()});
}

Result<std::uint64_t> read_manifest(std::string text, std::string_view file, bool is_shared) {
  if (text.contains('\0')) return fail(Blame::data, "it is not UTF-8 text; if it is UTF-16, have it saved as UTF-8");
  text = std::string{without_bom(text)};
  std::ranges::replace(text, '\r', '\n');
  const RE2 naming{formatted(R"((?i)(?:^|[^\w.-]){}(?:$|[^\w.-]))", RE2::QuoteMeta(file)), RE2::Latin1};
  std::vector<std::string_view> lines, naming_lines;
  for (const std::string_view line : split(text, '\n')) {
    if (trim(line).empty()) continue;
    lines.push_back(trim(line));
    if (RE2::PartialMatch(line, naming)) naming_lines.push_back(lines.back());
  }
  const std::string ending = ascii_lower(std::filesystem::path{file}.extension().string());
  if (is_shared && naming_lines.empty() && !ending.empty() && ascii_lower(text).contains(ending))
    return fail(Blame::outside, "it lists other files, and not this one");

  Counts counts;
  const std::string labelled = formatted(R"((?m)(?:^|[{{,;|])[ \t]*"?{}"?\s*[:=]\s*"?{}(?:$|[^\d.]))", kLabel, kNumber);
  const std::span<const std::string_view> rows = naming_lines.empty() ? lines : naming_lines;
  const auto is_header = [&](std::string_view line) { return collect_column(line, rows, counts); };
  if (std::ranges::none_of(std::span{lines}.first(std::min(lines.size(), kMostTitleLines)), is_header)) {
    for (const std::string_view line : naming_lines) collect(line, labelled, counts);
    if (counts.empty()) collect(text, labelled, counts);
    if (counts.empty() && rows.size() == 1) {
      std::string rest{rows.front()};
      RE2::Replace(&rest, naming, " ");
      collect(rest, formatted(R"(^[\s",;|:=]*{}[\s",;|]*(?i:rows|records)?$)", kNumber), counts);
    }
  }
  if (counts.size() == 1) return *counts.begin();
  return fail(Blame::data, "it gives {} for {}; it should hold a number alone, or a line such as row_count=1234",
              counts.empty() ? "no count of records" : "several counts", printable(file));
}

}  // namespace gateline::pipeline
