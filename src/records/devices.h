#pragma once

#include <functional>
#include <vector>

#include "base/geo.h"
#include "lake/commit.h"
#include "records/contract.h"
#include "records/fate.h"
#include "records/keys.h"

namespace gateline::records {

/// The checks that follow a device from one record to the next. The last that is known of each device is kept in
/// _index/, so they carry on from one run to the next.
class Devices {
 public:
  /// Past this many, a device is checked for speed within one input only, and not for its sequence.
  static constexpr std::size_t kMostFollowed = 1'000'000;

  Devices(const Contract& contract, Spill& spill) : contract_(contract), fixes_(spill) {}
  Result<> load(const lake::FeedLog& log);

  /// Takes the sound records of a block, in the input's order, and tells of each row whose sequence runs backwards.
  Result<> follow(Columns columns, std::span<const std::uint8_t> sound, std::uint32_t base,
                  const std::function<void(std::size_t row)>& backwards);
  /// Finds the valid records that move too fast. Those that were published before vouch for their positions.
  /// Only the last call counts for save().
  Result<> find_leaps(const Fates& fates, const std::function<void(std::uint32_t ordinal)>& leap);

  Result<> save(const lake::FeedLog& log, lake::Transaction& transaction);

 private:
  static constexpr std::int64_t kNever = std::numeric_limits<std::int64_t>::min();

  struct Fix {
    std::uint64_t device;
    std::int64_t micros;
    LatLon place;
    std::uint64_t ordinal;
  };
  struct Track {
    Fix fix;
    std::int64_t counted_at, sequence;
  };

  [[nodiscard]] bool is_needed() const { return contract_.sequence != kNone || contract_.max_speed_kph > 0; }
  /// Null past the limit.
  Track* track(std::uint64_t device);
  [[nodiscard]] bool can_reach(const Fix& from, const Fix& to) const;
  void walk(std::span<const Fix> fixes, const Fates& fates, const std::function<void(std::uint32_t)>& leap);

  const Contract& contract_;
  std::vector<Track> tracks_;
  TagMap places_;
  Buckets<Fix> fixes_;
  /// Where the input leaves each device.
  std::vector<Fix> last_fixes_;
};

}  // namespace gateline::records
