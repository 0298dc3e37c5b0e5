#include <unicode/locid.h>

#include "gtfs/rules/tables.h"
#include "gtfs/schema_rules.h"

namespace gateline::gtfs {
namespace {

constexpr Rule kMissingAgencyId = error("missing_required_agency_id", Domain::referential, Loss::row,
                                        Reason::missing_field, "filename,csvRowNumber,agencyName",
                                        "The feed has several agencies, and the row does not say which is its own.",
                                        "Give every agency an agency_id, and name one on each route and fare.")
                                      .blocking();
constexpr Rule kMixedTimezones =
    error("inconsistent_agency_timezone", Domain::temporal, Loss::nothing, Reason::conflict,
          "csvRowNumber,expected,actual", "The agencies of one feed have different time zones.",
          "Give all agencies one time zone and state every time in it. A stop can have its own stop_timezone.");
constexpr Rule kMixedLanguages = warning("inconsistent_agency_lang", Domain::format, "csvRowNumber,expected,actual",
                                         "The agencies of one feed have different languages.",
                                         "Use one language tag for all, and put other languages in translations.txt.");
constexpr Rule kLanguageMismatch =
    warning("feed_info_lang_and_agency_lang_mismatch", Domain::format,
            "csvRowNumber,agencyId,agencyName,agencyLang,feedLang", "An agency's language is not that of the feed.",
            "Use the same tag in agency_lang and feed_lang, or set feed_lang to mul for a multilingual feed.");

/// A language tag in its usual spelling, so that EN-us equals en-US.
std::string usual_spelling(std::string_view tag) {
  UErrorCode status = U_ZERO_ERROR;
  auto spelled = icu::Locale::forLanguageTag(tag, status).toLanguageTag<std::string>(status);
  return U_SUCCESS(status) != 0 ? spelled : ascii_lower(tag);
}

std::string_view language_of(std::string_view tag) { return tag.substr(0, tag.find('-')); }

template <const Table& T>
void check_agency_ids(const Feed& feed, Findings& out) {
  const std::size_t agencies = feed.rows<kAgency>().size();
  if (agencies == 0) return;
  for (const auto row : feed.rows<T>()) {
    if (!row.blank("agency_id")) continue;
    Where where{row.at("agency_id")};
    if (agencies == 1) {
      out.add<kMissingRecommendedField>(where, T.file, row.line(), "agency_id");
      continue;
    }
    std::optional<std::string_view> name;
    if constexpr (T.name == kAgency.name) name = row.text("agency_name");
    if constexpr (T.name == kFareAttributes.name) where.cost = {Tier::p1, Loss::nothing};
    out.add<kMissingAgencyId>(where, T.file, row.line(), name);
  }
}

void check_agreement(const Feed& feed, Findings& out) {
  const auto agencies = feed.rows<kAgency>();
  if (agencies.size() < 2) return;
  std::string_view timezone;
  std::string language;
  for (const auto agency : agencies) {
    if (agency.has("agency_timezone")) {
      const std::string_view own = agency.text("agency_timezone");
      if (timezone.empty()) timezone = own;
      if (own != timezone) out.add<kMixedTimezones>(agency.at("agency_timezone"), agency.line(), timezone, own);
    }
    if (agency.has("agency_lang")) {
      const std::string own = usual_spelling(agency.text("agency_lang"));
      if (language.empty()) language = own;
      if (own != language) {
        out.add<kMixedLanguages>(agency.at("agency_lang"), agency.line(), language_of(language), language_of(own));
      }
    }
  }
}

void check_feed_language(const Feed& feed, Findings& out) {
  const auto infos = feed.rows<kFeedInfo>();
  if (infos.empty() || !infos.front().has("feed_lang")) return;
  const std::string language = usual_spelling(infos.front().text("feed_lang"));
  if (language == "mul") return;
  for (const auto agency : feed.rows<kAgency>()) {
    if (!agency.has("agency_lang")) continue;
    if (const std::string own = usual_spelling(agency.text("agency_lang")); own != language) {
      out.add<kLanguageMismatch>(agency.at("agency_lang"), agency.line(), agency.text("agency_id"),
                                 agency.text("agency_name"), own, language);
    }
  }
}

template <const Table& T>
Check agency_id_check() {
  return {{&kMissingAgencyId, &kMissingRecommendedField}, {&kAgency, &T}, on_tables<check_agency_ids<T>>};
}

}  // namespace

Checks agency_checks() {
  return {
      agency_id_check<kAgency>(),
      agency_id_check<kRoutes>(),
      agency_id_check<kFareAttributes>(),
      {{&kMixedTimezones, &kMixedLanguages}, {&kAgency}, on_tables<check_agreement>},
      {{&kLanguageMismatch}, {&kAgency, &kFeedInfo}, on_tables<check_feed_language>},
  };
}

}  // namespace gateline::gtfs
