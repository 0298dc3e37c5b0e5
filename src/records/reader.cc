#include "records/reader.h"

#include <re2/re2.h>

#include <algorithm>

#include "base/characters.h"
#include "base/limits.h"
#include "base/packing.h"
#include "base/text.h"
#include "formats/csv_scan.h"

namespace gateline::records {
namespace {

constexpr std::string_view kNotUtf8 = "The record has bytes that are not text; name the file's --encoding.";

[[gnu::always_inline]] inline bool is_null(const Field& field, const Cell& cell) {
  for (const std::string& marker : field.missing_values) {
    if (marker.size() == cell.text.size() && marker[0] == cell.text[0] && marker == cell.text) return true;
  }
  return cell.text.empty() || cell.kind == json::Kind::null;
}

/// Whether a field's values name things, so that every digit counts.
bool is_identifier(const Contract& contract, int slot) {
  const Field& field = contract.fields[slot];
  if (field.type != FieldType::string) return false;
  const std::vector<int>& key = contract.shape.keys.front();
  const bool is_declared_key = !std::ranges::contains(key, contract.shape.slot(Shape::extra));
  return field.sensitive || ascii_lower(field.name).ends_with("_id") ||
         (is_declared_key && std::ranges::contains(key, slot));
}

/// A spreadsheet saves 4111111111111111 as 4.11111E+15, and so makes one ID of many.
bool is_rounded_number(std::string_view text) {
  if (text.size() < 5 || text[text.size() - 3] != '+') return false;
  static const RE2 scientific{R"(\d([.,]\d+)?[eE]\+[1-9]\d)"};
  return RE2::FullMatch(text, scientific);
}

/// Why a row's cells cannot be told apart, or nothing.
std::string fault_of(const Rows::Irregularity& row, const Layout& layout) {
  if (std::ranges::any_of(row.quoting, [](const auto& cell) { return cell.second != csv::Quoting::stray; })) {
    return "The row has a quote that is never closed, or is not doubled inside a quoted cell.";
  }
  if (row.cells >= layout.named_columns && row.surplus_is_blank) return "";
  return formatted("The row has {}, and the header has {}.", counted(row.cells, "cell"), layout.dialect.columns);
}

}  // namespace

Reader::Reader(const Contract& contract, const Names& names, const Seal* seal, bool lenient)
    : contract_(contract), names_(names), lenient_(lenient), values_(contract.shape.slot(Shape::run_id)) {
  if (!contract.shape.tokens.empty()) tokenizer_.emplace(*seal);
  for (int slot = 0; slot < contract.shape.fields(); ++slot) {
    if (contract.fields[slot].source.starts_with('/') && !contract.fields[slot].constant) pointers_.push_back(slot);
  }
  names.assign({}, places_);
}

Result<> Reader::read(Cutter::Block& block, const Layout& layout) {
  Rows& rows = block.rows;
  const bool is_csv = layout.framing == Framing::csv;
  if (is_csv) {
    GL_TRY(csv::scan(rows, layout.dialect, 0, block.first_line));
    GL_TRY(drop_headers(rows, layout));
  }
  begin(block);
  is_csv ? split_csv(rows, layout) : split_json(rows);

  for (int slot = 0; slot < contract_.shape.fields(); ++slot) {
    const std::optional<std::string>& constant = contract_.fields[slot].constant;
    const Notation notation = layout.notations[slot];
    if (constant || (is_csv && layout.columns[slot] == kNone)) {
      const Cell cell = constant ? Cell{texts_.keep(*constant), json::Kind::string} : Cell{};
      read_field(slot, {}, [&](std::size_t /*row*/) { return cell; });
    } else if (is_csv) {
      const int column = layout.columns[slot];
      read_field(slot, notation, [&](std::size_t row) { return Cell{rows.cell(row, column), json::Kind::string}; });
    } else {
      const Cell* cells = cells_.data() + names_.first_reader(slot) * rows.size();
      read_field(slot, notation, [&](std::size_t row) { return cells[row]; });
    }
  }
  std::ranges::sort(problems_, {}, &Problem::row);
  return {};
}

Result<> Reader::drop_headers(Rows& rows, const Layout& layout) const {
  // Any header has a name in this column, where a record most likely has a number.
  int telling = kNone;
  for (int slot = contract_.shape.fields() - 1; slot >= 0; --slot) {
    const Field& field = contract_.fields[slot];
    const bool tells = field.required && !is_textual(field.type);
    if (layout.columns[slot] != kNone && (telling == kNone || tells)) telling = layout.columns[slot];
  }
  std::size_t kept = 0;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    const std::string_view cell = rows.cell(row, telling);
    const bool is_number = !cell.empty() && cell[0] >= '0' && cell[0] <= '9';
    if (!is_number && std::ranges::contains(layout.header, loose_name(cell))) {
      std::size_t in_place = 0;
      std::size_t names = 0;
      for (std::size_t column = 0; column < rows.columns; ++column) {
        const std::string name = loose_name(rows.cell(row, column));
        in_place += name == layout.header[column] ? 1 : 0;
        names += !name.empty() && std::ranges::contains(layout.header, name) ? 1 : 0;
      }
      if (in_place == rows.columns) continue;
      if (names >= 2 && 2 * names > layout.named_columns) {
        return fail(Blame::data, "line {} is a header with other columns than the first; split the file there",
                    rows.records[row].line);
      }
    }
    rows.records[kept++] = rows.records[row];
  }
  rows.records.resize(kept);
  return {};
}

