#include "lake/store.h"

namespace gateline::lake {

Result<std::unique_ptr<Store>> open_store(std::string_view location) {
  if (location.empty()) return fail(Blame::usage, "the lake's location is empty; name a folder");
  if (location.starts_with("s3://") || location.starts_with("gs://")) {
    return fail(Blame::usage, "cannot use {}: this version keeps a lake only in a folder, not in S3 or GCS", location);
  }
  if (location.contains("://")) return fail(Blame::usage, "cannot use {}: name the lake by its folder", location);
  return disk_store(std::string{location});
}

}  // namespace gateline::lake
