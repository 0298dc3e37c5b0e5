#include "report/page.h"

#include <inja/inja.hpp>
#include <utility>

#include "base/text.h"
#include "base/version.h"
#include "report/digest.h"

namespace gateline::report {
namespace {

constexpr std::string_view kFrame =
#include "report/page.html.inc"
    ;
constexpr std::string_view kStyle =
#include "report/page.css.inc"
    ;
constexpr std::string_view kMatrix =
#include "report/matrix.html.inc"
    ;
constexpr std::string_view kTrend =
#include "report/trend.html.inc"
    ;

}  // namespace

std::string render_page(std::string_view title, std::string_view body, nlohmann::json data, std::string_view style) {
  inja::Environment pages;
  pages.set_html_autoescape(true);
  pages.set_search_included_templates_in_files(false);
  pages.add_callback("grouped", 1, [](inja::Arguments& given) { return grouped(given[0]->get<std::uint64_t>()); });
  pages.add_callback("counted", 2, [](inja::Arguments& given) {
    return counted(given[0]->get<std::uint64_t>(), given[1]->get<std::string>());
  });
  pages.include_template("style", pages.parse(std::string{kStyle}.append(style)));
  pages.include_template("matrix", pages.parse(kMatrix));
  pages.include_template("trend", pages.parse(kTrend));
  pages.include_template("body", pages.parse(body));
  data["title"] = to_utf8(title);
  data["version"] = kVersion;
  return pages.render(kFrame, data);
}

nlohmann::json matrix_data(const std::function<std::uint64_t(Tier, Domain)>& count) {
  nlohmann::json matrix;
  for (const Domain domain : kDomains) matrix["domains"].push_back(name_of(domain));
  for (const Tier tier : kTiers) {
    nlohmann::json row{{"tier", name_of(tier)}, {"effect", effect_of(tier)}};
    for (const Domain domain : kDomains) row["counts"].push_back(count(tier, domain));
    matrix["rows"].push_back(std::move(row));
  }
  return matrix;
}

}  // namespace gateline::report
