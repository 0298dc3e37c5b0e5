#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

struct evp_md_ctx_st;

namespace gateline {

/// XXH3, which is stable across versions and machines, so its values may be stored.
std::uint64_t hash_bytes(std::string_view bytes, std::uint64_t seed = 0);

template <class T>
std::uint64_t hash_values(std::span<const T> values, std::uint64_t seed = 0) {
  return hash_bytes({reinterpret_cast<const char*>(values.data()), values.size_bytes()}, seed);
}

/// Spreads the bits of a number; a bijection.
constexpr std::uint64_t mix(std::uint64_t value) {
  value = (value ^ (value >> 32)) * 0x9E3779B97F4A7C15ULL;
  return value ^ (value >> 29);
}

/// Two 64-bit CRCs of a stream, to tell whether content changed. It does not resist forgery.
class Fingerprint {
 public:
  void add(std::string_view bytes);
  [[nodiscard]] std::string hex() const;

 private:
  std::uint64_t ecma_ = 0, jones_ = 0;
};

class Sha256 {
 public:
  Sha256();
  void add(std::string_view bytes);
  /// Ends the stream.
  std::string hex();

 private:
  std::unique_ptr<evp_md_ctx_st, void (*)(evp_md_ctx_st*)> state_;
};

}  // namespace gateline
