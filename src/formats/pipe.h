#pragma once

#include "formats/source.h"

namespace gateline {

/// Reads from start to end without seeking, so the path may be a pipe.
Result<SourcePtr> open_stream_source(const std::string& path);
SourcePtr open_standard_input();

}  // namespace gateline