void Reader::begin(const Cutter::Block& block) {
  const Shape& shape = contract_.shape;
  const std::size_t size = block.rows.size();
  views_.clear();
  for (std::size_t slot = 0; slot < values_.size(); ++slot) {
    auto& [defined, integers, reals, texts] = values_[slot];
    const lake::Type type = shape.columns[slot].type;
    defined.assign(size, std::cmp_greater(slot, shape.slot(Shape::extra)) ? 1 : 0);
    if (type == lake::Type::text || type == lake::Type::text_map) {
      texts.resize(size);
    } else if (type == lake::Type::float64) {
      reals.resize(size);
    } else {
      integers.resize(size);
    }
    views_.emplace_back(defined, integers, reals, texts);
  }
  for (std::size_t row = 0; row < size; ++row) {
    const Rows::Record& record = block.rows.records[row];
    values_[shape.slot(Shape::source_line)].integers[row] = record.line;
    values_[shape.slot(Shape::source_offset)].integers[row] = static_cast<std::int64_t>(block.offset + record.begin);
    values_[shape.slot(Shape::source_size)].integers[row] = std::ssize(block.rows.raw(row));
  }
  whole_.assign(size, 1);
  sound_.assign(size, 1);
  problems_.clear();
  excused_.clear();
  texts_.clear();
  json_.forget();
}

void Reader::split_csv(const Rows& rows, const Layout& layout) {
  for (std::uint32_t row = 0; row < rows.size(); ++row) {
    if (rows.unusual_bytes && !is_utf8(rows.raw(row))) {
      reject(row, kBadEncoding, kNone, std::string{kNotUtf8});
    } else if (const std::uint32_t irregular = rows.records[row].irregularity; irregular != 0) {
      std::string fault = fault_of(rows.irregularities[irregular - 1], layout);
      if (!fault.empty()) reject(row, kMalformed, kNone, std::move(fault));
    }
    if (contract_.shape.sealed) continue;
    for (const auto& [column, name] : layout.others) {
      if (rows.cell(row, column).empty()) continue;
      pack_text(extra_, name);
      pack_text(extra_, rows.cell(row, column));
    }
    keep_extra(row);
  }
}

void Reader::split_json(const Rows& rows) {
  cells_.resize(rows.size() * contract_.fields.size());
  for (std::uint32_t row = 0; row < rows.size(); ++row) {
    std::string_view record = trim(rows.raw(row));
    record = without_bom(record);
    if (record.ends_with(',')) record = trim(record.substr(0, record.size() - 1));
    if (json_.read(record, members_)) {
      split_object(row, record);
    } else if (is_utf8(record)) {
      const bool may_be_deep = std::ranges::count(record, '[') + std::ranges::count(record, '{') > limits::kJsonDepth;
      reject(row, kMalformed, kNone,
             formatted("The record is not one whole JSON object{}.",
                       may_be_deep ? formatted(", or a value nests more than {} deep", limits::kJsonDepth) : ""));
    } else {
      reject(row, kBadEncoding, kNone, std::string{kNotUtf8});
    }
  }
}

