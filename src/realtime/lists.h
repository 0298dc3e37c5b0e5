#pragma once

#include "realtime/columns.h"
#include "realtime/decode.h"

/// The lists that are stored as JSON text, under the spec's names and without what is absent. An empty one is null.
namespace gateline::realtime {

Text carriages_json(std::span<const CarriageDetails> carriages, Texts& texts);
AlertLists alert_lists(const Alert& alert, Texts& texts);

}  // namespace gateline::realtime
