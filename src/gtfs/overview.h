#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/geo.h"
#include "base/time.h"

namespace gateline::gtfs {

class Context;

/// What a feed is, as opposed to what is wrong with it. Texts are valid UTF-8.
struct Overview {
  struct Agency {
    std::string name, url, phone, email, timezone;
  };
  std::vector<Agency> agencies;
  /// The first and last date on which any trip runs.
  std::optional<std::pair<Date, Date>> service_window;
};

/// Adds the hooks that fill `overview`. What only reports need is gathered if Settings::describe asks for it.
void describe(Context& context, Overview& overview);

}  // namespace gateline::gtfs
