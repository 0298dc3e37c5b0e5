#pragma once

#include <cstdint>
#include <functional>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>

#include "quality/notice.h"

/// What all of gateline's web pages share: the frame, the style sheet and the matrix.
namespace gateline::report {

/// A whole page, from an inja template for its body. Every text in `data` is escaped, and the page's policy lets it
/// load nothing and run no script. Templates can call grouped(number) and counted(number, noun), and include "trend"
/// to draw `trend`. `style` is the page's own addition to the style sheet.
std::string render_page(std::string_view title, std::string_view body, nlohmann::json data,
                        std::string_view style = {});

/// For `{% include "matrix" %}`, which expects it as `matrix`.
nlohmann::json matrix_data(const std::function<std::uint64_t(Tier, Domain)>& count);

}  // namespace gateline::report
