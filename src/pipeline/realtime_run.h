#pragma once

#include "pipeline/config.h"
#include "pipeline/origin.h"
#include "pipeline/realtime_companions.h"
#include "pipeline/realtime_intake.h"
#include "pipeline/records_ingest.h"

namespace gateline::pipeline {

/// Some ticks or saved files, to be committed together.
struct RealtimeBatch {
  const FeedConfig& feed;
  Timetables& timetables;
  NextArrival next;
  /// Names saved files as a whole.
  std::string input;
  const Origin* origin = nullptr;
  /// For the ticks of a poller, the name of their segment.
  std::string segment;
  Peers peers;
};

/// Archives, decodes and checks the snapshots, and commits the result, whatever that is. It fails only before the run
/// has begun. After a later failure, which is in the summary, nothing but that failure is committed.
Result<RecordsIngested> commit_realtime(lake::FeedLog& log, const RealtimeBatch& batch);

/// "44 fetched, 1 failed"
std::string describe_ticks(const Summary& summary);

}  // namespace gateline::pipeline
