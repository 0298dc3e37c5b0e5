#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>

#include "fetch/request.h"
#include "lake/commit.h"
#include "pipeline/summary.h"

namespace gateline::pipeline {

/// What became of the files that a feed's source has offered. It is committed with their data, as a mark.
class Seen {
 public:
  /// Changes when a file does.
  using Stamp = std::uint64_t;

  struct Verdict {
    /// `published` stands for `unchanged` too.
    Status status = Status::published;
    /// What its manifest said.
    std::optional<std::uint64_t> expected_rows;
  };

  /// `settings` is all that a verdict hangs on, besides the file and what the feed holds.
  static Result<Seen> of(const lake::FeedLog& log, std::string_view settings);

  [[nodiscard]] std::optional<Verdict> find(Stamp stamp) const;
  /// Whether no other command has changed what the feed holds since the last file was judged.
  [[nodiscard]] bool is_intact() const { return intact_; }
  /// Whether, besides, the settings are those that it was judged under.
  [[nodiscard]] bool is_current() const { return intact_ && settings_ == wanted_settings_; }

  /// So that the files which were blocked or unreadable are judged again.
  void forget_refusals();
  /// Forgets the files that the source no longer offers.
  void keep_only(std::span<const Stamp> sorted);

  /// Records how a file's run ends, in the commit that `log` is about to make.
  void note(const lake::FeedLog& log, Stamp stamp, const Verdict& verdict);
  /// The mark for the commit that `log` is about to make. If that fails, read this anew.
  [[nodiscard]] lake::Marks marks(const lake::FeedLog& log);

  /// The file that was judged last, and for a lone URL the hash of that and what its server said of the file.
  Stamp last = 0;
  std::uint64_t url = 0;
  fetch::Validators validators;

 private:
  using Verdicts = std::map<Stamp, Verdict>;

  Verdicts all_;
  /// Every commit repeats a mark, so a long list stands in the commit `base_`, and the mark has only these changes.
  Verdicts changes_;
  std::uint64_t base_ = 0;
  bool is_rewritten_ = false;
  /// The commit that judged `last`.
  std::uint64_t judged_at_ = 0;
  bool intact_ = false;
  std::uint64_t settings_ = 0, wanted_settings_ = 0;
};

}  // namespace gateline::pipeline
