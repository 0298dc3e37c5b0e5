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
      if (state_.avail_in == 0) {
        state_.avail_in = GL_TRY(packed_->read(input_));
        state_.next_in = reinterpret_cast<std::uint8_t*>(input_.data());
      }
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
  SourcePtr packed_;
  Buffer<char> input_ = Buffer<char>(1 << 16);
  inflate_state state_{};
};

}  // namespace

SourcePtr inflate(SourcePtr packed) { return std::make_unique<Inflater>(std::move(packed)); }

}  // namespace gateline
