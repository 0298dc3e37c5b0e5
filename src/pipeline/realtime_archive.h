#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "lake/commit.h"
#include "realtime/pack.h"

namespace gateline::pipeline {

/// The committed packs of a feed. It takes no lock, and passes over a pack that is damaged.
class StoredPacks {
 public:
  struct Found {
    realtime::PackReader* pack;
    const realtime::Packed* entry;
  };

  StoredPacks(lake::Store& store, std::string feed_id) : store_(&store), feed_id_(std::move(feed_id)) {}

  /// Of the snapshots from `first` to `last` that suit, the one nearest to `at`.
  Result<std::optional<Found>> nearest(Instant at, Instant first, Instant last,
                                       const std::function<bool(const realtime::Packed&)>& suits);

 private:
  Result<std::span<realtime::PackReader>> of_hour(Instant hour);

  lake::Store* store_;
  std::string feed_id_;
  std::map<Instant, std::vector<realtime::PackReader>> hours_;
};

/// Adds frames to the packs of a run. A pack that is still small is written again with them, so an hour has few.
class PackFiles {
 public:
  PackFiles(const lake::FeedLog& log, lake::Transaction& transaction) : log_(log), transaction_(transaction) {}

  /// The entries are of one hour.
  Result<> add(std::string_view frame, std::span<const realtime::Packed> entries);
  /// That of the pack that was last added to.
  [[nodiscard]] const std::string& key() const { return key_; }
  Result<> close();

 private:
  Result<> open(Instant hour);

  const lake::FeedLog& log_;
  lake::Transaction& transaction_;
  Instant hour_;
  std::string key_;
  std::optional<realtime::PackWriter> writer_;
  /// The number of the last pack that this run wrote in each hour.
  std::map<Instant, std::size_t> numbers_;
};

}  // namespace gateline::pipeline
