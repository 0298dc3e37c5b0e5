#include "pipeline/resolutions.h"

#include "lake/layout.h"

namespace gateline::pipeline {

std::span<const lake::ColumnSpec> resolution_columns() {
  static const std::vector<lake::ColumnSpec> columns{
      {"entry_id"}, {"run_id"},      {"table_name"}, {"resolution"},
      {"rule_id"},  {"reason_code"}, {"message"},    {"resolved_at", lake::Type::timestamp}};
  return columns;
}

void Resolutions::add(std::string_view entry_id, std::string_view table, std::string_view resolution,
                      const std::optional<Grounds>& grounds) {
  if (!writer_) writer_.emplace(transaction_.stage(run_.part_in(lake::kResolutions)), resolution_columns());
  const lake::Cell null;
  writer_->add({entry_id, run_.id, table, resolution, grounds ? grounds->rule->code : null,
                grounds ? name_of(grounds->reason) : null, grounds ? grounds->message : null, run_.started});
}

Result<> Resolutions::close() {
  if (writer_) GL_TRY(writer_->close());
  return {};
}

}  // namespace gateline::pipeline
