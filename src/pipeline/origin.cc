#include "pipeline/origin.h"

#include "pipeline/attempt.h"

namespace gateline::pipeline {
namespace {

class Fruitless : Attempt {
 public:
  Fruitless(lake::FeedLog& log, const Origin& origin) : Attempt(log, "", &origin) {}

  Summary run(const std::optional<Error>& error) && {
    conclude(error ? Result<>{std::unexpected(*error)} : note_unchanged(), log_.state());
    return std::move(summary_);
  }

 private:
  Result<> note_unchanged() {
    summary_.status = Status::unchanged;
    note_fetch("unchanged");
    lake::Transaction transaction{log_};
    return commit(transaction, {}, {}, log_.state());
  }
};

}  // namespace

Summary conclude_without_input(lake::FeedLog& log, const Origin& origin, const std::optional<Error>& error) {
  return Fruitless{log, origin}.run(error);
}

}  // namespace gateline::pipeline
