#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "pipeline/realtime_archive.h"
#include "pipeline/realtime_state.h"
#include "realtime/judge.h"

namespace gateline::pipeline {

/// The realtime feeds that have a feed's schedule.
struct Peers {
  /// If not given, they are looked for in the lake.
  std::optional<std::vector<std::string>> ids;
  /// Those that are about to commit the same span of time, and will then compare themselves with this one.
  std::vector<std::string> following;
};

/// Checks a feed's snapshots against those of other kinds of entity, in the same run, in its own archive or in the
/// archives of its peers. Of two feeds, the one that is committed second finds what they disagree on.
class Companions {
 public:
  /// `state` is as the run found it, but with the run's settings.
  Companions(const lake::FeedLog& log, RealtimeState state, const Peers& peers)
      : log_(log), state_(std::move(state)), peers_(peers) {}

  /// Takes the verdict's claims. `at` is the snapshot's time in the archive.
  Result<> check(Instant at, realtime::Verdict& verdict, Instant snapshot_time, realtime::Findings& out);
  /// Why positions and trip updates were never compared; empty if they were, or if there were none.
  [[nodiscard]] std::string why_unpaired() const;

 private:
  struct Held {
    Instant at;
    realtime::Claims claims;
  };
  struct Other {
    RealtimeState state;
    StoredPacks packs;
  };
  /// The snapshot that was last read from an archive for one purpose.
  struct Recalled {
    std::uint64_t digest = 0;
    realtime::Claims claims;
  };

  Result<> find_others();
  [[nodiscard]] std::vector<std::string> partners(realtime::Part side) const;
  Result<> pair(Instant at, realtime::Verdict& verdict, realtime::Findings& out);
  Result<> check_strays(Instant at, const realtime::Verdict& verdict, realtime::PosixTime when,
                        realtime::Findings& out);
  /// Null if nothing was found, or it is damaged.
  static Result<const realtime::Claims*> recall(const std::optional<StoredPacks::Found>& found, Recalled& into);

  const lake::FeedLog& log_;
  RealtimeState state_;
  const Peers& peers_;
  /// By ID, with the feed itself; empty until they are needed.
  std::map<std::string, Other> others_;
  /// By side, the run's last snapshot if it has not been compared.
  std::array<std::optional<Held>, 2> waiting_;
  std::optional<realtime::Claims> alerts_;
  Recalled counterpart_;
  std::map<std::string, Recalled> detours_;
  bool has_paired_ = false;
  std::string why_unpaired_;
};

}  // namespace gateline::pipeline
