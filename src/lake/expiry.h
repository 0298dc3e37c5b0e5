#pragma once

#include <optional>
#include <string>

#include "lake/commit.h"

/// Raw files that a feed's retention period has removed.
namespace gateline::lake {

/// The status of a commit that removes raw files.
inline constexpr std::string_view kExpired = "expired";

/// Has a commit put on record that raw files archived before a day may be gone.
void mark_expiry(const FeedLog& log, Transaction& transaction, Date before);
/// That day, if anything has expired.
std::optional<Date> expired_before(const FeedLog& log);

/// For a key in raw/ that has expired, a sentence that says so.
Result<std::optional<std::string>> explain_expiry(const FeedLog& log, std::string_view raw_key);

}  // namespace gateline::lake
