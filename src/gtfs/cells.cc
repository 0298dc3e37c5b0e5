#include "gtfs/cells.h"

#include <charconv>

#include "base/characters.h"
#include "base/format.h"
#include "gtfs/schema_rules.h"
#include "table/parse.h"

namespace gateline::gtfs {
namespace {

constexpr Cost kHarmless{Tier::p1, Loss::nothing};

const Rule& rule_for_invalid(Kind kind) {
  switch (kind) {
    case Kind::url:
      return kInvalidUrl;
    case Kind::email:
      return kInvalidEmail;
    case Kind::phone:
      return kInvalidPhone;
    case Kind::language:
      return kInvalidLanguage;
    case Kind::timezone:
      return kInvalidTimezone;
    case Kind::currency:
      return kInvalidCurrency;
    case Kind::color:
      return kInvalidColor;
    case Kind::integer:
    case Kind::enumeration:
      return kInvalidInteger;
    case Kind::time:
      return kInvalidTime;
    case Kind::date:
      return kInvalidDate;
    default:
      return kInvalidFloat;
  }
}

std::string range_of(const Field& field) {
  if (field.kind == Kind::latitude) return "latitude within [-90, 90]";
  if (field.kind == Kind::longitude) return "longitude within [-180, 180]";
  const std::array signs{"", "non-negative ", "positive ", "non-zero "};
  const char* type = field.kind == Kind::money ? "decimal" : "float";
  return std::string{signs[std::to_underlying(field.sign)]} + (field.kind == Kind::integer ? "integer" : type);
}

class CellChecker {
 public:
  CellChecker(Batch& batch, Findings& out) : batch_(batch), table_(batch.table()), out_(out) {}

  /// Reports rows of the wrong shape. Those that cannot be trusted keep only their ID, so that what refers to
  /// them goes along and is not reported again.
  void check_shapes() {
    for (const std::uint32_t line : batch_.rows.empty_lines)
      out_.add<kEmptyRow>(Where{table_, line}, table_.file, line);
    if (batch_.rows.irregularities.empty()) return;
    settled_.assign(batch_.size(), false);
    for (std::uint32_t row = 0; row < batch_.size(); ++row) {
      const std::uint32_t irregularity = batch_.rows.records[row].irregularity;
      if (irregularity == 0 || !is_malformed(row, batch_.rows.irregularities[irregularity - 1])) continue;
      settled_[row] = true;
      const bool comment = batch_.rows.raw(row).starts_with('#');
      for (int slot = 0; slot < std::ssize(batch_.columns); ++slot) {
        if (comment || !is_declared(slot) || !table_.fields[slot].is_key || !is_text(table_.fields[slot].kind)) {
          break_cell(row, slot);
        }
      }
    }
  }

  void check_repeated_column(int slot, int second_source) {
    for (std::uint32_t row = 0; row < batch_.size(); ++row) {
      const std::string_view second = batch_.rows.cell(row, second_source);
      if (is_settled(row) || second.empty() || second == batch_.text(row, slot)) continue;
      out_.add<kDuplicatedColumn>(harmed({&batch_, row, slot}), table_.file, table_.fields[slot].name,
                                  batch_.layout->sources[slot] + 1, second_source + 1);
    }
  }

