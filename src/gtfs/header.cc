#include "gtfs/header.h"

#include "base/characters.h"
#include "base/format.h"
#include "base/limits.h"
#include "gtfs/schema_rules.h"

namespace gateline::gtfs {
namespace {

std::vector<std::string> names_in(std::string_view line, char delimiter) {
  std::vector<std::string> names;
  for (const csv::Cell& cell : csv::split_record(line, delimiter)) names.emplace_back(trim(cell.text));
  return names;
}

/// What "Stop ID" was meant to be.
std::string spec_spelling(std::string_view name) {
  std::string spelling = ascii_lower(name);
  std::ranges::replace_if(spelling, [](char c) { return c == ' ' || c == '-'; }, '_');
  return spelling;
}

class HeaderReader {
 public:
  HeaderReader(std::string_view start, const Table& table, const Policy& policy, Findings& out)
      : text_(start), table_(table), policy_(policy), out_(out) {}

  Result<Header> read(bool required) {
    if (text_.starts_with("\xFF\xFE") || text_.starts_with("\xFE\xFF") || text_.substr(0, 4).contains('\0')) {
      give_up<kInvalidEncoding>(
          "The file is not UTF-8: it looks like UTF-16. Save it as UTF-8, or pass --encoding utf-16.", 1, std::nullopt);
      next_line();
      return header_;
    }
    header_.offset = text_.size() - without_bom(text_).size();
    std::string_view line = next_line();
    for (; header_.offset < text_.size() && is_skipped(line); line = next_line()) {
      if (line.starts_with('#')) out_.add<kCommentLine>(here().costing(kHarmless), table_.file, line_);
    }
    if (header_.offset >= kHeaderBytes)
      return refuse("no header ends within its first {} bytes", grouped(kHeaderBytes));
    if (trim(line).empty()) {
      out_.add<kEmptyFile>(Where{table_}.costing({required ? Tier::p0 : Tier::p1, Loss::nothing}), table_.file);
      header_.status = required ? Status::unusable : Status::read;
      if (required) header_.condemns = Fault{{}, &kEmptyFile, {policy_.tier(kEmptyFile, Tier::p0), Loss::row}};
      return header_;
    }
    if (line.ends_with("\r\r")) out_.add<kInvalidLineEnding>(here(), table_.file, line_, "CRCRLF");

    std::vector<std::string> names = names_in(line, ',');
    if (names.size() > limits::kColumns) {
      const std::string message = formatted("it has {} columns; the limit is {}", names.size(), limits::kColumns);
      out_.add<kCsvParsingFailed>(here().costing({Tier::p0, Loss::nothing}), table_.file, std::nullopt,
                                  limits::kColumns, line_, message, std::nullopt);
      return refuse("{}", message);
    }
    if (known_among(names) == 0 && explain_stranger(line)) return header_;
    header_.names = std::move(names);
    header_.dialect.columns = header_.names.size();
    check_names();
    check_required();
    return header_;
  }

 private:
  static constexpr Cost kHarmless{Tier::p1, Loss::nothing};

  static bool is_skipped(std::string_view line) {
    return line.starts_with('#') || line.find_first_not_of(", \t\r") == std::string_view::npos;
  }

  std::string_view next_line() {
    const std::string_view line = text_.substr(header_.offset, text_.find('\n', header_.offset) - header_.offset);
    header_.offset = std::min(text_.size(), header_.offset + line.size() + 1);
    line_ = header_.first_line++;
    return line;
  }

  [[nodiscard]] Where here() const { return Where{table_, line_}; }

  [[nodiscard]] std::size_t known_among(const std::vector<std::string>& names) const {
    return std::ranges::count_if(names, [&](const auto& name) { return table_.slot(spec_spelling(name)) != kNone; });
  }

