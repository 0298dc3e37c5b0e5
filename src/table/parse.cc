#include "table/parse.h"

#include <algorithm>
#include <array>
#include <memory>
#include <optional>

#include "base/decimal.h"
#include "base/time.h"
#include "table/scalars.h"
#include "table/usual_cells.h"
#include "table/values.h"

namespace gateline {
namespace {

using Problem = CellProblem::Type;
using Verdict = std::optional<Problem>;

constexpr bool breaks_cell(Problem problem) { return problem >= CellProblem::undecodable; }

bool is_printable_ascii(std::string_view text) {
  return std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~'; });
}

[[gnu::noinline]] Verdict inspect_bytes(std::string_view text) {
  if (!is_utf8(text)) return CellProblem::undecodable;
  if (text.contains("\uFFFD")) return CellProblem::replacement_character;
  if (text.contains('\n') || text.contains('\r')) return CellProblem::line_break;
  return std::nullopt;
}

template <class T>
bool has_sign(T value, Sign sign) {
  return sign == Sign::any || value > 0 || (value == 0 ? sign == Sign::non_negative : sign == Sign::non_zero);
}

bool has_form(Kind kind, std::string_view text, std::string_view country) {
  switch (kind) {
    case Kind::url:
      return is_url(text);
    case Kind::email:
      return is_email(text);
    case Kind::phone:
      return country.empty() || is_possible_phone(text, country);
    case Kind::language:
      return is_language_tag(text);
    case Kind::timezone:
      return is_timezone(text);
    case Kind::currency:
      return currency_decimals(text).has_value();
    case Kind::color:
      return is_color(text);
    default:
      return true;
  }
}

/// Whether a cell may have quotes or padding around it.
bool has_wrapping(std::string_view cell) {
  return !cell.empty() && std::min<unsigned char>(cell.front(), cell.back()) <= '"';
}

/// Stands for the values of a column that has only its text.
struct NoValue {};

/// The IDs that a column has looked up lately. A trip repeats its own ID and the stops of the trip before, and this
/// stays in the fastest cache, where the index does not.
class RecentIds {
 public:
  explicit RecentIds(const KeyIndex& index) : index_(&index) {}

  [[nodiscard]] const KeyIndex& index() const { return *index_; }

  /// The text must last as long as this, and have eight readable bytes from its start.
  std::int32_t find(std::string_view text) {
    const std::size_t size = text.size();
    const std::uint64_t tail =
        size < 8 ? load<std::uint64_t>(&text.front()) << (64 - 8 * size) : load<std::uint64_t>(&text[size - 8]);
    const std::uint64_t middle = size > 16 ? load<std::uint64_t>(&text[size / 2 - 4]) : 0;
    Recent& recent = recents_[(tail + 3 * middle) * 0x9E3779B97F4A7C15ULL >> (64 - kBits)];
    if (recent.tail != tail || recent.size != size || (size > 8 && !same_id({recent.text, size}, text))) [[unlikely]] {
      recent = {tail, &text.front(), static_cast<std::uint32_t>(size), index_->find(text)};
    }
    return recent.row;
  }

 private:
  static constexpr int kBits = 10;
  struct Recent {
    std::uint64_t tail;
    const char* text;
    std::uint32_t size;
    std::int32_t row;
  };

  const KeyIndex* index_;
  std::array<Recent, 1 << kBits> recents_{};
};

struct Stretch {
  std::uint32_t begin, end;
};

/// Parses a stretch of rows in one column.
class ColumnParser {
 public:
  ColumnParser(Batch& batch, std::size_t slot, const Field& field, Stretch stretch, std::vector<CellProblem>& problems)
      : rows_(batch.rows),
        stretch_(stretch),
        column_(batch.columns[slot]),
        field_(field),
        source_(batch.layout->sources[slot]),
        slot_(slot),
        problems_(problems) {}