  void report(const CellProblem& problem) {
    if (is_settled(problem.row)) return;
    const Position cell{&batch_, problem.row, problem.slot};
    const std::string_view name = batch_.layout->name(cell.slot);
    const std::string_view text = batch_.text(cell.row, cell.slot);
    const std::uint32_t line = batch_.line(cell.row);
    const auto add = [&](const Rule& rule, const Where& where, const auto& value) {
      out_.add(rule, where, table_.file, line, name, value);
    };
    if (problem.type == CellProblem::undecodable) undecodable_.push_back(cell.row);
    if (!is_declared(cell.slot)) {
      // Nothing is known of an extra column, except that the lake holds only UTF-8.
      if (problem.type == CellProblem::undecodable) {
        out_.add<kInvalidEncoding>(Where{cell}.costing(Cost::of(Harm::cell)), table_.file, line, name);
      } else if (batch_.state(cell.row, cell.slot) == CellState::broken) {
        batch_.columns[cell.slot].states[cell.row] = CellState::filled;
      }
      return;
    }

    const Field& field = table_.fields[cell.slot];
    switch (problem.type) {
      case CellProblem::missing:
        if (field.need == Need::required) return out_.add<kMissingRequiredField>(harmed(cell), table_.file, line, name);
        return out_.add<kMissingRecommendedField>(cell, table_.file, line, name);
      case CellProblem::padded:
        return add(kPaddedValue, cell, batch_.rows.padded_cell(cell.row, batch_.layout->sources[cell.slot]));
      case CellProblem::unprintable_id:
        return add(kUnprintableId, cell, text);
      case CellProblem::unlisted_value:
        return add(kUnexpectedEnumValue, cell, batch_.integer(cell.row, cell.slot));
      case CellProblem::overlong:
        return report_overlong(cell);
      case CellProblem::undecodable:
      case CellProblem::replacement_character: {
        const bool free_text = is_text(field.kind) && field.kind != Kind::id;
        const Harm least = free_text || problem.type != CellProblem::undecodable ? Harm::cell : Harm::row;
        return add(kInvalidCharacter, Where{cell}.costing(Cost::of(std::max(least, harm_of(cell)))), text);
      }
      case CellProblem::line_break:
        return add(kNewLineInValue, harmed(cell), text);
      case CellProblem::invalid:
        return add(rule_for_invalid(field.kind), harmed(cell), text);
      case CellProblem::unstorable_amount:
        return add(kAmountOutOfReach, harmed(cell), text);
      case CellProblem::out_of_range:
        return report_out_of_range(cell);
    }
  }

  std::size_t undecodable_rows() {
    std::ranges::sort(undecodable_);
    return std::ranges::unique(undecodable_).begin() - undecodable_.begin();
  }

 private:
  static Where harmed(Position cell) { return Where{cell}.costing(Cost::of(harm_of(cell))); }
  [[nodiscard]] bool is_declared(int slot) const { return slot < std::ssize(table_.fields); }
  [[nodiscard]] bool is_settled(std::uint32_t row) const { return !settled_.empty() && settled_[row]; }

  void break_cell(std::uint32_t row, int slot) {
    Column& column = batch_.columns[slot];
    if (!column.present()) return;
    column.states[row] = CellState::broken;
    if (!column.ints.empty()) column.ints[row] = is_text(table_.fields[slot].kind) ? kNone : 0;
    if (!column.reals.empty()) column.reals[row] = 0;
  }

  /// Whether a row of so few cells lacks one that it cannot do without.
  [[nodiscard]] bool lacks_essentials(std::uint32_t row, int cells) const {
    for (int slot = 0; is_declared(slot); ++slot) {
      const Field& field = table_.fields[slot];
      const bool essential =
          field.need == Need::required || (&table_ == &kStops && harm_of({&batch_, row, slot}) == Harm::vital);
      if (essential && batch_.layout->sources[slot] >= cells) return true;
    }
    return false;
  }

