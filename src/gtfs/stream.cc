#include "gtfs/stream.h"

#include <deque>
#include <numeric>

#include "base/parallel.h"
#include "formats/csv_regroup.h"
#include "gtfs/cells.h"
#include "gtfs/keys.h"
#include "gtfs/references.h"

namespace gateline::gtfs {
namespace {

/// The second pass over one table, whose first field names the group and whose other key is the sequence.
template <const Table& T>
class Stream {
 public:
  using Hook = std::function<void(std::span<const Group<T>>, Findings&)>;

  Stream(Reading& reading, const std::vector<Hook>& hooks, Publisher* publisher)
      : reading_(reading),
        file_(reading[T]),
        hooks_(hooks),
        publisher_(publisher),
        regrouper_(file_.survey.scattered_bytes, reading.settings.block_bytes) {
    const Batch& columns = reading.feed[T].batch;
    for (const Field& field : T.fields) {
      targets_.push_back(field.is_reference() ? &index_for(reading.feed, field.references[0]) : nullptr);
    }
    if (!kIsTrips) targets_[kGroup] = &reading.feed.rows<kTrips>().index("shape_id");
    for (std::size_t slot = 0; slot < thread_count() + kSpareSlots; ++slot) {
      work_.emplace_back(Findings{reading.settings.policy}).batch.layout = columns.layout;
    }
    result_.seen.resize(reading.feed[kTrips].batch.size());
  }

  Result<Streamed> run() {
    GL_TRY(take_blocks());
    if (file_.survey.scattered.size() > 0) GL_TRY(take_strays());
    for (Work& work : work_) reading_.findings.absorb(std::move(work.out));
    result_.tally.total = file_.rows;
    return std::move(result_);
  }

 private:
  static constexpr bool kIsTrips = T.name == kStopTimes.name;
  /// Enough for the other threads to go on while a row group is written out.
  static constexpr std::size_t kSpareSlots = 12;
  static constexpr int kGroup = 0;
  static constexpr int kSequence = T.slot(kIsTrips ? "stop_sequence" : "shape_pt_sequence");

  /// A batch and all that is learnt of it. Its memory is used again and again.
  struct Work {
    Findings out;
    Batch batch;
    Verdicts verdicts;
    std::vector<Group<T>> groups;
    std::vector<csv::Regrouper::Stray> strays;
    /// The number of a block or a part.
    std::size_t index = 0;
    std::size_t undecodable_rows = 0;
  };

  [[nodiscard]] std::size_t key_column() const { return reading_.feed[T].batch.layout->sources[kGroup]; }

  Result<> take_blocks() {
    const SourcePtr source = GL_TRY(reading_.reopen(T));
    const std::vector<csv::Survey::Block>& blocks = file_.survey.blocks;
    std::size_t next = 0;
    const auto produce = [&](std::size_t slot) -> Result<bool> {
      if (next == blocks.size()) return false;
      const std::size_t bytes = blocks[next].bytes;
      Rows& rows = work_[slot].batch.rows;
      rows.clear();
      rows.text.reserve(std::max(bytes, reading_.settings.block_bytes) * 9 / 8 + 256);
      if (GL_TRY(source->read_onto(rows.text, bytes)) != bytes) {
        return fail(Blame::outside, "{} changed while it was being read", T.file);
      }
      reading_.progress.done += bytes;
      work_[slot].index = next++;
      return true;
    };
    const auto transform = [&](std::size_t slot) -> Result<> {
      Work& work = work_[slot];
      GL_TRY(csv::scan(work.batch.rows, file_.header.dialect, 0, blocks[work.index].first_line));
      work.strays.clear();
      if (blocks[work.index].has_strays) remove_strays(work);
      judge(work);
      return {};
    };
    const auto consume = [&](std::size_t slot) -> Result<> {
      Work& work = work_[slot];
      file_.rows += work.batch.size() + work.strays.size();
      GL_TRY(regrouper_.add(view(work.batch.rows.text), work.strays));
      return publish(work);
    };
    return Pipeline{work_.size(), produce, transform, consume}.run();
  }

