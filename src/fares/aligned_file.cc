#include "fares/aligned_file.h"

#include "fares/tables.h"

namespace gateline::fares {
namespace {

/// In the order of aligned_tap_columns().
enum Column : std::uint8_t {
  transaction_id,
  tap_timestamp,
  device_id,
  fare_media_type,
  transaction_type,
  amount,
  currency,
  vehicle_id,
  trip_id,
  start_secs,
  route_id,
  stop_id,
  stop_sequence,
  method,
  reason,
  time_gap_secs,
  distance_m,
  ambiguous,
  version_id,
  source_run_id,
  source_line,
  column_count,
};

/// A value for each of the rows.
template <class T, class ValueOf>
std::span<const T> gather(std::span<const std::uint32_t> rows, const ValueOf& value_of) {
  thread_local Buffer<T> values;
  values.resize(rows.size());
  std::ranges::transform(rows, values.begin(), value_of);
  return values;
}

struct Sparse {
  lake::Defined defined;
  std::span<const std::int32_t> values;
};

/// The same, with kNone as null.
template <class ValueOf>
Sparse gather_sparse(std::span<const std::uint32_t> rows, const ValueOf& value_of) {
  thread_local Buffer<std::uint8_t> flags;
  thread_local Buffer<std::int32_t> numbers;
  flags.resize(rows.size());
  numbers.resize(rows.size());
  std::uint8_t* defined = flags.data();
  std::int32_t* end = numbers.data();
  for (const std::uint32_t row : rows) {
    const std::int32_t value = *end = value_of(row);
    end += * defined++ = value != kNone ? 1 : 0;
  }
  return {flags, {numbers.data(), end}};
}

void copy_rows(const lake::ColumnValues& from, lake::Type type, std::span<const std::uint32_t> rows,
               lake::ColumnWriter& to) {
  Buffer<std::uint8_t> defined;
  Buffer<std::uint32_t> filled;
  for (const std::uint32_t row : rows) {
    if (defined.emplace_back(from.defined[row]) != 0) filled.push_back(row);
  }
  const auto integer = [&](std::uint32_t row) { return from.integers[row]; };
  switch (type) {
    case lake::Type::text:
      return to.write(defined, gather<std::string_view>(filled, [&](std::uint32_t row) { return from.texts[row]; }));
    case lake::Type::boolean:
      return to.write(defined, gather<std::uint8_t>(filled, integer));
    case lake::Type::int32:
      return to.write(defined, gather<std::int32_t>(filled, integer));
    default:
      return to.write(defined, gather<std::int64_t>(filled, integer));
  }
}

template <std::size_t N>
void count(const std::array<std::string_view, N>& names, std::string_view name, std::array<std::uint64_t, N>& counts) {
  if (const auto found = std::ranges::find(names, name); found != names.end()) ++counts[found - names.begin()];
}

}  // namespace

AlignedFile::AlignedFile(lake::Sink& sink, const ServiceDay& day, const Vocabulary& names)
    : writer_(sink, aligned_tap_columns()), timetable_(*day.timetable), names_(names), counts_{day.date} {
  GL_ASSERT(aligned_tap_columns().size() == column_count);
}

Result<> AlignedFile::copy(lake::Store& store, const std::string& key, Interval except) {
  counts_.is_neighbour = true;
  Buffer<std::uint32_t> rows;
  return lake::read_parquet(store, key, aligned_tap_columns(), [&](const lake::ParquetBatch& batch) {
    rows.clear();
    for (std::uint32_t row = 0; row < batch.rows; ++row) {
      if (except.holds(seconds_of(batch.columns[tap_timestamp].integers[row]))) continue;
      rows.push_back(row);
      count(kMethods, batch.columns[method].texts[row], counts_.by_method);
      count(kLacks, batch.columns[reason].texts[row], counts_.by_lack);
      counts_.ambiguous += batch.columns[ambiguous].integers[row];
    }
    for (std::size_t index = 0; index < column_count && !rows.empty(); ++index)
      copy_rows(batch.columns[index], aligned_tap_columns()[index].type, rows, writer_.column(index));
    writer_.end_batch(rows.size());
    return Result<>{};
  });
}

Result<> AlignedFile::write(const TapBlock& block) {
  if (block.kept.empty()) return {};
  for (const std::uint32_t row : block.kept) {
    const Match& match = block.matches[row];
    ++counts_.by_method[std::to_underlying(match.method)];
    if (match.lack != Lack::none) ++counts_.by_lack[std::to_underlying(match.lack)];
    counts_.ambiguous += match.is_ambiguous ? 1 : 0;
  }
  for (std::size_t index = 0; index < column_count; ++index) write_column(index, block);
  writer_.end_batch(block.kept.size());
  return {};
}

void AlignedFile::write_column(std::size_t index, const TapBlock& block) {
  lake::ColumnWriter& column = writer_.column(index);
  const std::span<const std::uint32_t> rows = block.kept;
  const auto of = [](const auto& items, auto member) {
    return [first = items.data(), member](std::uint32_t row) { return first[row].*member; };
  };
  const auto numbers = [&](const auto& value_of) {
    const Sparse sparse = gather_sparse(rows, value_of);
    column.write(sparse.defined, sparse.values);
  };
  const auto keyed = [&](const auto& key_of, const lake::TextOfKey& text_of) {
    const Sparse sparse = gather_sparse(rows, key_of);
    column.write_keyed(sparse.defined, sparse.values, text_of);
  };
  std::string text;
  // The reader is adding to the vocabulary meanwhile.
  const auto among = [&](const Names& names) {
    return [&](std::int32_t key) -> std::string_view { return text = names.copy(key); };
  };
  const auto among_either = [](const Names& own, const Names& foreign) {
    return [&](std::int32_t key) { return key < own.size() ? own.text(key) : foreign.text(key - own.size()); };
  };
  using Cargo = TapBlock::Cargo;
  switch (index) {
    case transaction_id:
      return column.write({}, gather<std::string_view>(rows, [&](std::uint32_t row) { return block.id(row); }));
    case tap_timestamp:
      return column.write({}, gather<std::int64_t>(rows, of(block.taps, &Tap::micros)));
    case device_id:
      return keyed(of(block.taps, &Tap::device), among(names_.devices));
    case fare_media_type:
      return keyed(of(block.cargo, &Cargo::media), among(names_.media));
    case transaction_type:
      return keyed(of(block.cargo, &Cargo::is_refund), [](std::int32_t key) { return key != 0 ? kRefund : "fare"; });
    case amount:
      return column.write({}, gather<std::int64_t>(rows, of(block.cargo, &Cargo::amount)));
    case currency:
      return keyed(of(block.cargo, &Cargo::currency), among(names_.currencies));
    case vehicle_id:
      return keyed(of(block.matches, &Match::vehicle), among(names_.vehicles));
    case trip_id:
      return keyed(of(block.matches, &Match::trip), among_either(timetable_.trip_ids, names_.trips));
    case start_secs:
      return numbers(of(block.matches, &Match::start));
    case route_id:
      return keyed(of(block.matches, &Match::route), among_either(timetable_.route_ids, names_.routes));
    case stop_id:
      return keyed(of(block.matches, &Match::stop), [&](std::int32_t key) { return timetable_.stop_ids.text(key); });
    case stop_sequence:
      return numbers(of(block.matches, &Match::sequence));
    case method:
      return keyed([&](std::uint32_t row) { return std::to_underlying(block.matches[row].method); },
                   [](std::int32_t key) { return kMethods[key]; });
    case reason:
      return keyed(
          [&](std::uint32_t row) {
            const Lack lack = block.matches[row].lack;
            return lack == Lack::none ? kNone : std::to_underlying(lack);
          },
          [](std::int32_t key) { return kLacks[key]; });
    case time_gap_secs:
      return numbers(of(block.matches, &Match::gap));
    case distance_m:
      return numbers(of(block.matches, &Match::distance));
    case ambiguous:
      return column.write({}, gather<std::uint8_t>(rows, of(block.matches, &Match::is_ambiguous)));
    case version_id:
      return timetable_.calendar ? column.write_constant(rows.size(), timetable_.version_id)
                                 : column.write_nulls(rows.size());
    case source_run_id:
      return keyed(of(block.cargo, &Cargo::run), among(names_.runs));
    default:
      return column.write({}, gather<std::int64_t>(rows, of(block.cargo, &Cargo::line)));
  }
}

Result<AlignedDay> AlignedFile::close() {
  const std::uint64_t rows = GL_TRY(writer_.close());
  GL_ASSERT(rows == counts_.taps());
  return counts_;
}

}  // namespace gateline::fares
