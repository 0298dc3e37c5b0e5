#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "base/time.h"
#include "fetch/endpoint.h"

namespace gateline::pipeline {

class Section;

struct Paging {
  enum class Type : std::uint8_t { none, offset, page, cursor, link };
  Type type = Type::none;
  std::string param, limit_param;
  std::uint64_t limit = 0;
  /// The number of the first page, or the offset of the first record.
  std::uint64_t first = 0;
  /// JSON Pointers into a page, and headers that stand in for them.
  std::string next, total, total_pages, has_more;
  std::string next_header, total_header;
  /// Prove of each two pages that no record fell between them.
  bool overlap = true;
};

struct Incremental {
  /// Of the contract, or else a member's name or a JSON Pointer.
  std::string field;
  std::string param, end_param;
  /// rfc3339, date, epoch_seconds, epoch_millis or a strftime pattern.
  std::string format = "rfc3339";
  fetch::Duration lookback = std::chrono::hours{48};
  /// The longest span that one listing may cover; 0 for any.
  fetch::Duration step{0};
  std::optional<Date> start;
  /// The server leaves out the very time in `param`.
  bool exclusive = false;
};

/// What a feed's config says of its API, beside the endpoint.
struct ApiSource {
  /// JSON Pointers into a page.
  std::string records, error;
  fetch::Pairs params;
  /// A JSON object. With one, requests are POSTs, and it takes the parameters of paging and time.
  std::string body;
  bool is_form = false;
  Paging paging;
  std::optional<Incremental> incremental;
  /// The pages in hand are committed when they have this size or age.
  std::uint64_t checkpoint_bytes = 24'000'000;
  fetch::Duration checkpoint_every{30'000};
  /// Only a vendor whose ceiling is known is asked for several pages at once.
  bool asks_ahead = false;

  /// One batch is filled while another is committed.
  [[nodiscard]] std::uint64_t held_bytes() const { return 2 * checkpoint_bytes; }
};

/// Reads records, paging, incremental and the keys that go with them. Null for a feed with none of the three, whose
/// URL is a file.
Result<std::shared_ptr<const ApiSource>> read_api(Section& feed);

/// The limits that suit a page, where those of Endpoint suit a file.
fetch::Endpoint api_defaults();

}  // namespace gateline::pipeline