  Result<> take_strays() {
    std::size_t next = 0;
    const auto produce = [&](std::size_t slot) -> Result<bool> {
      work_[slot].index = next;
      return next++ < regrouper_.parts();
    };
    const auto transform = [&](std::size_t slot) -> Result<> {
      Work& work = work_[slot];
      GL_TRY(regrouper_.read(work.index, file_.header.dialect, key_column(), work.batch.rows));
      judge(work);
      return {};
    };
    // A part is larger than a block.
    return Pipeline{thread_count() + 2, produce, transform, [&](std::size_t slot) { return publish(work_[slot]); }}
        .run();
  }

  void remove_strays(Work& work) const {
    Rows& rows = work.batch.rows;
    const std::size_t column = key_column();
    std::string_view key;
    std::optional<std::uint32_t> part;
    std::size_t kept = 0;
    for (std::size_t row = 0; row < rows.size(); ++row) {
      if (const std::string_view cell = rows.cell(row, column); file_.survey.all_scattered || !same_id(cell, key)) {
        key = cell;
        part = file_.survey.is_scattered(key) ? std::optional{regrouper_.part_of(key)} : std::nullopt;
      }
      const Rows::Record& record = rows.records[row];
      if (part) {
        work.strays.push_back({*part, record.begin, record.end, record.line});
      } else {
        rows.records[kept++] = record;
      }
    }
    rows.records.resize(kept);
  }

  void judge(Work& work) const {
    Batch& batch = work.batch;
    work.undecodable_rows = check_cells(batch, file_.header, targets_, reading_.settings, work.out);
    work.verdicts.reset(batch);
    work.groups.clear();
    if (file_.header.status == Status::read) {
      for (int slot = 0; slot < std::ssize(T.fields); ++slot) {
        const Field& field = T.fields[slot];
        if (field.is_reference() && batch.columns[slot].present() && reading_.gate.obstacle(field) == nullptr) {
          report_dangling(batch, slot, work.out);
        }
      }
      find_groups(work);
    }
    std::vector<Fault> faults = work.out.take_faults();
    if (!std::ranges::all_of(work.groups, rises)) put_in_order(work, faults);
    for (const Hook& hook : hooks_) hook(work.groups, work.out);

    std::ranges::move(work.out.take_faults(), std::back_inserter(faults));
    for (Fault& fault : faults) {
      GL_ASSERT(fault.position.batch == &batch);
      work.verdicts.set_aside(std::move(fault));
    }
    apply_header(file_.header, batch, work.verdicts);
    reading_.gate.follow_references(batch, work.verdicts);
    if (kIsTrips && work.verdicts.quarantined() > 0) lose_whole_trips(work);
  }

  /// Rows without a readable ID are in no group.
  static void find_groups(Work& work) {
    const Batch& batch = work.batch;
    const Buffer<std::int32_t>& trips = batch.columns[kGroup].ints;
    for (std::uint32_t begin = 0, end = 0; begin < batch.size(); begin = end) {
      const std::string_view id = batch.text(begin, kGroup);
      std::int32_t trip = trips[begin];
      // The text decides, as it did in the survey, even where a malformed row has lost its link to the trip.
      for (++end; end < batch.size() && ((trip != kNone && trips[end] == trip) || batch.text(end, kGroup) == id);
           ++end) {
        trip = std::max(trip, trips[end]);
      }
      if (trip != kNone || batch.has(begin, kGroup)) work.groups.push_back({{batch, begin, end}, id, trip});
    }
  }

  static bool rises(const Group<T>& group) {
    const std::int32_t* sequence = &group.batch().columns[kSequence].ints[group.front().index()];
    bool rising = true;
    for (std::size_t at = 1; at < group.size(); ++at) rising &= sequence[at - 1] < sequence[at];
    return rising;
  }

