#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "realtime/checker.h"

/// The rules that compare entities of different kinds, which a feed may publish at different URLs.
namespace gateline::realtime {

/// What a snapshot says that the other kinds of entity are checked against. It owns its texts.
class Claims {
 public:
  void add(const TripUpdate& update);
  void add(const VehiclePosition& position);
  void add(const Alert& alert);
  /// Those of all the entities that can be decoded.
  static Claims of(const Snapshot& snapshot);

  /// E047 and W003, between these trip updates and the positions of `other`, which may be the same.
  void compare_updates_with(const Claims& other, const Schedule* schedule, Findings& out) const;
  /// Whether an alert tells of a detour of the vehicle's trip or route at that time.
  [[nodiscard]] bool excuses(const Stray& stray, PosixTime when) const;

 private:
  /// Which vehicles run which trips.
  class Assignments {
   public:
    /// One of the two may be empty.
    void add(std::string_view trip, std::string_view vehicle);
    [[nodiscard]] bool empty() const { return ends_.empty(); }
    void each(const std::function<void(std::string_view trip, std::string_view vehicle)>& visit) const;

   private:
    std::string bytes_;
    std::vector<std::array<std::size_t, 2>> ends_;
  };
  class Index;
  /// By a trip's or route's ID, positions in `detours_`.
  using Detoured = std::map<std::string, std::vector<std::size_t>, std::less<>>;

  Assignments updates_, positions_;
  /// The periods of each.
  std::vector<std::vector<TimeRange>> detours_;
  Detoured detoured_trips_, detoured_routes_;
};

}  // namespace gateline::realtime
