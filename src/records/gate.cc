#include "records/gate.h"

#include <algorithm>

#include "base/packing.h"
#include "lake/layout.h"
#include "records/part.h"

namespace gateline::records {

Result<> Gate::judge(Index& index, lake::Transaction& transaction, bool recall) {
  const auto is_valid = [](Fate fate) { return fate == Fate::valid; };
  if (index.has(Index::kSuperseded)) GL_TRY(sift_digests(index, transaction, Index::kSuperseded, is_valid, true));
  // A leap that comes again may lack the neighbours that showed it up.
  const bool recalls_leaps = recall && settings_.contract.max_speed_kph > 0 && index.has(Index::kSetAside);
  if (recalls_leaps) GL_TRY(sift_digests(index, transaction, Index::kSetAside, is_valid, true));
  GL_TRY(judge_keys(index, transaction));
  keys_.clear();
  key_spill_.reset();
  // A replay may be the first run of its input that is published, so its bad records are staged too.
  return sift_digests(index, transaction, Index::kSetAside, is_quarantined, recall);
}

/// Stages the keys of a family that stand, after judging them if asked to.
Result<> Gate::sift_keys(Index& index, lake::Transaction& transaction, std::size_t family, bool judges) {
  const int reach = std::ranges::contains(shape_.keys[family], shape_.event) ? 0 : shape_.window_days;
  const Index::Judge judge = [&](std::span<const Key> fresh, std::span<const Key> known) {
    family == 0 ? once_.judge_first_key(fresh, known) : once_.judge_further_key(fresh, known);
  };
  // A superseded record's content is kept, so that it cannot come again as a correction.
  const auto keeps = [&](const Key& key) {
    return fates_[key.ordinal] == Fate::valid || (family == 0 && fates_[key.ordinal] == Fate::superseded);
  };
  return index.sift(transaction, family, keys_[family], reach, judges ? judge : nullptr, keeps);
}

Result<> Gate::judge_keys(Index& index, lake::Transaction& transaction) {
  // Each round takes time in proportion to the whole input. What is beaten after the last stays in the ledger.
  constexpr int kMostRounds = 8;
  const bool loses_leaps = notes_.tier(kImplausible) != Tier::p2;
  const auto is_beaten = [](Fate fate) { return fate == Fate::conflict || fate == Fate::superseded; };
  // How many were valid when each family was staged.
  std::vector<std::uint64_t> staged(keys_.size());
  std::uint64_t valid = 0;
  for (int round = 1;; ++round) {
    for (std::size_t family = 0; family < keys_.size(); ++family) {
      GL_TRY(sift_keys(index, transaction, family, true));
      staged[family] = count(Fate::valid);
    }
    if (loses_leaps) GL_TRY(devices_.find_leaps(fates_, [&](std::uint32_t leap) { fates_[leap] = Fate::implausible; }));
    valid = count(Fate::valid);
    if (valid == staged.front() || round == kMostRounds || std::ranges::none_of(fates_, is_beaten)) break;
    // A record that won its first key has fallen since, so those that it beat are judged again without it.
    std::ranges::replace_if(fates_, is_beaten, Fate::valid);
  }
  // Nor must it hold the keys that it won.
  for (std::size_t family = 0; family < keys_.size(); ++family) {
    if (staged[family] != valid) GL_TRY(sift_keys(index, transaction, family, false));
  }
  if (loses_leaps) return {};
  return devices_.find_leaps(fates_, [&](std::uint32_t ordinal) {
    notes_.add(kImplausible, [&] {
      return Sample{.file = settings_.name, .note = formatted("Record {} moves too fast.", ordinal + 1)};
    });
  });
}

Result<> Gate::sift_digests(Index& index, lake::Transaction& transaction, std::size_t family, bool (*wanted)(Fate),
                            bool recall) {
  KeyList digests{spill_};
  GL_TRY(each(wanted,
              [&](const Record& record) { return digests.add(Key::of_digest(record.frame.digest, record.ordinal)); }));
  const Index::Judge judge = [&](std::span<const Key> fresh, std::span<const Key> known) {
    if (known.empty()) return;
    for (const Key& key : fresh) fates_[key.ordinal] = Fate::known;
  };
  const Index::Keep keep = [&](const Key& key) { return fates_[key.ordinal] != Fate::known; };
  return index.sift(transaction, family, digests, 0, recall ? judge : nullptr,
                    wanted == is_quarantined ? keep : nullptr);
}

/// Of a frame's offset and line, only the step from the record before is kept.
void Gate::pack_stretch(std::span<const Problem> problems, std::span<const Frame> frames, Buffer<char>& out) {
  pack_number(out, problems.size());
  for (const Problem& problem : problems) {
    pack_number(out, problem.row);
    pack_number(out, std::ranges::find(kRules, problem.rule) - kRules.begin());
    append(out, bytes_of(problem.slot));
    pack_text(out, problem.message);
    pack_text(out, problem.value);
  }
  char* at = extend(out, frames.size() * 4 * kMostPackedNumber);
  for (Frame last{}; const Frame& frame : frames) {
    at = std::ranges::copy(bytes_of(frame.digest), at).out;
    at = pack_number(at, frame.offset - last.offset - last.size);
    at = pack_number(at, frame.line - last.line);
    at = pack_number(at, frame.size);
    last = frame;
  }
  out.resize(at - out.data());
}

Result<> Gate::each(bool (*wanted)(Fate), const std::function<Result<>(const Record&)>& visit) const {
  std::array<bool, std::to_underlying(Fate::implausible) + 1> wanted_fates{};
  for (std::size_t fate = 0; fate < wanted_fates.size(); ++fate) wanted_fates[fate] = wanted(static_cast<Fate>(fate));
  const auto is_wanted = [&](Fate fate) { return wanted_fates[std::to_underlying(fate)]; };
  Buffer<char> packed;
  for (const Stretch& stretch : stretches_) {
    const std::span<const Fate> fates = std::span{fates_}.subspan(stretch.base, stretch.rows);
    if (std::ranges::none_of(fates, is_wanted)) continue;
    packed.clear();
    GL_TRY(spill_.read_onto(stretch.place, packed));
    Unpacker in{packed.data()};
    const auto small = [&] { return static_cast<std::uint32_t>(in.number()); };
    std::vector<Problem> problems(in.number());
    for (Problem& problem : problems)
      problem = {small(), kRules[in.number()], in.plain<int>(), std::string{in.text()}, std::string{in.text()}};
    const bool owns_line = stretch.layout == &layouts_.front() && stretch.layout->framing != Framing::elements;
    Frame frame{};
    for (std::uint32_t row = 0; row < stretch.rows; ++row) {
      frame = {in.plain<std::uint64_t>(), frame.offset + frame.size + in.number(), frame.line + small(), small()};
      if (!is_wanted(fates[row])) continue;
      const auto problem = std::ranges::lower_bound(problems, row, {}, &Problem::row);
      const bool has_problem = problem != problems.end() && problem->row == row;
      GL_TRY(
          visit({stretch.base + row, frame, fates[row], has_problem ? &*problem : nullptr, stretch.layout, owns_line}));
    }
  }
  return {};
}

Result<std::uint64_t> Gate::write_valid(lake::Transaction& transaction, const lake::Run& run) {
  // A record without an event time goes under the day of its run.
  if (const auto undated = days_.extract(kNoDay)) days_[run.started.date().days].append_range(undated.mapped());
  std::uint64_t rows = 0;
  for (const auto& [day, pieces] : days_) {
    const std::string key =
        lake::day_partition(lake::records_root(shape_.table), run.feed_id, Date{day}) + lake::part_name(run.sequence);
    PartWriter writer{transaction, key, lake::Turn::middle, shape_, run.id, sums_};
    for (const SpilledPiece& piece : pieces)
      GL_TRY(spill_.read(piece.place, writer.add(piece.place.size, std::span{fates_}.subspan(piece.base))));
    rows += GL_TRY(writer.close());
  }
  Buffer<Amount> amounts;
  for (std::size_t bucket = 0; bucket < kBuckets; ++bucket) {
    GL_TRY(amounts_.load(bucket, amounts));
    for (const Amount& amount : amounts) sums_[amount.slot].add(fates_[amount.ordinal], amount.units);
  }
  return rows;
}

}  // namespace gateline::records
