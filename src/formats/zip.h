#pragma once

#include "formats/archive.h"

namespace gateline {

Result<std::unique_ptr<Archive>> open_zip(const std::string& path);

}  // namespace gateline
