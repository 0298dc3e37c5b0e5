#pragma once

#include <functional>
#include <optional>

#include "fares/books.h"
#include "pipeline/config.h"

namespace gateline::pipeline {

/// The end of a key in raw/, from the SHA-256 on. It is the same each time that an input comes.
inline std::string_view input_of(std::string_view raw_path) { return raw_path.substr(raw_path.rfind('-') + 1); }

/// What can be made out of a tap or settlement that is in quarantine. The texts last for the call that is given it.
struct Quarantined {
  std::string_view entry_id, input;
  /// The day on which it was set aside.
  Date arrived;
  /// False if the key is not at hand or its input has expired, so that nothing more is known.
  bool is_read = false;
  std::string_view transaction_id, currency;
  std::optional<Date> day;
  /// A refund's is negative.
  std::optional<std::int64_t> amount;
};

/// Visits the records that a feed has set aside since a day, and that are neither superseded nor replayed since. Each
/// is read again from its original bytes, for those of its values that are sound.
Result<> read_quarantined(const lake::FeedLog& log, FeedConfig feed, const fares::BusinessDays& days, Date since,
                          const std::function<void(const Quarantined&)>& visit);

}  // namespace gateline::pipeline
