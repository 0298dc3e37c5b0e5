#pragma once

#include "gtfs/check.h"

/// The checks of the tables in memory, a file for each.
namespace gateline::gtfs {

Checks agency_checks();
Checks baseline_checks();
Checks booking_rule_checks();
Checks calendar_checks();
Checks credit_checks();
Checks extent_checks();
Checks fare_checks();
Checks feed_info_checks();
Checks frequency_checks();
Checks name_checks();
Checks pathway_checks();
Checks route_checks();
Checks station_checks();
Checks stop_checks();
Checks stop_proximity_checks();
Checks timeframe_checks();
Checks transfer_checks();
Checks translation_checks();
Checks url_checks();

/// A starter for a check that is one function and reads the settings, such as the date.
template <void (*Run)(const Feed&, const Settings&, Findings&)>
void on_tables(Context& context) {
  context.before.emplace_back([&context](Findings& out) { Run(context.feed, context.settings, out); });
}

/// The same for one that reads a shared model.
template <class Model, void (*Run)(const Context&, const Model&, Findings&)>
void on_model(Context& context) {
  const Model& model = context.shared<Model>();
  context.before.emplace_back([&context, &model](Findings& out) { Run(context, model, out); });
}

}  // namespace gateline::gtfs