  void parse(RecentIds* target, std::string_view country) {
    column_.target = target != nullptr ? &target->index() : nullptr;
    if (source_ == kNone) return stretch_.begin == 0 ? leave_out() : void();
    column_.mask = ~0U;
    const Sign sign = field_.sign;
    switch (field_.kind) {
      case Kind::integer:
        usual::read_integers(cells(), has_sign(0, sign) ? ~0ULL : ~1ULL, sized(column_.ints), sized(column_.states));
        return the_rest(column_.ints, [sign](std::string_view text, std::int32_t& value) -> Verdict {
          if (!parse_integer(text, value)) return CellProblem::invalid;
          return has_sign(value, sign) ? Verdict{} : CellProblem::out_of_range;
        });
      case Kind::enumeration:
        usual::read_integers(cells(), field_.listed, sized(column_.ints), sized(column_.states));
        return the_rest(column_.ints, [listed = field_.listed](std::string_view text, std::int32_t& value) -> Verdict {
          if (!parse_integer(text, value)) return CellProblem::invalid;
          return value >= 0 && value < 32 && (listed >> value & 1) != 0 ? Verdict{} : CellProblem::unlisted_value;
        });
      case Kind::time:
        usual::read_times(cells(), sized(column_.ints), sized(column_.states));
        return the_rest(column_.ints, [](std::string_view text, std::int32_t& value) {
          return parse_service_time(text, value) ? Verdict{} : CellProblem::invalid;
        });
      case Kind::date:
        return each(column_.ints, [](std::string_view text, std::int32_t& value) {
          const auto date = Date::from_compact(text);
          value = date.value_or(Date{}).days;
          return date ? Verdict{} : CellProblem::invalid;
        });
      case Kind::real:
        return parse_reals(std::numeric_limits<double>::max());
      case Kind::latitude:
        return parse_reals(90);
      case Kind::longitude:
        return parse_reals(180);
      case Kind::money:
        return parse_money();
      default:
        return parse_texts(target, country);
    }
  }

 private:
  [[gnu::noinline]] void note(std::uint32_t row, Problem problem) { problems_.push_back({row, slot_, problem}); }

  void leave_out() {
    column_.mask = 0;
    // A missing required column is one finding, not one for each row.
    column_.states.assign(1, field_.need == Need::required ? CellState::broken : CellState::blank);
    column_.ints.assign(1, field_.is_reference() ? kNone : 0);
    column_.reals.assign(1, 0);
    column_.longs.assign(1, 0);
    if (field_.need != Need::recommended) return;
    for (std::uint32_t row = 0; row < rows_.size(); ++row) note(row, CellProblem::missing);
  }

  [[nodiscard]] usual::Cells cells() const {
    return {rows_, static_cast<std::size_t>(source_), stretch_.begin, stretch_.end};
  }
  [[nodiscard]] bool is_wanted() const { return field_.need == Need::required || field_.need == Need::recommended; }

  template <class T>
  T* sized(Buffer<T>& values) const {
    values.resize(rows_.size());
    return values.data();
  }

  /// Takes the cells that their short cut has not settled.
  template <class T, class Read>
  void the_rest(Buffer<T>& values, const Read& read) {
    const std::string_view states{reinterpret_cast<const char*>(column_.states.data()), stretch_.end};
    const auto holds = [&](CellState state) {
      return states.substr(stretch_.begin).contains(static_cast<char>(state));
    };
    if (holds(CellState::broken) || (is_wanted() && holds(CellState::blank))) each<true>(values, read);
  }

  /// The one loop over cells. `read` takes a cell that is not blank.
  template <bool OnlyUnfilled = false, class T, class Read>
  [[gnu::noinline, gnu::flatten]] void each(Buffer<T>& values, const Read& read, T unfilled = {}) {
    constexpr bool kHasValues = !std::is_empty_v<T>;
    if (kHasValues) values.resize(rows_.size());
    column_.states.resize(rows_.size());
    if (rows_.size() == 0) return;
    // Locals, since a store of one byte could otherwise alias them all.
    T* const out = values.data();
    CellState* const states = column_.states.data();
    const char* const text = rows_.text.data();
    const std::uint32_t* const bounds = rows_.bounds.data() + source_;
    const Rows::Record* const records = rows_.records.data();
    const bool wanted = is_wanted();

    for (std::uint32_t row = stretch_.begin, end = stretch_.end; row < end; ++row) {
      if (OnlyUnfilled && states[row] == CellState::filled) continue;
      const std::uint32_t* bound = bounds + records[row].first;
      std::string_view cell{text + (bound[0] + 1), bound[1] - bound[0] - 1};
      if (has_wrapping(cell)) {
        cell = Rows::unquote(cell);
        if (has_wrapping(cell) && trim(cell).size() != cell.size()) [[unlikely]] {
          note(row, CellProblem::padded);
          cell = trim(cell);
        }
      }
      T value = unfilled;
      CellState state = CellState::filled;
      if (cell.empty()) {
        state = CellState::blank;
        if (wanted) note(row, CellProblem::missing);
      } else if (const Verdict problem = read(cell, value)) [[unlikely]] {
        note(row, *problem == CellProblem::invalid ? inspect_bytes(cell).value_or(*problem) : *problem);
        if (breaks_cell(*problem)) {
          state = CellState::broken;
          value = unfilled;
        }
      }
      if constexpr (kHasValues) out[row] = value;
      states[row] = state;
    }
  }