  template <const Rule& R, class... Values>
  void condemn(Harm harm, const std::string& note, const Values&... values) {
    const Cost cost = Cost::of(harm);
    out_.add<R>(here().costing(cost).noting(note), table_.file, values...);
    const Tier tier = policy_.tier(R, cost.tier);
    if (harm != Harm::cell && (!header_.condemns || tier < header_.condemns->cost.tier)) {
      header_.condemns = Fault{{}, &R, {tier, cost.loss}, note};
    }
  }

  template <const Rule& R, class... Values>
  void give_up(const std::string& note, const Values&... values) {
    condemn<R>(harm_of_row(table_), note, values...);
    header_.status = Status::unusable;
  }

  /// Names the cause of a first line without any known column, which beats listing every column as missing.
  bool explain_stranger(std::string_view line) {
    for (const auto& [delimiter, name] : {std::pair{'\t', "tab"}, {';', "semicolon"}, {'|', "pipe"}}) {
      if (known_among(names_in(line, delimiter)) == 0) continue;
      give_up<kInvalidDelimiter>(formatted("The file is {}-separated, but GTFS requires commas.", name), name);
      return true;
    }
    constexpr std::uint32_t kTitleLines = 20;
    std::uint32_t number = line_;
    for (const std::string_view later : split(text_.substr(header_.offset), '\n') | std::views::take(kTitleLines)) {
      ++number;
      if (known_among(names_in(later, ',')) < 2) continue;
      give_up<kHeaderNotFirst>(formatted("The header is on line {}, but GTFS requires it to come first.", number),
                               number);
      return true;
    }
    return false;
  }

  void check_names() {
    std::vector<std::string_view> fields;
    for (const Field& field : table_.fields) fields.push_back(field.name);
    const std::vector<std::string>& names = header_.names;
    for (int at = 0; at < std::ssize(names); ++at) {
      const std::string& name = names[at];
      const auto first = std::ranges::find(names, name) - names.begin();
      const int slot = table_.slot(name);
      if (name.empty()) {
        out_.add<kEmptyColumnName>(here(), table_.file, at + 1);
        continue;
      }
      if (first != at) {
        out_.add<kDuplicatedColumn>(here().costing(kHarmless), table_.file, name, first + 1, at + 1);
        if (slot != kNone) header_.repeated.emplace_back(slot, at);
      }
      if (slot == kNone) {
        const std::string note = formatted("The column {} is not part of GTFS; its values go into `extra`.{}",
                                           printable(name, 60), did_you_mean(name, fields));
        out_.add<kUnknownColumn>(here().noting(note), table_.file, name, at + 1);
      }
    }
  }

  [[nodiscard]] bool has(std::string_view name) const { return std::ranges::contains(header_.names, name); }

  void check_required() {
    for (const Field& field : table_.fields) {
      const bool nowhere_to_stop =
          &table_ == &kStopTimes && field.name == "stop_id" && !has("location_id") && !has("location_group_id");
      if ((field.need < Need::column && !nowhere_to_stop) || has(field.name)) continue;
      std::string note = formatted("The required column {} is missing.", field.name);
      for (const std::string& name : header_.names) {
        if (spec_spelling(name) != field.name) continue;
        note += formatted(" The header has {}, but names are exact and case-sensitive.", name);
      }
      condemn<kMissingRequiredColumn>(field.harm, note, field.name);
      if (field.is_key || nowhere_to_stop) header_.status = Status::unusable;
    }
    if (header_.status == Status::unusable) {
      header_.names.clear();
      header_.repeated.clear();
    }
  }

  std::string_view text_;
  const Table& table_;
  const Policy& policy_;
  Findings& out_;
  Header header_;
  std::uint32_t line_ = 0;
};

}  // namespace

Harm harm_of_row(const Table& table) {
  return std::ranges::contains(table.fields, Harm::vital, &Field::harm) ? Harm::vital : Harm::row;
}

Result<Header> read_header(std::string_view start, const Table& table, bool required, const Policy& policy,
                           Findings& out) {
  return HeaderReader{start.substr(0, kHeaderBytes), table, policy, out}.read(required);
}

}  // namespace gateline::gtfs
