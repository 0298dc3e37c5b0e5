#include <algorithm>

#include "base/limits.h"
#include "base/parallel.h"
#include "base/text.h"
#include "records/gate.h"
#include "records/piece.h"

// The gate's pass over the input.
namespace gateline::records {

/// Each is a file.
constexpr std::size_t kMostDays = 20'000;

/// One block on its way.
struct Gate::Work {
  Work(const Settings& settings, const Names& names, bool lenient)
      : reader(settings.contract, names, settings.seal, lenient), keys(settings.contract.shape) {}

  Cutter::Block block;
  Reader reader;
  KeyMaker keys;
  Fates fates;
  Buffer<Frame> frames;
  Buffer<std::int32_t> days;
  Buffer<std::uint32_t> rows;
  Buffer<char> packed;
  Stretch stretch{};
  std::vector<std::pair<std::int32_t, Spill::Place>> pieces;
};

Gate::Gate(const Settings& settings, Notes& notes)
    : settings_(settings),
      shape_(settings.contract.shape),
      notes_(notes),
      names_(settings.contract),
      sums_(shape_.fields()) {
  for (std::size_t family = 0; family < shape_.keys.size(); ++family) keys_.emplace_back(*key_spill_);
}

Gate::~Gate() = default;

Result<> Gate::read(std::span<const Member> members, Progress& progress) {
  work_.resize(2 * thread_count());
  for (const Member& member : members) {
    Result<> read = read_member(member, progress);
    if (!read && !member.name.empty()) read.error().message.insert(0, printable(member.name) + ": ");
    GL_TRY(read);
  }
  work_.clear();
  if (fates_.empty() && offset_ == 0)
    notes_.add(kShortInput, [&] { return Sample{.file = settings_.name, .note = "The input is empty."}; });
  return {};
}

Result<> Gate::read_member(const Member& member, Progress& progress) {
  Cutter cutter = GL_TRY(Cutter::open(GL_TRY(member.open())));
  Layout& layout = layouts_.emplace_back(GL_TRY(find_layout(cutter.sample(), settings_.contract, names_)));
  layout.name = member.name.empty() ? settings_.name : member.name;
  if (layout.title_lines > 0) {
    const std::string note = formatted("{} above the header, taken for a title.", counted(layout.title_lines, "line"));
    notes_.add(kSkippedLines, [&] { return Sample{.line = 1, .file = layout.name, .note = note}; });
  }
  cutter.begin(layout.framing, layout.dialect, layout.start);

  const auto produce = [&](std::size_t slot) -> Result<bool> {
    if (!work_[slot]) work_[slot] = std::make_unique<Work>(settings_, names_, notes_.tier(kOutOfRange) == Tier::p2);
    const bool more = GL_TRY(cutter.next(work_[slot]->block, settings_.block_bytes));
    work_[slot]->block.offset += offset_;
    progress.done = offset_ + cutter.offset();
    if (progress.done > limits::kUnpackedBytes)
      return refuse("it unpacks to more than {} bytes", grouped(limits::kUnpackedBytes));
    return more;
  };
  GL_TRY(Pipeline{
      work_.size(), produce, [&](std::size_t slot) { return prepare(*work_[slot]); },
      [&](std::size_t slot) {
        return take(*work_[slot]);
      }}.run());
  offset_ += cutter.offset();
  if (cutter.in_array()) {
    notes_.add(kShortInput, [&] {
      return Sample{.file = layout.name, .note = "The JSON array is never closed, so records may be missing."};
    });
  }
  return {};
}

Result<> Gate::prepare(Work& work) {
  GL_TRY(work.reader.read(work.block, layouts_.back()));
  const Rows& rows = work.block.rows;
  const Columns columns = work.reader.columns();
  const auto sound = work.reader.sound();
  work.keys.make(columns, sound, settings_.arrival);

  work.fates.resize(rows.size());
  work.frames.resize(rows.size());
  work.days.resize(rows.size());
  work.rows.clear();
  for (std::uint32_t row = 0; row < rows.size(); ++row) {
    const std::string_view raw = rows.raw(row);
    const std::uint64_t digest = settings_.encoding.name().empty()
                                     ? digest_of(raw, settings_.seal)
                                     : digest_of(settings_.encoding.original(raw), settings_.seal);
    const Rows::Record& record = rows.records[row];
    work.frames[row] = {digest, work.block.offset + record.begin, record.line, static_cast<std::uint32_t>(raw.size())};
    const Fate chosen = settings_.choose ? settings_.choose(digest, record.line) : Fate::valid;
    work.fates[row] = sound[row] != 0 || chosen != Fate::valid ? chosen : Fate::invalid;
    if (sound[row] == 0) continue;
    work.days[row] = day_of(shape_, columns, row);
    work.rows.push_back(row);
  }

  const auto day = [&](std::uint32_t row) { return work.days[row]; };
  if (!std::ranges::is_sorted(work.rows, {}, day)) std::ranges::stable_sort(work.rows, {}, day);
  work.packed.clear();
  pack_stretch(work.reader.problems(), work.frames, work.packed);
  const std::size_t stretch_size = work.packed.size();
  work.pieces.clear();
  for (auto at = work.rows.begin(); at != work.rows.end();) {
    const auto end = std::ranges::upper_bound(at, work.rows.end(), day(*at), {}, day);
    const std::size_t start = work.packed.size();
    pack_piece(columns, {at, end}, work.packed);
    work.pieces.emplace_back(day(*at), Spill::Place{start, work.packed.size() - start});
    at = end;
  }

  const std::uint64_t offset = GL_TRY(spill_.put(view(work.packed))).offset;
  work.stretch = {0, static_cast<std::uint32_t>(rows.size()), {offset, stretch_size}, &layouts_.back()};
  for (auto& piece : work.pieces) piece.second.offset += offset;
  return {};
}

Result<> Gate::take(Work& work) {
  if (fates_.size() + work.fates.size() > limits::kLines)
    return refuse("it has more than {} records", grouped(limits::kLines));
  const std::uint32_t base = work.stretch.base = fates_.size();
  stretches_.push_back(work.stretch);
  fates_.append_range(work.fates);
  total_ += work.fates.size() - std::ranges::count(work.fates, Fate::passed_over);
  for (const auto& [day, place] : work.pieces) days_[day].push_back({place, base});
  if (days_.size() > kMostDays) return refuse("its events are on more than {} days", grouped(kMostDays));
  for (std::size_t family = 0; family < keys_.size(); ++family) GL_TRY(keys_[family].add(work.keys.keys(family), base));
  take_remarks(work);
  GL_TRY(take_amounts(work, base));
  return devices_.follow(work.reader.columns(), work.reader.sound(), base, [&](std::size_t row) {
    if (work.fates[row] != Fate::valid) return;
    notes_.add(kSequenceBackwards, [&] {
      return Sample{.line = work.frames[row].line,
                    .file = layouts_.back().name,
                    .field = shape_.columns[settings_.contract.sequence].name,
                    .note = std::string{kSequenceBackwards.summary}};
    });
  });
}

Result<> Gate::take_amounts(const Work& work, std::uint32_t base) {
  for (int slot = 0; slot < shape_.fields(); ++slot) {
    if (shape_.columns[slot].type != lake::Type::decimal) continue;
    const lake::ColumnValues& amounts = work.reader.columns()[slot];
    __int128 total = 0;
    for (std::size_t row = 0; row < work.fates.size(); ++row) {
      if (amounts.defined[row] != 0 && work.fates[row] != Fate::passed_over) total += amounts.integers[row];
    }
    sums_[slot].total += total;
    for (const Problem& problem : work.reader.problems()) {
      if (amounts.defined[problem.row] != 0) {
        GL_TRY(amounts_.add(stretches_.size() % kBuckets, {base + problem.row, slot, amounts.integers[problem.row]}));
      } else if (work.fates[problem.row] != Fate::passed_over) {
        ++sums_[slot].unread;
      }
    }
  }
  return {};
}

void Gate::take_remarks(const Work& work) {
  const std::string& file = layouts_.back().name;
  for (const Problem& breach : work.reader.excused()) {
    if (work.fates[breach.row] != Fate::valid) continue;
    notes_.add(*breach.rule, [&] {
      return Sample{.line = work.frames[breach.row].line,
                    .file = file,
                    .field = shape_.columns[breach.slot].name,
                    .value = breach.value,
                    .note = breach.message};
    });
  }
  for (int slot = 0; slot < shape_.fields(); ++slot) {
    const Field& field = settings_.contract.fields[slot];
    for (std::size_t row = 0; field.recommended && row < work.fates.size(); ++row) {
      if (work.reader.columns()[slot].defined[row] != 0 || work.fates[row] != Fate::valid) continue;
      notes_.add(kMissingRecommended, [&] {
        return Sample{.line = work.frames[row].line,
                      .file = file,
                      .field = field.name,
                      .note = field.name + " has no value. The record is kept."};
      });
    }
  }
}

}  // namespace gateline::records
