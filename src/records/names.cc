#include "records/names.h"

#include "base/characters.h"
#include "base/text.h"

namespace gateline::records {

std::string loose_name(std::string_view name) {
  // Files that were joined end to end have one before each header.
  name = without_bom(name);
  std::string loose = is_ascii(name) ? ascii_lower(name) : fold_case(to_utf8(name));
  std::erase_if(loose, [](unsigned char c) { return c < 0x80 && (c < '0' || c > '9') && (c < 'a' || c > 'z'); });
  return loose;
}

Names::Names(const Contract& contract) : contract_(contract) {
  const auto source_of = [&](int slot) { return std::string_view{contract.fields[slot].source}; };
  for (int slot = 0; slot < std::ssize(contract.fields); ++slot) {
    const Field& field = contract.fields[slot];
    first_readers_.push_back(field.constant ? slot : exact_.insert(field.source, slot, source_of));
    if (field.constant || first_readers_.back() != slot) continue;
    // Fields that only an exact name tells apart have no loose one.
    if (const auto [at, is_new] = loose_.emplace(loose_name(field.source), slot); !is_new) at->second = kNone;
  }
  loose_.erase("");
}

Names::Match Names::match(std::string_view name) const {
  const int slot = exact_.find(name, [&](int each) { return std::string_view{contract_.fields[each].source}; });
  if (slot != kNone) return {slot, true};
  const auto found = loose_.find(loose_name(name));
  return {found == loose_.end() ? kNone : found->second, false};
}

int Names::assign(std::span<const Match> matches, std::vector<int>& places) const {
  places.assign(first_readers_.size(), kNone);
  for (const bool exact : {true, false}) {
    for (int at = 0; at < std::ssize(matches); ++at) {
      if (matches[at].slot == kNone || matches[at].exact != exact) continue;
      int& place = places[matches[at].slot];
      if (place != kNone && matches[place].exact == exact) return matches[at].slot;
      if (place == kNone) place = at;
    }
  }
  return kNone;
}

}  // namespace gateline::records
