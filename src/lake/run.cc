#include "lake/run.h"

#include <random>

#include "base/format.h"
#include "lake/layout.h"

namespace gateline::lake {

Run::Run(const FeedLog& log)
    : feed_id(log.feed_id()),
      sequence(log.next_sequence()),
      started(Instant::now()),
      id(formatted("{}-{:06}-{:08x}", started.compact(), started.micros % kMicrosPerSecond, std::random_device{}())) {}

std::string Run::part_in(std::string_view root) const {
  return day_partition(root, feed_id, started.date()) + part_name(sequence);
}

}  // namespace gateline::lake
