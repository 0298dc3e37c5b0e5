#include "report/verdict.h"

#include "base/text.h"
#include "report/digest.h"

namespace gateline::report {

Verdict verdict_of(const gtfs::Judgement& judgement) {
  if (judgement.unreadable) return {"unreadable", "blocked", "the input cannot be read"};
  if (judgement.blocked()) {
    return {"blocked", "blocked", counted(count_findings(judgement.notices, Tier::p0), "P0 finding")};
  }
  const Tally sum = judgement.sum();
  std::vector<std::string> lost;
  if (sum.quarantined != 0) lost.push_back(counted(sum.quarantined, "row"));
  if (sum.cells != 0) lost.push_back(counted(sum.cells, "cell"));
  return {"passed", "may be promoted", (lost.empty() ? "nothing" : join(lost, " and ")) + " set aside"};
}

}  // namespace gateline::report
