#pragma once

#include <nlohmann/json_fwd.hpp>
#include <span>
#include <string>
#include <string_view>

#include "quality/notice.h"

/// What all of gateline's web pages share: the frame, the style sheet and the matrix.
namespace gateline::report {

/// A whole page, from an inja template for its body. Every text in `data` is escaped, and the page's policy lets it
/// load nothing and run no script. Templates can call grouped(number) and counted(number, noun).
std::string render_page(std::string_view title, std::string_view body, nlohmann::json data);

/// For `{% include "matrix" %}`, which expects it as `matrix`.
nlohmann::json matrix_data(std::span<const Notice> notices);

}  // namespace gateline::report
