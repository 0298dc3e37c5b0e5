#pragma once

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <vector>

#include "base/progress.h"
#include "formats/unpack.h"
#include "lake/run.h"
#include "records/devices.h"
#include "records/index.h"
#include "records/notes.h"
#include "records/once.h"
#include "records/reader.h"

namespace gateline::records {

struct Settings {
  const Contract& contract;
  const Policy& policy;
  /// Null unless the contract is sealed.
  const Seal* seal = nullptr;
  Encoding encoding;
  /// The input's name, for findings.
  std::string name;
  /// The commit with which the input first came.
  std::uint64_t arrival = 0;
  /// For a replay: `valid` to judge a record, or else its fate. It is called from several threads.
  std::function<Fate(std::uint64_t digest, std::uint32_t line)> choose;
  /// How much text is checked at a time. The result does not depend on it.
  std::size_t block_bytes = 256 << 10;
};

/// Identifies a record by its original bytes, across runs.
inline std::uint64_t digest_of(std::string_view original, const Seal* seal) {
  return hash_bytes(original, seal != nullptr ? seal->seed() : 0);
}

/// Takes one input's records to their fates. A fate can hang on any other record, so they wait in a spill, typed and
/// with tokens for card data, and only their keys are sorted. Call the methods in their order here.
class Gate {
 public:
  /// Where a record is in the input's text.
  struct Frame {
    std::uint64_t digest, offset;
    std::uint32_t line, size;
  };
  struct Record {
    std::uint32_t ordinal;
    Frame frame;
    Fate fate;
    /// For one that was invalid when it was read.
    const Problem* problem;
    const Layout* layout;
    /// Whether its line alone names it.
    bool owns_line;
  };

  Gate(const Settings& settings, Notes& notes);
  ~Gate();

  Devices& devices() { return devices_; }
  Result<> read(std::span<const Member> members, Progress& progress);
  /// Settles every fate, and stages the new keys. With `recall`, a bad record that is in the ledger is `known`.
  Result<> judge(Index& index, lake::Transaction& transaction, bool recall);
  /// Visits, in order, the records whose fate is wanted. It may run beside write_valid().
  Result<> each(bool (*wanted)(Fate), const std::function<Result<>(const Record&)>& visit) const;
  /// Stages a file for each day. Returns the number of rows in them.
  Result<std::uint64_t> write_valid(lake::Transaction& transaction, const lake::Run& run);

  /// As the reader counted them, less those passed over.
  [[nodiscard]] std::uint64_t total() const { return total_; }
  [[nodiscard]] std::uint64_t count(Fate fate) const { return std::ranges::count(fates_, fate); }
  /// By slot; whole after write_valid().
  [[nodiscard]] const std::vector<Sums>& sums() const { return sums_; }
  std::vector<Key> take_replaced() { return once_.take_replaced(); }

 private:
  struct Work;
  /// What is spilled of a block, beside its pieces: its problems and frames.
  struct Stretch {
    std::uint32_t base, rows;
    Spill::Place place;
    const Layout* layout;
  };
  struct SpilledPiece {
    Spill::Place place;
    std::uint32_t base;
  };
  struct Amount {
    std::uint32_t ordinal;
    int slot;
    std::int64_t units;
  };

  static void pack_stretch(std::span<const Problem> problems, std::span<const Frame> frames, Buffer<char>& out);
  Result<> read_member(const Member& member, Progress& progress);
  Result<> prepare(Work& work);
  Result<> take(Work& work);
  Result<> take_amounts(const Work& work, std::uint32_t base);
  void take_remarks(const Work& work);
  Result<> judge_keys(Index& index, lake::Transaction& transaction);
  Result<> sift_keys(Index& index, lake::Transaction& transaction, std::size_t family, bool judges);
  /// With `recall`, gives the wanted records whose bytes a family of the index has the fate `known`. If the quarantined
  /// are wanted, it stages the others.
  Result<> sift_digests(Index& index, lake::Transaction& transaction, std::size_t family, bool (*wanted)(Fate),
                        bool recall);

  const Settings& settings_;
  const Shape& shape_;
  Notes& notes_;
  Names names_;
  std::vector<std::unique_ptr<Work>> work_;
  std::deque<Layout> layouts_;
  /// The length of the texts before the one at hand.
  std::uint64_t offset_ = 0;

  Spill spill_;
  std::vector<Stretch> stretches_;
  std::map<std::int32_t, std::vector<SpilledPiece>> days_;
  /// The keys have a file of their own, which goes before the rows are written.
  std::optional<Spill> key_spill_{std::in_place};
  std::vector<KeyList> keys_;
  /// Those of the invalid records, which are in no piece.
  Buckets<Amount> amounts_{spill_};
  Fates fates_;
  Once once_{shape_, fates_};
  Devices devices_{settings_.contract, spill_};
  std::uint64_t total_ = 0;
  std::vector<Sums> sums_;
};

}  // namespace gateline::records
