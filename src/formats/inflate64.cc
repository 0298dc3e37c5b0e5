// Deflate64 is RFC 1951 with a 64 KiB window, two more distance codes, and 16 extra bits for length code 285.
#include <algorithm>
#include <array>
#include <vector>

#include "formats/inflate.h"

namespace gateline {
namespace {

/// A canonical Huffman code as one table, indexed by the next bits of input.
struct Code {
  std::vector<std::uint16_t> table;  // symbol << 4 | length; 0 where no code leads.
  int width = 0;

  void assign(std::span<const std::uint8_t> lengths) {
    width = std::ranges::max(lengths);
    table.assign(std::size_t{1} << width, 0);
    unsigned next = 0;
    for (int length = 1; length <= width; ++length, next <<= 1) {
      for (std::size_t symbol = 0; symbol < lengths.size(); ++symbol) {
        if (lengths[symbol] != length) continue;
        std::size_t reversed = 0;
        for (int bit = 0; bit < length; ++bit) reversed = reversed << 1 | (next >> bit & 1);
        for (; reversed < table.size(); reversed += std::size_t{1} << length) table[reversed] = symbol << 4 | length;
        ++next;
      }
    }
  }
};

class Inflater64 final : public Source {
 public:
  explicit Inflater64(SourcePtr packed) : packed_(std::move(packed)) {}

  Result<std::size_t> read(std::span<char> into) override {
    std::size_t done = 0;
    const auto emit = [&](char byte) { into[done++] = window_[written_++ % kWindow] = byte; };
    while (done < into.size() && status_) {
      if (to_copy_ > 0) {
        for (; to_copy_ > 0 && done < into.size(); --to_copy_) emit(window_[(written_ - distance_) % kWindow]);
      } else if (stored_ > 0) {
        --stored_;
        emit(static_cast<char>(take(8)));
      } else if (!in_coded_block_) {
        if (last_block_) break;
        begin_block();
      } else if (const unsigned symbol = decode(literals_); symbol < 256) {
        emit(static_cast<char>(symbol));
      } else if (symbol == 256) {
        in_coded_block_ = false;
      } else {
        begin_match(symbol - 257);
      }
    }
    GL_TRY(status_);
    return done;
  }

 private:
  static constexpr std::size_t kWindow = 1 << 16;

  void require(bool sound) {
    if (!sound && status_) status_ = fail(Blame::data, "its compressed data is damaged");
  }

  unsigned peek(int count) {
    for (; held_ < count; held_ += 8) {
      if (at_ == input_.size()) {
        input_.clear();
        at_ = 0;
        if (const auto got = packed_->read_onto(input_, kWindow); !got) status_ = std::unexpected(got.error());
        if (input_.empty()) break;
      }
      bits_ |= std::uint64_t{static_cast<unsigned char>(input_[at_++])} << held_;
    }
    return bits_ & ((1U << count) - 1);
  }

  unsigned take(int count) {
    const unsigned value = peek(count);
    require(held_ >= count);
    bits_ >>= count;
    held_ = std::max(0, held_ - count);
    return value;
  }

  unsigned decode(const Code& code) {
    const int entry = code.table[peek(code.width)];
    require(entry != 0);
    take(entry & 15);
    return entry >> 4;
  }

  /// Codes come in bands of `band`, each band with one more extra bit than the last.
  unsigned banded(unsigned code, unsigned band) {
    if (code < 2 * band) return code;
    const int extra = static_cast<int>(code / band) - 1;
    return ((band + code % band) << extra) + take(extra);
  }

  void begin_match(unsigned length_code) {
    require(length_code <= 28);
    to_copy_ = 3 + (length_code == 28 ? take(16) : banded(length_code, 4));
    distance_ = 1 + banded(decode(distances_), 2);
    require(distance_ <= written_);
  }

  void begin_block() {
    last_block_ = take(1) == 1;
    const unsigned type = take(2);
    require(type != 3);
    in_coded_block_ = type != 0;
    if (type == 0) {
      take(held_ % 8);
      stored_ = take(16);
      require((stored_ ^ take(16)) == 0xFFFF);
      return;
    }
    std::vector<std::uint8_t> lengths;
    std::size_t literal_count = 288;
    if (type == 1) {
      for (const auto& [end, length] : {std::pair{144, 8}, {256, 9}, {280, 7}, {288, 8}, {320, 5}}) {
        lengths.resize(end, length);
      }
    } else {
      literal_count = 257 + take(5);
      lengths = read_lengths(literal_count + 1 + take(5));
    }
    literals_.assign(std::span{lengths}.first(literal_count));
    distances_.assign(std::span{lengths}.subspan(literal_count));
  }

  std::vector<std::uint8_t> read_lengths(std::size_t count) {
    constexpr std::array kOrder = {16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15};
    std::array<std::uint8_t, kOrder.size()> code_lengths{};
    for (const int symbol : std::span{kOrder}.first(4 + take(4))) code_lengths[symbol] = take(3);
    Code code;
    code.assign(code_lengths);
    std::vector<std::uint8_t> lengths;
    while (lengths.size() < count && status_) {
      const unsigned symbol = decode(code);
      if (symbol < 16) {
        lengths.push_back(symbol);
      } else if (symbol == 16) {
        require(!lengths.empty());
        if (status_) lengths.resize(lengths.size() + 3 + take(2), std::uint8_t{lengths.back()});
      } else {
        lengths.resize(lengths.size() + (symbol == 17 ? 3 + take(3) : 11 + take(7)));
      }
    }
    require(lengths.size() == count);
    lengths.resize(count);
    return lengths;
  }

  SourcePtr packed_;
  Result<> status_;
  Buffer<char> input_;
  std::size_t at_ = 0;
  std::uint64_t bits_ = 0;
  int held_ = 0;

  Code literals_, distances_;
  bool in_coded_block_ = false;
  bool last_block_ = false;
  std::size_t stored_ = 0;
  std::size_t to_copy_ = 0;
  std::size_t distance_ = 0;
  std::array<char, kWindow> window_{};
  std::uint64_t written_ = 0;
};

}  // namespace

SourcePtr inflate64(SourcePtr packed) { return std::make_unique<Inflater64>(std::move(packed)); }

}  // namespace gateline
