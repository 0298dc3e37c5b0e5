#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <string>

#include "fetch/breaker.h"
#include "fetch/endpoint.h"

namespace gateline::pipeline {

class Section;
struct ApiSource;

/// Where `gateline run` gets a feed.
struct FeedSource {
  /// For a `url`.
  std::optional<fetch::Endpoint> endpoint;
  fetch::BreakerPolicy breaker;
  /// Set if the `url` gives pages of records, not a file.
  std::shared_ptr<const ApiSource> api;
  /// A `path` or an SFTP `url`, cut before the first part that has a wildcard. With none, `place` is all of it.
  std::string place, pattern;
  /// The name of each file's sidecar, with {name} or {stem} in it; or empty.
  std::string manifest;
  /// How long a file must have been left alone to be taken for whole.
  std::chrono::milliseconds settle{2000};

  [[nodiscard]] bool exists() const { return !place.empty(); }
};

/// Reads `url` or `path`, and the keys that go with them. `defaults` are those of the feed's kind.
Result<FeedSource> read_source(Section& section, fetch::Endpoint defaults);

/// Whether a path from a source's place is one that its pattern asks for, in any letter case. `**` spans folders.
/// Hidden files and unfinished uploads match only a pattern that spells them out.
bool matches(std::string_view pattern, std::string_view path);

}  // namespace gateline::pipeline
