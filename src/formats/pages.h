#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "formats/source.h"

/// The pages of an API as they came, in one file: a first line, and then for each page a line
/// `page NUMBER SIZE BEGIN END`, its bytes and a newline. Its records are the JSON values from BEGIN to END.
namespace gateline::pages {

inline constexpr std::string_view kFirstLine = "GLPAGES1\n";

/// Adds a page to a file, which may be empty. `records` is a part of `body`: an array's elements, without the brackets.
void append(std::string& file, std::uint64_t number, std::string_view body, std::string_view records);

/// A file's records, as a JSON array for each page.
SourcePtr records_of(SourcePtr file);

}  // namespace gateline::pages
