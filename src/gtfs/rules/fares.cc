#include <map>
#include <set>

#include "base/decimal.h"
#include "gtfs/rules/common.h"
#include "gtfs/rules/tables.h"
#include "gtfs/schema_rules.h"
#include "table/values.h"

namespace gateline::gtfs {
namespace {

constexpr Rule kDuplicateMedium =
    warning("duplicate_fare_media", Domain::format, "csvRowNumber1,fareMediaId1,csvRowNumber2,fareMediaId2",
            "Two fare media have the same name and type.", "Merge them, or name them apart.");
constexpr Rule kWrongDecimals =
    error("invalid_currency_amount", Domain::format, Loss::nothing, Reason::type_error,
          "filename,csvRowNumber,currencyCode,fieldName,fieldValue",
          "An amount is not written with the number of decimals that its currency has.",
          "Write every decimal of the currency and no more, as in 2.50 for USD and 250 for JPY.");
constexpr Rule kSeveralDefaults =
    error("fare_product_with_multiple_default_rider_categories", Domain::referential, Loss::nothing, Reason::conflict,
          "fareProductId,csvRowNumber1,csvRowNumber2,riderCategoryId1,riderCategoryId2",
          "A fare product is sold to more than one default rider category.",
          "Set is_default_fare_category to 1 on only one of them.");

constexpr Rule bad_transfer_rule(std::string_view code, Loss loss, Reason reason, std::string_view summary,
                                 std::string_view fix) {
  return error(code, Domain::format, loss, reason, "csvRowNumber", summary, fix);
}

constexpr Rule kLimitWithoutType = bad_transfer_rule(
    "fare_transfer_rule_duration_limit_without_type", Loss::row, Reason::missing_field,
    "A transfer has a time limit, but does not say from when to when it is measured.", "Fill in duration_limit_type.");
constexpr Rule kTypeWithoutLimit =
    bad_transfer_rule("fare_transfer_rule_duration_limit_type_without_duration_limit", Loss::cell, Reason::conflict,
                      "A transfer says how its time limit is measured, but has none.",
                      "Fill in duration_limit, or leave duration_limit_type blank.");
constexpr Rule kMissingCount =
    bad_transfer_rule("fare_transfer_rule_without_transfer_count", Loss::nothing, Reason::missing_field,
                      "A rule for transfers within one leg group does not say how many are allowed.",
                      "Fill in transfer_count, with -1 for no limit.");
constexpr Rule kForbiddenCount = bad_transfer_rule(
    "fare_transfer_rule_with_forbidden_transfer_count", Loss::nothing, Reason::conflict,
    "A rule has a transfer count, though it is not for transfers within one leg group.", "Leave transfer_count blank.");
constexpr Rule kInvalidCount =
    error("fare_transfer_rule_invalid_transfer_count", Domain::format, Loss::row, Reason::out_of_range,
          "csvRowNumber,transferCount", "A transfer count is 0, or below -1.", "Write 1 or more, or -1 for no limit.");

void check_media(const Feed& feed, Findings& out) {
  constexpr int kTransitCard = 2, kMobileApp = 4;
  std::map<std::pair<std::string_view, int>, Row<kFareMedia>> seen;
  for (const auto medium : feed.rows<kFareMedia>()) {
    if (!medium.has("fare_media_type") || medium.broken("fare_media_name")) continue;
    const int type = choice(medium, "fare_media_type");
    if ((type == kTransitCard || type == kMobileApp) && medium.blank("fare_media_name")) {
      out.add<kMissingRecommendedField>(medium.at("fare_media_name"), kFareMedia.file, medium.line(),
                                        "fare_media_name");
    }
    if (const auto [first, is_new] = seen.try_emplace({medium.text("fare_media_name"), type}, medium); !is_new) {
      out.add<kDuplicateMedium>(medium.at("fare_media_name"), first->second.line(), first->second.text("fare_media_id"),
                                medium.line(), medium.text("fare_media_id"));
    }
  }
}

void check_amounts(const Feed& feed, Findings& out) {
  for (const auto product : feed.rows<kFareProducts>()) {
    if (!product.has("amount") || !product.has("currency")) continue;
    const auto amount = parse_decimal(product.text("amount"), kMoneyScale);
    if (!amount || amount->written_scale == currency_decimals(product.text("currency"))) continue;
    out.add<kWrongDecimals>(product.at("amount"), kFareProducts.file, product.line(), product.text("currency"),
                            "amount", product.text("amount"));
  }
}

void check_default_categories(const Feed& feed, Findings& out) {
  const auto categories = feed.rows<kRiderCategories>();
  std::map<std::string_view, Row<kFareProducts>> first_defaults;
  std::set<std::string_view> reported;
  for (const auto product : feed.rows<kFareProducts>()) {
    const auto category = categories.get(product.parent("rider_category_id"));
    if (!category || category->integer("is_default_fare_category") != 1 || !product.has("fare_product_id")) continue;
    const std::string_view id = product.text("fare_product_id");
    const auto first = first_defaults.try_emplace(id, product).first->second;
    if (first.parent("rider_category_id") == category->index() || !reported.insert(id).second) continue;
    out.add<kSeveralDefaults>(product.at("rider_category_id"), id, first.line(), product.line(),
                              first.text("rider_category_id"), product.text("rider_category_id"));
  }
}

void check_transfer_count(Row<kFareTransferRules> rule, Findings& out) {
  if (rule.broken("from_leg_group_id") || rule.broken("to_leg_group_id") || rule.broken("transfer_count")) return;
  const Position cell = rule.at("transfer_count");
  const int count = rule.integer("transfer_count");
  if (!rule.has("from_leg_group_id") || rule.text("from_leg_group_id") != rule.text("to_leg_group_id")) {
    if (rule.has("transfer_count")) out.add<kForbiddenCount>(cell, rule.line());
  } else if (rule.blank("transfer_count")) {
    out.add<kMissingCount>(cell, rule.line());
  } else if (count == 0 || count < -1) {
    out.add<kInvalidCount>(cell, rule.line(), count);
  }
}

void check_transfer_rules(const Feed& feed, Findings& out) {
  for (const auto rule : feed.rows<kFareTransferRules>()) {
    check_transfer_count(rule, out);
    if (missing_half(rule, "duration_limit", "duration_limit_type")) {
      out.add(rule.has("duration_limit") ? kLimitWithoutType : kTypeWithoutLimit, rule.at("duration_limit_type"),
              rule.line());
    }
  }
}

void check_join_rules(const Feed& feed, Findings& out) {
  for (const auto rule : feed.rows<kFareLegJoinRules>()) {
    if (const auto missing = missing_half(rule, "from_stop_id", "to_stop_id")) {
      out.add<kMissingRequiredField>(rule.at(*missing), kFareLegJoinRules.file, rule.line(), missing->text());
    }
  }
}

}  // namespace

Checks fare_checks() {
  return {
      {{&kMissingRecommendedField, &kDuplicateMedium}, {&kFareMedia}, on_tables<check_media>},
      {{&kWrongDecimals}, {&kFareProducts}, on_tables<check_amounts>},
      {{&kSeveralDefaults}, {&kFareProducts, &kRiderCategories}, on_tables<check_default_categories>},
      {{&kLimitWithoutType, &kTypeWithoutLimit, &kMissingCount, &kForbiddenCount, &kInvalidCount},
       {&kFareTransferRules},
       on_tables<check_transfer_rules>},
      {{&kMissingRequiredField}, {&kFareLegJoinRules}, on_tables<check_join_rules>},
  };
}

}  // namespace gateline::gtfs
