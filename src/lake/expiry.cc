#include "lake/expiry.h"

#include <algorithm>

#include "lake/layout.h"

namespace gateline::lake {
namespace {

/// Its value is a date in quotes.
constexpr const char* kMark = "raw_expired_before";

}  // namespace

void mark_expiry(const FeedLog& log, Transaction& transaction, Date before) {
  transaction.set_mark(kMark, formatted("\"{}\"", std::max(before, expired_before(log).value_or(before)).iso()));
}

std::optional<Date> expired_before(const FeedLog& log) {
  std::string mark = log.mark(kMark);
  std::erase(mark, '"');
  return Date::from_iso(mark);
}

Result<std::optional<std::string>> explain_expiry(const FeedLog& log, std::string_view raw_key) {
  const std::optional<Date> before = expired_before(log);
  const std::optional<Date> day = partition_date(raw_key, "dt");
  if (!before || !day || *day >= *before || !GL_TRY(log.store().list(raw_key)).empty()) return std::nullopt;
  return formatted("{} has expired: under raw_retention, `gateline compact` removed what was archived before {}",
                   raw_key, before->iso());
}

}  // namespace gateline::lake
