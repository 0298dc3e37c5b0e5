#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>

namespace gateline {

/// Picks a field's parser, its checks and its type in the lake.
enum class Kind : std::uint8_t {
  id,
  text,
  url,
  email,
  phone,
  language,
  timezone,
  currency,
  color,  // Stored as text.
  integer,
  enumeration,
  time,
  date,
  real,
  latitude,
  longitude,
  money,
};

constexpr bool is_text(Kind kind) { return kind <= Kind::color; }
constexpr bool is_real(Kind kind) { return kind == Kind::real || kind == Kind::latitude || kind == Kind::longitude; }
/// Money is exact, to this many decimals.
inline constexpr int kMoneyScale = 6;

enum class Need : std::uint8_t {
  optional,
  recommended,
  /// The column must be there, but a blank has a meaning.
  column,
  required,
};

enum class Sign : std::uint8_t { any, non_negative, positive, non_zero };

/// What a bad value in a field does to the data.
enum class Harm : std::uint8_t {
  /// The row is still true without it.
  cell,
  /// The row would be false without it.
  row,
  /// As `row`, and the data as a whole cannot be trusted.
  vital,
};

struct Reference {
  std::string_view table;
  std::string_view field;
};

struct Field {
  std::string_view name;
  Kind kind;
  Need need = Need::optional;
  Harm harm = Harm::cell;
  Sign sign = Sign::any;
  /// Bit n is set if an enumeration lists n.
  std::uint32_t listed = 0;
  bool is_key = false;
  /// Rows can be looked up by it. Keys of one field and the targets of references always can.
  bool is_indexed = false;
  /// Riders read it, so it should be in mixed case.
  bool is_rider_facing = false;
  /// A value must be in the first of these, or else in the second.
  std::array<Reference, 2> references{};
  /// The row referred to cannot stand once all the rows that refer to it here are gone.
  bool sustains_parent = false;

  template <class T>
  [[nodiscard]] constexpr Field with(T Field::* member, T value) const {
    Field copy = *this;
    copy.*member = value;
    return copy;
  }

  [[nodiscard]] constexpr bool is_reference() const { return !references[0].table.empty(); }

  [[nodiscard]] constexpr Field needs(Need value) const { return with(&Field::need, value); }
  /// Required, though its row can stand without it, as a name can.
  [[nodiscard]] constexpr Field expected() const { return needs(Need::required); }
  [[nodiscard]] constexpr Field required() const { return expected().costs_row(); }
  [[nodiscard]] constexpr Field costs_row() const { return with(&Field::harm, Harm::row); }
  [[nodiscard]] constexpr Field vital() const { return with(&Field::harm, Harm::vital); }
  [[nodiscard]] constexpr Field key() const { return with(&Field::is_key, true).costs_row(); }
  [[nodiscard]] constexpr Field indexed() const { return with(&Field::is_indexed, true); }
  [[nodiscard]] constexpr Field rider_facing() const { return with(&Field::is_rider_facing, true); }
  [[nodiscard]] constexpr Field is(Sign value) const { return with(&Field::sign, value); }
  [[nodiscard]] constexpr Field sustains() const { return with(&Field::sustains_parent, true); }
  /// Lists the values from `least` to `most`, beside any listed already.
  [[nodiscard]] constexpr Field lists(int least, int most) const {
    return with(&Field::listed, listed | ((2U << most) - (1U << least)));
  }
  [[nodiscard]] constexpr Field refers(Reference first, Reference second = {}) const {
    return with(&Field::references, std::array{first, second});
  }
};

struct Table {
  std::string_view name;
  std::string_view file;
  std::span<const Field> fields;

  /// The position of a field, or -1.
  [[nodiscard]] constexpr int slot(std::string_view field) const {
    for (int at = 0; at < std::ssize(fields); ++at) {
      if (fields[at].name == field) return at;
    }
    return -1;
  }
};

}  // namespace gateline
