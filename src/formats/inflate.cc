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
      if (state_.avail_in == 0 && !ended_) GL_TRY(refill());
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
  Result<> refill() {
    input_.erase(input_.begin(), input_.end() - state_.avail_in);
    ended_ = GL_TRY(packed_->read_onto(input_, 1 << 16)) == 0;
    state_.next_in = reinterpret_cast<std::uint8_t*>(input_.data());
    state_.avail_in = input_.size();
    return {};
  }

  /// Whether another gzip member follows, past any padding.
  Result<bool> begin_member() {
    // ISA-L wants a header in one piece.
    constexpr std::size_t kHeaderBytes = 1 << 12;
    if (wrapper_ != ISAL_GZIP) return false;
    do {
      for (; state_.avail_in > 0 && *state_.next_in == 0; --state_.avail_in) ++state_.next_in;
      if (state_.avail_in < kHeaderBytes && !ended_) GL_TRY(refill());
    } while (state_.avail_in > 0 && *state_.next_in == 0);
    if (state_.avail_in == 0) return false;
    isal_inflate_reset(&state_);
    state_.crc_flag = wrapper_;
    return true;
  }

  SourcePtr packed_;
  std::uint32_t wrapper_;
  Buffer<char> input_;
  bool ended_ = false;
  inflate_state state_{};
};

}  // namespace

SourcePtr inflate(SourcePtr packed) { return std::make_unique<Inflater>(std::move(packed), ISAL_DEFLATE); }
SourcePtr gunzip(SourcePtr packed) { return std::make_unique<Inflater>(std::move(packed), ISAL_GZIP); }

}  // namespace gateline
