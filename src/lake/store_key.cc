#include "lake/store_key.h"

#include <algorithm>

#include "base/text.h"

namespace gateline::lake {

Result<> check_key(const Store& store, std::string_view key) {
  if (key.starts_with('/') || key.contains('\0') || std::ranges::contains(split(key, '/'), ".."))
    return fail(Blame::data, "the path {} leads out of the lake at {}", printable(key), store.locate(""));
  return {};
}

}  // namespace gateline::lake
