#include "pipeline/upkeep_config.h"

#include "base/text.h"
#include "pipeline/section.h"

namespace gateline::pipeline {

Result<> read_upkeep(Section& section, Upkeep& upkeep) {
  const Result<std::optional<std::string>> word = section.text("raw_retention");
  if (word && ascii_lower(word->value_or("")) == "forever") {
    upkeep.raw_retention.reset();
  } else if (const auto period = GL_TRY(section.duration("raw_retention"))) {
    // Elsewhere a zero often means no limit, and "6m" six months. Here either would delete everything.
    if (*period < std::chrono::days{1}) {
      return section.mistake("raw_retention", R"(raw_retention is at least "1d", or "forever"; m means minutes.)");
    }
    upkeep.raw_retention = period;
  }
  if (const auto place = GL_TRY(section.text("export_jsonl")))
    upkeep.export_jsonl = place->empty() ? "" : GL_TRY(section.path("export_jsonl")).value_or("");
  upkeep.export_tables = GL_TRY(section.texts("export_tables")).value_or(upkeep.export_tables);
  return {};
}

}  // namespace gateline::pipeline
