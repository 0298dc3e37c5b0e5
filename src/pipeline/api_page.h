#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "fetch/request.h"
#include "pipeline/api_source.h"

namespace gateline::pipeline {

/// One answer of an API.
struct Page {
  /// As it came, until the fetcher blots any credential that it repeats. It has room behind it for a JSON reader.
  std::unique_ptr<std::string> body;
  /// In the body. They are found here, and judged by the gate.
  std::vector<std::string_view> records;
  /// The cursor or whole URL of the next page, or empty.
  std::string next;
  std::optional<std::uint64_t> total, total_pages;
  std::optional<bool> has_more;

  /// From the start of that record to the end of the last.
  [[nodiscard]] std::string_view records_from(std::size_t first) const;
};

/// Takes the body out of a successful answer. What is no page is blamed on the outside, and what shows the config to be
/// wrong on its usage. No error repeats a value of the page.
Result<Page> read_page(fetch::Response& response, const ApiSource& api, bool is_first);

}  // namespace gateline::pipeline
