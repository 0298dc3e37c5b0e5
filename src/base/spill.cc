#include "base/spill.h"

namespace gateline {

Result<Spill::Place> Spill::put(std::string_view bytes) {
  const std::scoped_lock lock{mutex_};
  if (!rest_ && size_ + bytes.size() <= kInMemory) {
    append(start_, bytes);
  } else {
    if (!rest_) rest_ = GL_TRY(File::temporary());
    GL_TRY(rest_->write(bytes));
  }
  return Place{std::exchange(size_, size_ + bytes.size()), bytes.size()};
}

Result<> Spill::read(Place place, char* into) const {
  {
    const std::scoped_lock lock{mutex_};
    if (!rest_ || place.offset < start_.size()) {
      view(start_).copy(into, place.size, place.offset);
      return {};
    }
  }
  if (GL_TRY(rest_->read_at(place.offset - start_.size(), {into, place.size})) == place.size) return {};
  return fail(Blame::outside, "a temporary file was cut short");
}

}  // namespace gateline