void Reader::split_object(std::uint32_t row, std::string_view record) {
  if (!std::ranges::equal(members_, last_names_, same_id, &json::Member::name)) {
    last_names_.resize(members_.size());
    matches_.clear();
    for (std::size_t at = 0; at < members_.size(); ++at) {
      matches_.push_back(names_.match(last_names_[at] = members_[at].name));
    }
    claimed_twice_ = names_.assign(matches_, places_);
    others_.clear();
    for (int at = 0; at < std::ssize(members_) && !contract_.shape.sealed; ++at) {
      if (matches_[at].slot == kNone || places_[matches_[at].slot] != at) others_.push_back(at);
    }
    const auto name_of = [&](int at) { return members_[at].name; };
    std::ranges::sort(others_, {}, name_of);
    repeats_name_ = std::ranges::adjacent_find(others_, {}, name_of) != others_.end();
  }
  if (claimed_twice_ != kNone || repeats_name_)
    return reject(row, kMalformed, claimed_twice_, "The record has a field twice.");

  const auto put = [&](std::size_t slot, const json::Member& member) {
    cells_[slot * sound_.size() + row] = {trim(member.text), member.kind};
  };
  for (std::size_t slot = 0; slot < places_.size(); ++slot)
    put(slot, places_[slot] == kNone ? json::Member{} : members_[places_[slot]]);
  for (const int slot : pointers_) put(slot, json_.at(record, contract_.fields[slot].source));
  for (const int at : others_) {
    if (members_[at].kind == json::Kind::null || trim(members_[at].text).empty()) continue;
    pack_text(extra_, members_[at].name);
    pack_text(extra_, trim(members_[at].text));
  }
  keep_extra(row);
}

void Reader::keep_extra(std::uint32_t row) {
  if (extra_.empty()) return;
  Values& extra = values_[contract_.shape.slot(Shape::extra)];
  extra.defined[row] = 1;
  extra.texts[row] = texts_.keep(view(extra_));
  extra_.clear();
}

template <class CellOf>
void Reader::read_field(int slot, Notation notation, const CellOf& cell_of) {
  const Field& field = contract_.fields[slot];
  const bool is_token = std::ranges::contains(contract_.shape.tokens, slot);
  const bool is_constrained = has_constraints(field);
  const bool is_plain_text = field.type == FieldType::string && !field.form;
  const bool identifies = is_identifier(contract_, slot);
  Values& values = values_[slot];
  std::string complaint;
  for (std::uint32_t row = 0; row < whole_.size(); ++row) {
    if (whole_[row] == 0) continue;
    const Cell cell = cell_of(row);
    if (is_null(field, cell)) {
      if (!field.required) continue;
      const bool is_absent = cell.kind == json::Kind::absent;
      reject_value(row, kMissingField, slot, cell.text,
                   is_absent ? "is required, and the record has no " + printable(field.source)
                             : "is required, and has no value");
      continue;
    }
    if (identifies && is_rounded_number(cell.text)) {
      reject_value(row, kTypeError, slot, cell.text,
                   "is an ID that a spreadsheet has rounded; export the file again with that column as text");
      continue;
    }
    Scalar value{.text = cell.text};
    if (!is_plain_text || cell.kind != json::Kind::string) {
      if (const Flaw* flaw = read_cell(field, notation, cell.text, cell.kind, texts_, value)) {
        reject_value(row, *flaw->rule, slot, cell.text, flaw->complaint);
        continue;
      }
    }
    if (is_constrained && !meets_constraints(field, cell.text, value, complaint)) {
      lenient_ ? excused_.push_back(about(row, kOutOfRange, slot, cell.text, complaint))
               : reject_value(row, kOutOfRange, slot, cell.text, complaint);
    }
    values.defined[row] = 1;
    if (is_token) {
      values.texts[row] = tokenizer_->spell(cell.text, texts_.room(Tokenizer::kSize));
    } else if (is_textual(field.type)) {
      values.texts[row] = value.text;
    } else if (field.type == FieldType::number) {
      values.reals[row] = value.real;
    } else {
      values.integers[row] = value.integer;
    }
  }
}

void Reader::reject(std::uint32_t row, const Rule& rule, int slot, std::string message) {
  whole_[row] = sound_[row] = 0;
  problems_.push_back({row, &rule, slot, std::move(message)});
}

Problem Reader::about(std::uint32_t row, const Rule& rule, int slot, std::string_view value,
                      std::string_view complaint) const {
  const std::string& name = contract_.fields[slot].name;
  if (contract_.shape.sealed || value.empty()) return {row, &rule, slot, formatted("{} {}.", name, complaint)};
  return {row, &rule, slot, formatted("{} '{}' {}.", name, printable(value, 80), complaint),
          to_utf8(value.substr(0, 500))};
}

void Reader::reject_value(std::uint32_t row, const Rule& rule, int slot, std::string_view value,
                          std::string_view complaint) {
  if (std::exchange(sound_[row], 0) != 0) problems_.push_back(about(row, rule, slot, value, complaint));
}

}  // namespace gateline::records
