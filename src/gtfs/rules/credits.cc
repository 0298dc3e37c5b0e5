#include "gtfs/rules/tables.h"

// attributions.txt and licenses.txt.
namespace gateline::gtfs {
namespace {

constexpr Rule kNoRole = warning("attribution_without_role", Domain::format, "csvRowNumber,attributionId",
                                 "An attribution does not say what the organisation does.",
                                 "Set is_producer, is_operator or is_authority to 1.");
constexpr Rule kTwoLicenses =
    error("forbidden_license_spdx_id_or_custom_license_url", Domain::format, Loss::nothing, Reason::conflict,
          "csvRowNumber,filename", "The row names both a standard licence and a custom one.",
          "Keep either license_spdx_id or custom_license_url.")
        .newer();
constexpr Rule kNoLicense =
    error("missing_license_spdx_id_or_custom_license_url", Domain::format, Loss::nothing, Reason::missing_field,
          "csvRowNumber,filename", "The row names no licence.", "Fill in license_spdx_id or custom_license_url.")
        .newer();
constexpr Rule kUnknownLicensedTable =
    warning("licenses_unknown_table_name", Domain::referential, "csvRowNumber,fieldName,fieldValue,filename",
            "The licence is for a table that GTFS does not have.", "Name a GTFS file without its .txt, as in stops.")
        .newer();

void check_attributions(const Feed& feed, Findings& out) {
  constexpr std::array<Name<kAttributions, integer_kind>, 3> kRoles{"is_producer", "is_operator", "is_authority"};
  const auto rows = feed.rows<kAttributions>();
  if (std::ranges::none_of(kRoles, [&](auto role) { return rows.has_column(role); })) return;
  for (const auto row : rows) {
    if (std::ranges::none_of(kRoles, [&](auto role) { return row.integer(role) == 1 || row.broken(role); })) {
      out.add<kNoRole>(row.at(), row.line(), row.text("attribution_id"));
    }
  }
}

void check_licenses(const Feed& feed, Findings& out) {
  for (const auto row : feed.rows<kLicenses>()) {
    if (row.has("license_spdx_id") && row.has("custom_license_url")) {
      out.add<kTwoLicenses>(row.at("custom_license_url"), row.line(), kLicenses.file);
    } else if (row.blank("license_spdx_id") && row.blank("custom_license_url")) {
      out.add<kNoLicense>(row.at("license_spdx_id"), row.line(), kLicenses.file);
    }
    const std::string name = ascii_lower(row.text("licensed_table_name"));
    if (!name.empty() && find_table(name) == nullptr && name != kLocations.file) {
      out.add<kUnknownLicensedTable>(row.at("licensed_table_name"), row.line(), "licensed_table_name",
                                     row.text("licensed_table_name"), kLicenses.file);
    }
  }
}

}  // namespace

Checks credit_checks() {
  return {
      {{&kNoRole}, {&kAttributions}, on_tables<check_attributions>},
      {{&kTwoLicenses, &kNoLicense, &kUnknownLicensedTable}, {&kLicenses}, on_tables<check_licenses>},
  };
}

}  // namespace gateline::gtfs