  /// Sorts each group by sequence, and judges the rows that repeat one.
  static void put_in_order(Work& work, std::vector<Fault>& faults) {
    Batch& batch = work.batch;
    Buffer<std::uint64_t> keys(batch.size());
    Buffer<std::uint32_t> order(batch.size()), moved_to(batch.size());
    std::ranges::iota(order, 0);
    for (const Group<T>& group : work.groups) {
      if (rises(group)) continue;
      const std::uint32_t begin = group.front().index();
      const std::uint32_t end = begin + group.size();
      std::uint64_t sequence = 0;  // A row without one stays after the row before it.
      for (std::uint32_t row = begin; row < end; ++row) {
        if (batch.has(row, kSequence)) sequence = batch.integer(row, kSequence);
        keys[row] = sequence << 32 | row;
      }
      std::sort(keys.begin() + begin, keys.begin() + end);
      for (std::uint32_t row = begin; row < end; ++row) order[row] = static_cast<std::uint32_t>(keys[row]);
    }
    batch.reorder(order);
    for (std::uint32_t row = 0; row < batch.size(); ++row) moved_to[order[row]] = row;
    for (Fault& fault : faults) fault.position.row = moved_to[fault.position.row];

    Repeats repeats{batch, work.verdicts, work.out};
    for (const Group<T>& group : work.groups) {
      std::optional<std::uint32_t> first;
      for (const Row<T> each : group) {
        const std::uint32_t row = each.index();
        if (!batch.has(row, kSequence)) continue;
        if (first && batch.integer(*first, kSequence) == batch.integer(row, kSequence)) {
          repeats.judge(*first, row);
        } else {
          first = row;
        }
      }
    }
  }

  /// The gravest cause among a group's lost rows.
  static std::optional<Cause> cause_in(const Group<T>& group, const Verdicts& verdicts) {
    std::optional<Cause> gravest;
    for (const Row<T> row : group) {
      if (verdicts.fate(row.index()) != Fate::quarantined) continue;
      if (const Cause& cause = verdicts.cause(row.index()); !gravest || cause.tier < gravest->tier) gravest = cause;
    }
    return gravest;
  }

  static void lose_whole_trips(Work& work) {
    for (const Group<T>& trip : work.groups) {
      if (const std::optional<Cause> cause = cause_in(trip, work.verdicts)) {
        for (const Row<T> row : trip) work.verdicts.take_along(row.index(), kNone, Loss::row, *cause);
      }
    }
  }

  Result<> publish(const Work& work) {
    const Verdicts& verdicts = work.verdicts;
    file_.undecodable_rows += work.undecodable_rows;
    result_.tally += verdicts.tally();
    for (const Group<T>& group : work.groups) {
      if (group.trip == kNone) continue;
      GL_ASSERT(!result_.seen[group.trip]);
      result_.seen[group.trip] = true;
      if (std::ranges::any_of(group, [&](Row<T> row) { return verdicts.fate(row.index()) == Fate::valid; })) continue;
      if (const std::optional<Cause> cause = cause_in(group, verdicts)) result_.lost.emplace_back(group.trip, *cause);
    }
    if (work.batch.size() == 0) return {};
    reading_.progress.done += work.batch.rows.text.size();
    if (publisher_ == nullptr) return {};
    GL_TRY(publisher_->write_valid(work.batch, verdicts));
    return publisher_->write_ledger(work.batch, verdicts);
  }

  Reading& reading_;
  Reading::File& file_;
  const std::vector<Hook>& hooks_;
  Publisher* publisher_;
  std::vector<const KeyIndex*> targets_;
  csv::Regrouper regrouper_;
  std::deque<Work> work_;
  Streamed result_;
};

}  // namespace

Result<Streamed> stream(const Table& table, Reading& reading, const Context& context, Publisher* publisher) {
  if (!reading.has(table)) return Streamed{.seen = std::vector<bool>(reading.feed[kTrips].batch.size())};
  if (&table == &kStopTimes) return Stream<kStopTimes>{reading, context.trips, publisher}.run();
  return Stream<kShapes>{reading, context.shapes, publisher}.run();
}

}  // namespace gateline::gtfs
