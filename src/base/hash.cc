#include "base/hash.h"

#include <openssl/evp.h>

#include <array>

#include "base/buffer.h"
#include "base/result.h"
#include "base/text.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace gateline {

std::uint64_t hash_bytes(std::string_view bytes, std::uint64_t seed) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

Fingerprint::Fingerprint()
    : state_(XXH3_createState(), [](void* state) { XXH3_freeState(static_cast<XXH3_state_t*>(state)); }) {
  GL_ASSERT(state_ != nullptr);
  XXH3_128bits_reset(static_cast<XXH3_state_t*>(state_.get()));
}

void Fingerprint::add(std::string_view bytes) {
  XXH3_128bits_update(static_cast<XXH3_state_t*>(state_.get()), bytes.data(), bytes.size());
}

std::string Fingerprint::hex() const {
  const auto digest = XXH3_128bits_digest(static_cast<XXH3_state_t*>(state_.get()));
  return formatted("{:016x}{:016x}", digest.high64, digest.low64);
}

Sha256::Sha256() : state_(EVP_MD_CTX_new(), EVP_MD_CTX_free) {
  GL_ASSERT(EVP_DigestInit_ex(state_.get(), EVP_sha256(), nullptr) == 1);
}

void Sha256::add(std::string_view bytes) { GL_ASSERT(EVP_DigestUpdate(state_.get(), bytes.data(), bytes.size()) == 1); }

std::string Sha256::hex() {
  std::array<unsigned char, 32> digest{};
  GL_ASSERT(EVP_DigestFinal_ex(state_.get(), digest.data(), nullptr) == 1);
  return to_hex(bytes_of(digest));
}

}  // namespace gateline
