#include "base/hash.h"

#include <isa-l/crc64.h>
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

void Fingerprint::add(std::string_view bytes) {
  const auto* start = reinterpret_cast<const unsigned char*>(bytes.data());
  ecma_ = crc64_ecma_refl(ecma_, start, bytes.size());
  jones_ = crc64_jones_refl(jones_, start, bytes.size());
}

std::string Fingerprint::hex() const { return formatted("{:016x}{:016x}", ecma_, jones_); }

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
