#pragma once

#include "base/file.h"
#include "ops/catalog.h"

namespace gateline::ops {

/// The YAML of the source `lake`. dbt-duckdb reads the files; other adapters read the views in `schema`.
std::string dbt_sources(const Catalog& catalog, std::string_view schema);

/// A folder that holds the dbt project of one lake, and the marts that were last built from it.
class DbtFolder {
 public:
  explicit DbtFolder(const std::string& path);

  /// Writes the project, its sources and its profile, leaving other files be. It refuses a folder that holds
  /// something else. The file that it returns keeps other builds out.
  [[nodiscard]] Result<File> prepare(const Catalog& catalog, std::string_view schema) const;
  /// Puts what dbt has built in the place of the marts. They are a copy, so that a reader never stands in the way of a
  /// build, and a build that fails leaves the last good ones.
  [[nodiscard]] Result<> publish() const;
  /// The statements that let a session read the marts; none if there are none of this lake.
  [[nodiscard]] std::string attachment(const Catalog& catalog) const;

  /// Absolute, and ending in a slash.
  [[nodiscard]] const std::string& path() const { return path_; }

 private:
  std::string path_;
};

}  // namespace gateline::ops