  void parse_reals(double most) {
    const Sign sign = field_.sign;
    const double least = sign == Sign::any ? -most : has_sign(0, sign) ? 0 : std::numeric_limits<double>::min();
    usual::read_reals(cells(), least, most, sized(column_.reals), sized(column_.states));
    the_rest(column_.reals, [most, sign](std::string_view text, double& value) -> Verdict {
      if (!parse_real(text, value)) return CellProblem::invalid;
      return std::abs(value) <= most && has_sign(value, sign) ? Verdict{} : CellProblem::out_of_range;
    });
  }

  void parse_money() {
    each(column_.longs, [sign = field_.sign](std::string_view text, std::int64_t& value) -> Verdict {
      const auto amount = parse_decimal(text, kMoneyScale);
      if (!amount)
        return amount.error() == DecimalError::not_a_number ? CellProblem::invalid : CellProblem::unstorable_amount;
      value = amount->units;
      return has_sign(value, sign) ? Verdict{} : CellProblem::out_of_range;
    });
  }

  /// A new trip's ID is a miss in every cache. Some of its rows are bound to be among those sampled.
  void prefetch_next_stretch(const KeyIndex& index) const {
    constexpr std::size_t kStep = 12;
    if (!field_.is_key) return;
    const std::size_t end = std::min<std::size_t>(2 * stretch_.end - stretch_.begin, rows_.size());
    for (std::size_t row = stretch_.end; row < end; row += kStep) index.prefetch(rows_.cell(row, source_));
  }

  void parse_texts(RecentIds* target, std::string_view country) {
    const Kind kind = field_.kind;
    const bool unusual = rows_.unusual_bytes;
    const bool has_rules = kind != Kind::id && kind != Kind::text;
    const auto inspect = [=] [[gnu::noinline]] (std::string_view text) -> Verdict {
      if (unusual && !is_printable_ascii(text)) {
        if (const Verdict problem = inspect_bytes(text)) return problem;
        if (kind == Kind::id) return CellProblem::unprintable_id;
      }
      if (has_rules && !has_form(kind, text, country)) return CellProblem::invalid;
      return text.size() > kUsualValueLength ? CellProblem::overlong : Verdict{};
    };

    const auto is_plain = [needs_care = unusual || has_rules](std::string_view text) {
      return !needs_care && text.size() <= kUsualValueLength;
    };

    if (target != nullptr) {
      prefetch_next_stretch(target->index());
      const auto read = [&](std::string_view text, std::int32_t& row) {
        row = target->find(text);
        return is_plain(text) ? Verdict{} : inspect(text);
      };
      each(column_.ints, read, kNone);
      return;
    }
    std::string_view last;
    Verdict last_verdict;
    Buffer<NoValue> none;
    each(none, [&](std::string_view text, NoValue& /*value*/) {
      if (is_plain(text)) return Verdict{};
      if (!same_id(text, last)) last_verdict = inspect(last = text);
      return last_verdict;
    });
    if (field_.is_reference() && stretch_.begin == 0) column_.ints.assign(rows_.size(), kNone);
  }

  const Rows& rows_;
  Stretch stretch_;
  Column& column_;
  const Field& field_;
  int source_;
  std::uint16_t slot_;
  std::vector<CellProblem>& problems_;
};

}  // namespace

void parse_columns(Batch& batch, const ParseOptions& options, std::vector<CellProblem>& problems) {
  static constexpr Field kExtra{"", Kind::text};
  const auto fields = batch.table().fields;
  batch.columns.resize(batch.layout->sources.size());
  std::vector<std::unique_ptr<RecentIds>> targets(batch.columns.size());
  for (std::size_t slot = 0; slot < options.targets.size(); ++slot) {
    if (options.targets[slot] == nullptr || batch.layout->sources[slot] == kNone) continue;
    targets[slot] = std::make_unique<RecentIds>(*options.targets[slot]);
  }
  Stretch stretch{0, 0};
  do {
    stretch = {stretch.end, std::min(stretch.end + usual::kStretchRows, batch.size())};
    for (std::size_t slot = 0; slot < batch.columns.size(); ++slot) {
      ColumnParser{batch, slot, slot < fields.size() ? fields[slot] : kExtra, stretch, problems}.parse(
          targets[slot].get(), options.country);
    }
  } while (stretch.end < batch.size());
}

}  // namespace gateline
