#include "fares/align.h"

#include <map>
#include <set>

#include "base/parallel.h"
#include "fares/tables.h"

namespace gateline::fares {
namespace {

constexpr std::int32_t kOverhang = ServiceDay::kMostOverhang;

/// For each service date, the sum of the hashes of some taps' IDs.
using Digests = std::map<Date, std::uint64_t>;

class Aligner {
 public:
  Aligner(const lake::FeedLog& log, lake::Transaction& transaction, const AlignSources& sources)
      : log_(log),
        transaction_(transaction),
        sources_(sources),
        aligned_(fares_table(log.store(), kAlignedTaps, log.feed_id())) {}

  Result<std::vector<AlignedDay>> run(Period period) {
    if (sources_.devices) GL_TRY(devices_.read(*sources_.devices, names_));
    const std::vector<Date> stored = GL_TRY(aligned_.days());
    std::set<Date> dates{std::from_range, stored};
    for (const Date day : GL_TRY(sources_.taps.days())) {
      for (Date date = day + -(kOverhang + 1); date <= day + 1; date = date + 1) dates.insert(date);
    }

    std::vector<AlignedDay> days;
    std::set<Date> upset;
    Interval covered{INT64_MAX, INT64_MIN};
    for (const Date date : dates) {
      if (!period.holds(date)) continue;
      const Interval interval = GL_TRY(sources_.interval_of(date));
      covered = {std::min(covered.begin, interval.begin), std::max(covered.end, interval.end)};
      auto groups = GL_TRY(sources_.taps.row_groups(interval.days(), "tap_timestamp", interval));
      if (groups.empty() && GL_TRY(aligned_.files({date, date})).empty()) continue;
      Digests others;
      days.push_back(GL_TRY(write(date, interval, std::move(groups), false, others)));
      for (const Date other : stored) {
        if (period.holds(other) || std::abs(other - date) > kOverhang + 1) continue;
        if (!GL_TRY(holds_just(other, interval, others[other]))) upset.insert(other);
      }
    }
    for (const Date date : upset) {
      const Interval interval = GL_TRY(sources_.interval_of(date)).within(covered);
      auto groups = GL_TRY(sources_.taps.row_groups(interval.days(), "tap_timestamp", interval));
      Digests ignored;
      days.push_back(GL_TRY(write(date, covered, std::move(groups), true, ignored)));
    }
    std::ranges::sort(days, {}, &AlignedDay::date);
    return days;
  }

 private:
  /// Whether a stored day's taps in an interval are those of a digest. A day that is not there needs none.
  [[nodiscard]] Result<bool> holds_just(Date date, Interval interval, std::uint64_t digest) const {
    if (GL_TRY(aligned_.files({date, date})).empty()) return true;
    const std::vector<lake::ColumnSpec> columns{{"tap_timestamp", lake::Type::timestamp}, {"transaction_id"}};
    const auto subtract = [&](const lake::ParquetBatch& batch) {
      for (std::size_t row = 0; row < batch.rows; ++row) {
        if (interval.holds(seconds_of(batch.columns[0].integers[row])))
          digest -= hash_bytes(batch.columns[1].texts[row]);
      }
      return Result<>{};
    };
    for (const auto& [file, index] : GL_TRY(aligned_.row_groups({date, date}, "tap_timestamp", interval)))
      GL_TRY(lake::read_parquet(log_.store(), file.key, columns, subtract, index));
    return digest == 0;
  }

  /// For the taps of an interval, which is within that of `date`.
  Result<> prepare(Service& service, Date date, Interval interval) {
    if (sources_.positions) GL_TRY(service.tracks.read(*sources_.positions, interval.widened(kBlockMemory), names_));
    for (Date other = date + -kOverhang; other <= date + (kOverhang + 1); other = other + 1) {
      if (other != date && ServiceDay::interval_of(other, sources_.zone, 0).begin >= interval.end) break;
      if (other != date && GL_TRY(sources_.interval_of(other)).within(interval).empty()) continue;
      service.days.emplace_back(other, sources_.zone, GL_TRY(sources_.timetable_on(other))).learn(names_);
    }
    return {};
  }

  /// Matches the taps of an interval and stages those of one date; if asked, with its stored taps of other times.
  Result<AlignedDay> write(Date date, Interval redone, std::vector<StoredTable::RowGroup> groups, bool keeps_rest,
                           Digests& others) {
    const Interval interval = GL_TRY(sources_.interval_of(date)).within(redone);
    Service service{sources_.limits, devices_};
    GL_TRY(prepare(service, date, interval));
    lake::Sink* const sink = GL_TRY(replace_day(log_, transaction_, kAlignedTaps, date));
    AlignedFile file{*sink, *std::ranges::find(service.days, date, &ServiceDay::date), names_};
    if (keeps_rest) {
      for (const StoredTable::File& old : GL_TRY(aligned_.files({date, date})))
        GL_TRY(file.copy(log_.store(), old.key, redone));
    }

    const std::size_t slots = std::min<std::size_t>(2 * thread_count(), 16);
    std::vector<TapBlock> blocks(slots);
    std::vector<Matcher> matchers(slots, Matcher{service});
    std::vector<Digests> digests(slots);
    TapReader reader{sources_.taps, std::move(groups), interval, names_};
    const auto match = [&](std::size_t slot) {
      TapBlock& block = blocks[slot];
      block.matches.clear();
      block.kept.clear();
      for (std::uint32_t row = 0; row < block.taps.size(); ++row) {
        const Date found = block.matches.emplace_back(matchers[slot].match(block.taps[row])).date;
        if (found == date) {
          block.kept.push_back(row);
        } else {
          digests[slot][found] += hash_bytes(block.id(row));
        }
      }
      return Result<>{};
    };
    GL_TRY(Pipeline{
        slots, [&](std::size_t slot) { return reader.next(blocks[slot]); }, match,
        [&](std::size_t slot) {
          return file.write(blocks[slot]);
        }}.run());
    for (const Digests& some : digests) {
      for (const auto& [other, digest] : some) others[other] += digest;
    }
    return file.close();
  }

  const lake::FeedLog& log_;
  lake::Transaction& transaction_;
  const AlignSources& sources_;
  StoredTable aligned_;
  Vocabulary names_;
  DeviceMap devices_;
};

}  // namespace

Result<std::vector<AlignedDay>> align(const lake::FeedLog& log, lake::Transaction& transaction,
                                      const AlignSources& sources, Period period) {
  return Aligner{log, transaction, sources}.run(period);
}

}  // namespace gateline::fares
