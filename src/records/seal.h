#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "formats/source.h"

namespace gateline::records {

/// Ends the name of an archived input that is sealed.
inline constexpr std::string_view kSealedExtension = ".sealed";

/// All that is done with the user's key. Each use has a key of its own, derived by HMAC-SHA-256.
class Seal {
 public:
  /// Takes 64 hexadecimal digits.
  static Result<Seal> from_hex(std::string_view digits);

  /// Tells keys apart, and gives nothing away.
  [[nodiscard]] const std::string& id() const { return id_; }
  /// For hashes of sealed bytes, which could otherwise be tried against every card number.
  [[nodiscard]] std::uint64_t seed() const { return seed_; }

  /// AES-256-GCM, as nonce, ciphertext and tag. It opens only with the same `context`.
  [[nodiscard]] std::string close(std::string_view bytes, std::string_view context) const;
  [[nodiscard]] Result<std::string> open(std::string_view sealed, std::string_view context) const;

  /// Compresses and seals a stream in pieces, which cannot be dropped, swapped or moved to another stream unnoticed.
  Result<> close_stream(Source& source, const std::function<void(std::string_view)>& observe,
                        const std::function<void(std::string_view)>& write) const;
  /// The seal must outlive the stream.
  [[nodiscard]] SourcePtr open_stream(SourcePtr sealed) const;

 private:
  friend class Tokenizer;
  std::string id_, cipher_key_, token_key_;
  std::uint64_t seed_ = 0;
};

/// Gives a value the same token wherever it comes: half of its HMAC-SHA-256, in hexadecimal.
class Tokenizer {
 public:
  static constexpr std::size_t kSize = 32;

  explicit Tokenizer(const Seal& seal);
  std::string_view spell(std::string_view value, char* token) const;

 private:
  struct Keyed;
  std::shared_ptr<const Keyed> keyed_;
};

}  // namespace gateline::records
