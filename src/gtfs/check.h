#pragma once

#include <functional>
#include <map>
#include <memory>
#include <span>
#include <typeindex>
#include <vector>

#include "gtfs/feed.h"
#include "gtfs/settings.h"
#include "quality/findings.h"

namespace gateline::gtfs {

/// What checks see, and where they hook into a run. A run has four phases, each over before the next begins:
///
/// 1. `before`: the tables in memory. Only here can a finding set aside what stop times depend on: a row of stops,
///    trips, routes, agency, the calendars, frequencies or the Flex tables.
/// 2. `trips`: stop_times, in batches of whole trips. Batches come in any order, on several threads at once.
/// 3. `shapes`: the same for shapes.
/// 4. `after`: the tables in memory again.
///
/// The hooks of `before` and `after` run in parallel with each other. Those of a batch run in the order added.
/// What is found must not depend on the order or size of batches.
class Context {
 public:
  using Hook = std::function<void(Findings&)>;
  using TripsHook = std::function<void(std::span<const Trip>, Findings&)>;
  using ShapesHook = std::function<void(std::span<const Shape>, Findings&)>;

  Context(const Feed& checked, const Settings& given) : feed(checked), settings(given) {}

  /// The run's one T, made from this context on first use. For models that several checks read, and for a check's
  /// own state. Call it while starting a check, not from a hook. T's constructor may add hooks.
  template <class T>
  T& shared() {
    std::shared_ptr<void>& held = shared_[typeid(T)];
    if (!held) held = std::make_shared<T>(*this);
    return *static_cast<T*>(held.get());
  }

  const Feed& feed;
  const Settings& settings;
  std::vector<Hook> before, after;
  std::vector<TripsHook> trips;
  std::vector<ShapesHook> shapes;

 private:
  std::map<std::type_index, std::shared_ptr<void>> shared_;
};

struct Check {
  std::vector<const Rule*> raises;
  /// If one of these is unusable, or required and absent, the check is not started and is listed as not run.
  std::vector<const Table*> needs;
  /// Adds the hooks. Starting is serial, so leave the work to them.
  void (*start)(Context&);
};

using Checks = std::vector<Check>;

/// Starters for checks that are one function.

template <void (*Run)(const Feed&, Findings&)>
void on_tables(Context& context) {
  context.before.emplace_back([&feed = context.feed](Findings& out) { Run(feed, out); });
}

template <void (*Run)(const Feed&, const Trip&, Findings&)>
void on_each_trip(Context& context) {
  context.trips.emplace_back([&feed = context.feed](std::span<const Trip> trips, Findings& out) {
    for (const Trip& trip : trips) Run(feed, trip, out);
  });
}

template <void (*Run)(const Feed&, const Shape&, Findings&)>
void on_each_shape(Context& context) {
  context.shapes.emplace_back([&feed = context.feed](std::span<const Shape> shapes, Findings& out) {
    for (const Shape& shape : shapes) Run(feed, shape, out);
  });
}

/// For a check that is a class, whose constructor adds the hooks.
template <class T>
void with_state(Context& context) {
  context.shared<T>();
}

}  // namespace gateline::gtfs
