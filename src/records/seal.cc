#include "records/seal.h"

// For the SHA256_* calls of the tokenizer.
#define OPENSSL_SUPPRESS_DEPRECATED
#include <openssl/evp.h>
#include <openssl/rand.h>
#include <openssl/sha.h>
#include <zstd.h>

#include <algorithm>
#include <array>
#include <bit>

#include "base/text.h"
#include "formats/unpack.h"

namespace gateline::records {
namespace {

constexpr std::size_t kKeyBytes = 32, kNonceBytes = 12, kTagBytes = 16, kStreamIdBytes = 16;
constexpr std::size_t kPieceBytes = 512 << 10;
/// At the usual levels, compressing would cost as much as all the checks.
constexpr int kZstdLevel = -7;
constexpr std::string_view kMagic = "GLSEAL1\n";
/// Marks the size of a stream's last piece.
constexpr std::uint32_t kLast = 1U << 31;

using Cipher = std::unique_ptr<EVP_CIPHER_CTX, decltype(&EVP_CIPHER_CTX_free)>;

const unsigned char* in(std::string_view bytes) { return reinterpret_cast<const unsigned char*>(bytes.begin()); }
unsigned char* out(std::string& bytes, std::size_t at = 0) { return reinterpret_cast<unsigned char*>(&bytes[at]); }

std::string derive(std::string_view key, std::string_view use) {
  std::string derived(kKeyBytes, '\0');
  GL_ASSERT(EVP_Q_mac(nullptr, "HMAC", nullptr, "SHA256", nullptr, in(key), key.size(), in(use), use.size(),
                      out(derived), derived.size(), nullptr) != nullptr);
  return derived;
}

std::string random_bytes(std::size_t count) {
  std::string bytes(count, '\0');
  GL_ASSERT(RAND_bytes(out(bytes), static_cast<int>(count)) == 1);
  return bytes;
}

/// Encrypts or decrypts all but the tag.
Cipher run_cipher(bool encrypt, std::string_view key, std::string_view nonce, std::string_view context,
                  std::string_view from, unsigned char* to) {
  static EVP_CIPHER* const algorithm = EVP_CIPHER_fetch(nullptr, "AES-256-GCM", nullptr);
  Cipher cipher{EVP_CIPHER_CTX_new(), EVP_CIPHER_CTX_free};
  int size = 0;
  GL_ASSERT(EVP_CipherInit_ex2(cipher.get(), algorithm, in(key), in(nonce), encrypt ? 1 : 0, nullptr) == 1);
  GL_ASSERT(EVP_CipherUpdate(cipher.get(), nullptr, &size, in(context), static_cast<int>(context.size())) == 1);
  GL_ASSERT(EVP_CipherUpdate(cipher.get(), to, &size, in(from), static_cast<int>(from.size())) == 1);
  return cipher;
}

std::unexpected<Error> broken_seal() { return fail(Blame::data, "sealed bytes are damaged, or under another key"); }

std::string piece_context(std::string_view head, std::uint64_t number, bool last) {
  return formatted("{}{}{}", head, number, last ? " last" : "");
}

using Digest = std::array<char, SHA256_DIGEST_LENGTH>;

/// Ends a SHA-256 that has taken one block. SHA256_Final pads, copies and wipes, which takes half as long again.
Digest finish_hash(SHA256_CTX hash, std::string_view rest) {
  const std::uint64_t bits = std::byteswap(std::uint64_t{8} * (SHA256_CBLOCK + rest.size()));
  for (; rest.size() >= SHA256_CBLOCK; rest.remove_prefix(SHA256_CBLOCK)) SHA256_Transform(&hash, in(rest));
  std::array<char, SHA256_CBLOCK> block{};
  *std::ranges::copy(rest, block.data()).out = '\x80';
  if (rest.size() >= block.size() - sizeof bits) {
    SHA256_Transform(&hash, in(bytes_of(block)));
    block = {};
  }
  std::memcpy(&block[block.size() - sizeof bits], &bits, sizeof bits);
  SHA256_Transform(&hash, in(bytes_of(block)));
  for (SHA_LONG& word : hash.h) word = std::byteswap(word);
  return std::bit_cast<Digest>(hash.h);
}

/// Gives the zstd frames that were sealed.
class SealedSource final : public Source {
 public:
  SealedSource(SourcePtr sealed, const Seal& seal) : sealed_(std::move(sealed)), seal_(seal) {}

  Result<std::size_t> read(std::span<char> into) override {
    std::size_t done = 0;
    while (done < into.size() && (given_ < piece_.size() || !last_)) {
      if (given_ == piece_.size()) GL_TRY(open_piece());
      const std::size_t count = piece_.copy(&into[done], into.size() - done, given_);
      given_ += count;
      done += count;
    }
    return done;
  }

 private:
  Result<std::string> take(std::size_t size) {
    if (size > 2 * kPieceBytes) return broken_seal();
    std::string bytes(size, '\0');
    if (GL_TRY(sealed_->read(bytes)) < size) return broken_seal();
    return bytes;
  }

  Result<> open_piece() {
    if (head_.empty()) head_ = GL_TRY(take(kMagic.size() + kStreamIdBytes));
    const auto size = load<std::uint32_t>(GL_TRY(take(sizeof(std::uint32_t))).data());
    last_ = (size & kLast) != 0;
    const std::string sealed = GL_TRY(take(size & ~kLast));
    piece_ = GL_TRY(seal_.open(sealed, piece_context(head_, pieces_++, last_)));
    given_ = 0;
    return {};
  }

