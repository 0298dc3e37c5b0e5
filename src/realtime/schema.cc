#include "realtime/schema.h"

#include <vector>

#include "realtime/columns.h"

namespace gateline::realtime {
namespace {

using lake::Type;

/// Takes the names and types from the declarations.
struct Specs {
  static Type type_of(const Text& /*value*/) { return Type::text; }
  static Type type_of(const Number& /*value*/) { return Type::int32; }
  static Type type_of(const Time& /*value*/) { return Type::timestamp; }
  static Type type_of(const std::optional<Instant>& /*value*/) { return Type::timestamp; }
  static Type type_of(const std::optional<Date>& /*value*/) { return Type::date; }
  static Type type_of(const std::optional<double>& /*value*/) { return Type::float64; }
  static Type type_of(const std::optional<bool>& /*value*/) { return Type::boolean; }

  void add(std::string_view name, Type type) { columns.push_back({std::string{name}, type}); }
  void operator()(std::string_view name, const auto& value) { add(name, type_of(value)); }
  void number_rows(std::string_view name) { add(name, Type::int32); }
  template <class Item, class Get>
  void each(std::string_view name, std::span<const Item> /*items*/, Get /*get*/) {
    add(name, type_of(std::remove_cvref_t<std::invoke_result_t<Get, const Item&>>{}));
  }

  std::vector<lake::ColumnSpec> columns;
};

}  // namespace

std::span<const lake::ColumnSpec> columns_of(const Table& table) {
  static const std::array<Specs, kTables.size()> all = [] {
    std::array<Specs, kTables.size()> specs;
    const RowHead head{Stamp{}, FeedEntity{}};
    position_columns(specs[0], head, {}, {});
    update_columns(specs[1], head, {}, {});
    alert_columns(specs[2], head, {}, {});
    return specs;
  }();
  return all[std::ranges::find(kTables, &table) - kTables.begin()].columns;
}

}  // namespace gateline::realtime