  bool is_malformed(std::uint32_t row, const Rows::Irregularity& irregularity) {
    const std::uint32_t line = batch_.line(row);
    const Position whole{&batch_, row};
    const Cost lost = Cost::of(harm_of_row(table_));
    const std::size_t width = batch_.rows.columns;
    if (irregularity.cells != width && batch_.rows.raw(row).starts_with('#')) {
      out_.add<kCommentLine>(Where{whole}.costing(Cost::of(Harm::row)), table_.file, line);
      return true;
    }
    if (!irregularity.quoting.empty() && irregularity.quoting.back().second == csv::Quoting::unclosed) {
      out_.add<kInvalidQuoting>(Where{whole}.costing(lost).noting("A quote is opened and never closed."), table_.file,
                                line, std::nullopt, std::nullopt);
      return true;
    }
    if (irregularity.cells != width) {
      if (trim(batch_.rows.raw(row)).contains('\r')) out_.add<kInvalidLineEnding>(whole, table_.file, line, "CR");
      const bool malformed =
          !irregularity.surplus_is_blank || lacks_essentials(row, static_cast<int>(irregularity.cells));
      const std::string note = formatted("The row has {}, and the header {}.{}", counted(irregularity.cells, "value"),
                                         width, malformed ? "" : " Nothing is lost by that.");
      out_.add<kInvalidRowLength>(Where{whole}.costing(malformed ? lost : kHarmless).noting(note), table_.file, line,
                                  irregularity.cells, width);
      if (malformed) return true;
    }
    for (const auto& [source, quoting] : irregularity.quoting) {
      const auto& sources = batch_.layout->sources;
      const Position cell{&batch_, row, static_cast<int>(std::ranges::find(sources, source) - sources.begin())};
      const bool in_doubt = quoting == csv::Quoting::ambiguous;
      out_.add<kInvalidQuoting>(in_doubt ? harmed(cell) : Where{cell}.costing(kHarmless), table_.file, line,
                                batch_.layout->name(cell.slot), batch_.text(row, cell.slot));
      if (in_doubt) break_cell(row, cell.slot);
    }
    return false;
  }

  void report_overlong(Position cell) {
    const std::size_t length = std::ranges::count_if(batch_.text(cell.row, cell.slot), starts_character);
    if (length <= kUsualValueLength || &table_ == &kAreas) return;
    out_.add<kCsvParsingFailed>(cell, table_.file, std::nullopt, batch_.layout->sources[cell.slot],
                                batch_.line(cell.row), formatted("a value of {} characters", length), std::nullopt);
  }

  void report_out_of_range(Position cell) {
    const Field& field = table_.fields[cell.slot];
    std::string_view text = batch_.text(cell.row, cell.slot);
    if (text.starts_with('+')) text.remove_prefix(1);
    double number = 0;
    std::from_chars(text.begin(), text.end(), number);
    const std::string range = range_of(field);
    out_.add<kNumberOutOfRange>(harmed(cell).noting(formatted("{} must be a {}.", field.name, range)), table_.file,
                                batch_.line(cell.row), field.name, range,
                                field.kind == Kind::integer ? Value{static_cast<std::int64_t>(number)} : Value{number});
  }

  Batch& batch_;
  const Table& table_;
  Findings& out_;
  /// Rows whose one finding says it all.
  std::vector<bool> settled_;
  std::vector<std::uint32_t> undecodable_;
};

}  // namespace

Harm harm_of(Position cell) {
  const auto fields = cell.batch->table().fields;
  if (cell.slot >= std::ssize(fields)) return Harm::cell;
  const Field& field = fields[cell.slot];
  if (&cell.batch->table() != &kStops) return field.harm;
  const int type = Row<kStops>{*cell.batch, cell.row}.integer("location_type");
  if (type == 0 && is_real(field.kind)) return Harm::vital;
  return type >= 2 && type <= 4 && field.name == "parent_station" ? Harm::row : field.harm;
}

std::size_t check_cells(Batch& batch, const Header& header, std::span<const KeyIndex* const> targets,
                        const Settings& settings, Findings& out) {
  std::vector<CellProblem> problems;
  parse_columns(batch, {settings.country, targets}, problems);
  if (header.status != Status::read) return 0;
  CellChecker checker{batch, out};
  checker.check_shapes();
  for (const auto& [slot, second_source] : header.repeated) checker.check_repeated_column(slot, second_source);
  for (const CellProblem& problem : problems) checker.report(problem);
  return checker.undecodable_rows();
}

}  // namespace gateline::gtfs
