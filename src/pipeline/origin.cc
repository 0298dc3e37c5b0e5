#include "pipeline/origin.h"

#include "pipeline/attempt.h"

namespace gateline::pipeline {
namespace {

class Fruitless : Attempt {
 public:
  Fruitless(lake::FeedLog& log, const Origin& origin) : Attempt(log, "", &origin) {}

  Summary end_failed(const Error& error, const std::string& error_class) && {
    note_failure(error, !error_class.empty() ? error_class : error.blame == Blame::outside ? "io_error" : "data_error");
    return end();
  }

  Summary end_as(Status status) && {
    summary_.status = status;
    note_fetch("unchanged");
    if (status == Status::blocked) {
      outcomes_.push_back({.step = "validate",
                           .status = "blocked",
                           .success = false,
                           .error_class = "blocked",
                           .error = "the input has not changed since a run blocked it",
                           .started = run_.started,
                           .ended = Instant::now()});
    }
    return end();
  }

 private:
  Summary end() {
    lake::Transaction transaction{log_};
    conclude(commit(transaction, {}, {}, log_.state()), log_.state());
    return std::move(summary_);
  }
};

}  // namespace

Summary conclude_without_input(lake::FeedLog& log, const Origin& origin, const std::optional<Error>& error) {
  return error ? Fruitless{log, origin}.end_failed(*error, origin.error_class)
               : Fruitless{log, origin}.end_as(Status::unchanged);
}

Summary conclude_still_blocked(lake::FeedLog& log, const Origin& origin) {
  return Fruitless{log, origin}.end_as(Status::blocked);
}

}  // namespace gateline::pipeline
