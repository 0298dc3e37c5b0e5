#include "ops/audit_bytes.h"

#include "base/hash.h"
#include "pipeline/raw.h"

namespace gateline::ops {
namespace {

template <class Hash>
Result<std::string> hash_of(lake::Store& store, const std::string& key) {
  const std::optional<std::uint64_t> size = GL_TRY(store.size(key));
  if (!size) return fail(Blame::data, "{} is missing", key);
  Hash hash;
  // From a bucket, each read is a request.
  Buffer<char> bytes(std::min<std::uint64_t>(*size, store.is_local() ? 256 << 10 : 8 << 20));
  for (std::uint64_t at = 0; at < *size; at += bytes.size())
    hash.add(view(bytes).substr(0, GL_TRY(store.read_at(key, at, bytes))));
  return hash.hex();
}

}  // namespace

Result<> check_committed(lake::Store& store, const lake::CommittedFile& file) {
  if (GL_TRY(hash_of<Fingerprint>(store, file.key)) == file.fingerprint) return {};
  return fail(Blame::data, "{} has changed since it was committed", file.key);
}

Result<> check_archived(lake::Store& store, const std::string& key, const std::string& expected) {
  if (key.ends_with(records::kSealedExtension)) {
    if (GL_TRY(hash_of<Fingerprint>(store, key)) == expected) return {};
    return fail(Blame::data, "{} has changed since it was sealed", key);
  }
  Sha256 listing;
  if (key.ends_with('/')) {
    for (const std::string& file : GL_TRY(store.list(key))) {
      listing.add(pipeline::listing_line(GL_TRY(hash_of<Sha256>(store, file)), file.substr(key.size())));
    }
  }
  if ((key.ends_with('/') ? listing.hex() : GL_TRY(hash_of<Sha256>(store, key))) == expected) return {};
  return fail(Blame::data, "{} is not the input that was archived: its SHA-256 differs", key);
}

}  // namespace gateline::ops
