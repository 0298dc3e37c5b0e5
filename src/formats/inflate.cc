#include "formats/inflate.h"

#include <isa-l/igzip_lib.h>

#include <algorithm>

namespace gateline {
namespace {

class Inflater final : public Source {
 public:
  explicit Inflater(SourcePtr packed) : packed_(std::move(packed)) { isal_inflate_init(&state_); }

  Result<std::size_t> read(std::span<char> into) override {
    std::size_t done = 0;
    while (done < into.size() && state_.block_state != ISAL_BLOCK_FINISH) {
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
    // ISA-L can wait for bits that it will not use, as in the two bytes of an empty file.
    constexpr std::size_t kSlack = 8;
    input_.clear();
    ended_ = GL_TRY(packed_->read_onto(input_, 1 << 16)) == 0;
    if (ended_) input_.assign(kSlack, 0);
    state_.next_in = reinterpret_cast<std::uint8_t*>(input_.data());
    state_.avail_in = input_.size();
    return {};
  }

  SourcePtr packed_;
  Buffer<char> input_;
  bool ended_ = false;
  inflate_state state_{};
};

}  // namespace

SourcePtr inflate(SourcePtr packed) { return std::make_unique<Inflater>(std::move(packed)); }

}  // namespace gateline
