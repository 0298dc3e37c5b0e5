#pragma once

#include "fares/tap_block.h"
#include "lake/parquet_writer.h"

namespace gateline::fares {

/// What a service date's file holds.
struct AlignedDay {
  [[nodiscard]] std::uint64_t taps() const { return by_method[0] + by_method[1] + by_method[2] + by_method[3]; }
  [[nodiscard]] std::uint64_t count(Method method) const { return by_method[std::to_underlying(method)]; }
  [[nodiscard]] std::uint64_t with_trip() const { return count(Method::realtime) + count(Method::schedule); }

  Date date;
  std::array<std::uint64_t, kMethods.size()> by_method{};
  std::array<std::uint64_t, kLacks.size()> by_lack{};
  std::uint64_t ambiguous = 0;
  /// It is outside the period, and only the taps that it shares hours with were matched again.
  bool is_neighbour = false;
};

/// Writes a date's file of aligned_taps, for one thread at a time.
class AlignedFile {
 public:
  AlignedFile(lake::Sink& sink, const ServiceDay& day, const Vocabulary& names);

  /// Takes the rows of an earlier file, less those of an interval.
  Result<> copy(lake::Store& store, const std::string& key, Interval except);
  Result<> write(const TapBlock& block);
  Result<AlignedDay> close();

 private:
  void write_column(std::size_t index, const TapBlock& block);

  lake::ParquetWriter writer_;
  const Timetable& timetable_;
  const Vocabulary& names_;
  AlignedDay counts_;
};

}  // namespace gateline::fares