  SourcePtr sealed_;
  const Seal& seal_;
  std::string head_, piece_;
  std::size_t given_ = 0;
  std::uint64_t pieces_ = 0;
  bool last_ = false;
};

}  // namespace

Result<Seal> Seal::from_hex(std::string_view digits) {
  std::string key(kKeyBytes, '\0');
  const std::string text{trim(digits)};
  if (text.size() != 2 * kKeyBytes || text.contains(':') ||
      OPENSSL_hexstr2buf_ex(out(key), key.size(), nullptr, text.c_str(), '\0') != 1) {
    return fail(Blame::usage, "a key is 64 hexadecimal digits; `openssl rand -hex 32` makes one");
  }
  Seal seal;
  seal.id_ = to_hex(derive(key, "gateline id").substr(0, 8));
  seal.cipher_key_ = derive(key, "gateline seal");
  seal.token_key_ = derive(key, "gateline token");
  seal.seed_ = load<std::uint64_t>(derive(key, "gateline digest").data());
  return seal;
}

std::string Seal::close(std::string_view bytes, std::string_view context) const {
  std::string sealed = random_bytes(kNonceBytes);
  sealed.resize(kNonceBytes + bytes.size() + kTagBytes);
  const Cipher cipher = run_cipher(true, cipher_key_, sealed, context, bytes, out(sealed, kNonceBytes));
  unsigned char* const tag = out(sealed, kNonceBytes + bytes.size());
  int size = 0;
  GL_ASSERT(EVP_CipherFinal_ex(cipher.get(), tag, &size) == 1);
  GL_ASSERT(EVP_CIPHER_CTX_ctrl(cipher.get(), EVP_CTRL_AEAD_GET_TAG, kTagBytes, tag) == 1);
  return sealed;
}

Result<std::string> Seal::open(std::string_view sealed, std::string_view context) const {
  if (sealed.size() < kNonceBytes + kTagBytes) return broken_seal();
  std::string bytes(sealed.size() - kNonceBytes - kTagBytes, '\0');
  std::string tag{sealed.substr(kNonceBytes + bytes.size())};
  const Cipher cipher =
      run_cipher(false, cipher_key_, sealed, context, sealed.substr(kNonceBytes, bytes.size()), out(bytes));
  GL_ASSERT(EVP_CIPHER_CTX_ctrl(cipher.get(), EVP_CTRL_AEAD_SET_TAG, kTagBytes, out(tag)) == 1);
  if (int size = 0; EVP_CipherFinal_ex(cipher.get(), out(tag), &size) != 1) return broken_seal();
  return bytes;
}

Result<> Seal::close_stream(Source& source, const std::function<void(std::string_view)>& observe,
                            const std::function<void(std::string_view)>& write) const {
  const std::string head = std::string{kMagic} + random_bytes(kStreamIdBytes);
  write(head);
  const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> zstd{ZSTD_createCCtx(), ZSTD_freeCCtx};
  Buffer<char> piece;
  Buffer<char> packed(ZSTD_compressBound(kPieceBytes));
  for (std::uint64_t number = 0;; ++number, piece.clear()) {
    const bool last = GL_TRY(source.read_onto(piece, kPieceBytes)) < kPieceBytes;
    observe(view(piece));
    const std::size_t size =
        ZSTD_compressCCtx(zstd.get(), packed.data(), packed.size(), piece.data(), piece.size(), kZstdLevel);
    GL_ASSERT(ZSTD_isError(size) == 0);
    const std::string sealed = close({packed.data(), size}, piece_context(head, number, last));
    write(bytes_of(static_cast<std::uint32_t>(sealed.size()) | (last ? kLast : 0)));
    write(sealed);
    if (last) return {};
  }
}

SourcePtr Seal::open_stream(SourcePtr sealed) const {
  return unzstd(std::make_unique<SealedSource>(std::move(sealed), *this));
}

/// The two hashes of RFC 2104, each past its block of key. EVP_MAC allocates twice to get back to them, which
/// costs as much as the hashing.
struct Tokenizer::Keyed {
  SHA256_CTX inner, outer;
};

Tokenizer::Tokenizer(const Seal& seal) {
  const auto keyed = [&](char pad) {
    std::string block(SHA256_CBLOCK, pad);
    for (std::size_t at = 0; at < kKeyBytes; ++at) block[at] ^= seal.token_key_[at];
    SHA256_CTX hash;
    GL_ASSERT(SHA256_Init(&hash) == 1 && SHA256_Update(&hash, block.data(), block.size()) == 1);
    return hash;
  };
  keyed_ = std::make_shared<const Keyed>(keyed(0x36), keyed(0x5C));
}

std::string_view Tokenizer::spell(std::string_view value, char* token) const {
  static constexpr auto kDigits = [] {
    std::array<std::array<char, 2>, 256> pairs{};
    for (std::size_t byte = 0; byte < pairs.size(); ++byte)
      pairs[byte] = {"0123456789abcdef"[byte / 16], "0123456789abcdef"[byte % 16]};
    return pairs;
  }();
  const Digest code = finish_hash(keyed_->outer, bytes_of(finish_hash(keyed_->inner, value)));
  for (std::size_t at = 0; at < kSize / 2; ++at)
    std::memcpy(token + 2 * at, &kDigits[static_cast<unsigned char>(code[at])], 2);
  return {token, kSize};
}

}  // namespace gateline::records
