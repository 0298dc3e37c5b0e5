#include "formats/inflate.h"

#include <isa-l/igzip_lib.h>

#include <algorithm>

namespace gateline {
namespace {

class Inflater final : public Source {
 public:
  Inflater(SourcePtr packed, std::uint32_t wrapper) : packed_(std::move(packed)), wrapper_(wrapper) {
    isal_inflate_init(&state_);
    state_.crc_flag = wrapper;
  }

  Result<std::size_t> read(std::span<char> into) override {
    std::size_t done = 0;
    while (done < into.size()) {
      if (state_.block_state == ISAL_BLOCK_FINISH && !GL_TRY(begin_member())) break;
      if (state_.avail_in == 0) GL_TRY(top_up());
      const bool starved = state_.avail_in == 0;
      const std::uint32_t room = std::min<std::size_t>(into.size() - done, 1 << 30);
      state_.next_out = reinterpret_cast<std::uint8_t*>(&into[done]);
      state_.avail_out = room;
      if (isal_inflate(&state_) != ISAL_DECOMP_OK) return fail(Blame::data, "its compressed data is damaged");
      done += room - state_.avail_out;
      if (starved && state_.avail_out == room && state_.block_state != ISAL_BLOCK_FINISH) {
        return fail(Blame::data, "its compressed data is cut off");
      }
    }
    return done;
  }

 private:
  Result<> top_up() {
    if (state_.avail_in > 0) std::memmove(input_.data(), state_.next_in, state_.avail_in);
    state_.next_in = reinterpret_cast<std::uint8_t*>(input_.data());
    state_.avail_in += GL_TRY(packed_->read(std::span{input_}.subspan(state_.avail_in)));
    return {};
  }

  /// Whether another gzip member follows, past any padding.
  Result<bool> begin_member() {
    if (wrapper_ != ISAL_GZIP) return false;
    do {
      for (; state_.avail_in > 0 && *state_.next_in == 0; --state_.avail_in) ++state_.next_in;
      // ISA-L wants a header in one piece.
      if (state_.avail_in < input_.size() / 2) GL_TRY(top_up());
    } while (state_.avail_in > 0 && *state_.next_in == 0);
    if (state_.avail_in == 0) return false;
    isal_inflate_reset(&state_);
    state_.crc_flag = wrapper_;
    return true;
  }

  SourcePtr packed_;
  std::uint32_t wrapper_;
  Buffer<char> input_ = Buffer<char>(1 << 16);
  inflate_state state_{};
};

}  // namespace

SourcePtr inflate(SourcePtr packed) { return std::make_unique<Inflater>(std::move(packed), ISAL_DEFLATE); }
SourcePtr gunzip(SourcePtr packed) { return std::make_unique<Inflater>(std::move(packed), ISAL_GZIP); }

}  // namespace gateline
