#include "formats/encoding.h"

#include <iconv.h>

#include <algorithm>
#include <cerrno>

#include "base/text.h"

namespace gateline {
namespace {

/// A byte that does not decode travels as this mark and its two halves, so that it can be given back.
constexpr char kUndecoded = '\xFF';

class Converter {
 public:
  Converter(const std::string& to, const std::string& from) : handle_(iconv_open(to.c_str(), from.c_str())) {}
  Converter(const Converter&) = delete;
  Converter& operator=(const Converter&) = delete;
  ~Converter() {
    if (known()) iconv_close(handle_);
  }

  [[nodiscard]] bool known() const { return reinterpret_cast<std::intptr_t>(handle_) != -1; }

  /// Converts the front of `from`. Returns false if it stopped at a character that is only incomplete.
  bool convert(std::string_view& from, Buffer<char>& to) {
    std::size_t room = from.size() * 4 + 16;
    std::size_t left = from.size();
    char* out = extend(to, room);
    char* in = const_cast<char*>(from.data());
    const bool incomplete = iconv(handle_, &in, &left, &out, &room) == static_cast<std::size_t>(-1) && errno == EINVAL;
    to.resize(to.size() - room);
    from.remove_prefix(from.size() - left);
    return !incomplete;
  }

 private:
  iconv_t handle_;
};

class Decoder final : public Source {
 public:
  Decoder(SourcePtr bytes, const std::string& name) : bytes_(std::move(bytes)), converter_("UTF-8", name) {}

  Result<std::size_t> read(std::span<char> into) override {
    std::size_t done = 0;
    while (done < into.size() && (given_ < decoded_.size() || !ended_)) {
      if (given_ == decoded_.size()) GL_TRY(decode_more());
      const std::size_t count = view(decoded_).copy(into.data() + done, into.size() - done, given_);
      given_ += count;
      done += count;
    }
    return done;
  }

 private:
  Result<> decode_more() {
    ended_ = GL_TRY(bytes_->read_onto(pending_, 1 << 16)) == 0;
    decoded_.clear();
    given_ = 0;
    std::string_view rest = view(pending_);
    while ((converter_.convert(rest, decoded_) || ended_) && !rest.empty()) {
      const auto byte = static_cast<unsigned char>(rest.front());
      decoded_.insert(decoded_.end(),
                      {kUndecoded, static_cast<char>(0x80 | byte >> 4), static_cast<char>(0x80 | (byte & 15))});
      rest.remove_prefix(1);
    }
    pending_.erase(pending_.begin(), pending_.end() - std::ssize(rest));
    return {};
  }

  SourcePtr bytes_;
  Converter converter_;
  Buffer<char> pending_, decoded_;
  std::size_t given_ = 0;
  bool ended_ = false;
};

}  // namespace

Result<Encoding> Encoding::named(std::string_view name) {
  Encoding encoding;
  std::string lower = ascii_lower(name);
  if (lower == "latin-1") lower = "latin1";  // Python's spelling, which iconv lacks.
  if (lower.empty() || lower == "utf-8" || lower == "utf8" || lower == "utf-8-sig") return encoding;
  if (lower.contains('/') || !Converter{"UTF-8", lower}.known()) {
    return fail(Blame::usage, "unknown encoding '{}'; examples are latin1, windows-1252, shift_jis and utf-16le",
                printable(name));
  }
  encoding.name_ = lower;
  return encoding;
}

SourcePtr Encoding::decode(SourcePtr bytes) const {
  return name_.empty() ? std::move(bytes) : std::make_unique<Decoder>(std::move(bytes), name_);
}

std::string Encoding::original(std::string_view decoded) const {
  if (name_.empty()) return std::string{decoded};
  // These would come back with a byte-order mark on every row; Windows writes them little-endian.
  Converter converter{name_ == "utf-16" || name_ == "utf-32" ? name_ + "le" : name_, "UTF-8"};
  Buffer<char> bytes;
  while (!decoded.empty()) {
    converter.convert(decoded, bytes);
    if (decoded.size() >= 3 && decoded[0] == kUndecoded) {
      bytes.push_back(static_cast<char>((decoded[1] & 15) << 4 | (decoded[2] & 15)));
      decoded.remove_prefix(3);
    } else if (!decoded.empty()) {
      bytes.push_back(decoded.front());
      decoded.remove_prefix(1);
    }
  }
  return std::string{view(bytes)};
}

}  // namespace gateline
