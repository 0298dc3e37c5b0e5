#pragma once

#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "records/contract.h"

namespace gateline::records {

/// The same for names that differ only in letter case, spaces and punctuation.
std::string loose_name(std::string_view name);

/// Matches the names of an input's columns or members with a contract's fields.
class Names {
 public:
  struct Match {
    int slot = kNone;
    bool exact = false;
  };

  explicit Names(const Contract& contract);

  /// Of several fields with one source, it gives the first.
  [[nodiscard]] Match match(std::string_view name) const;
  /// That first field.
  [[nodiscard]] int first_reader(int slot) const { return first_readers_[slot]; }

  /// Fills `places` with the position of each field among `matches`, or kNone. An exact name goes before a loose one.
  /// Returns a field that two have an equal claim to, or kNone.
  int assign(std::span<const Match> matches, std::vector<int>& places) const;

 private:
  const Contract& contract_;
  IdMap exact_;
  std::unordered_map<std::string, int> loose_;
  std::vector<int> first_readers_;
};

}  // namespace gateline::records
