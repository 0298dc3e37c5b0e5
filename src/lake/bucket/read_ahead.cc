#include "lake/bucket/read_ahead.h"

#include <algorithm>

namespace gateline::lake {
namespace {

/// An object up to this size takes one request.
constexpr std::size_t kWholeBytes = 1 << 20;
/// A piece doubles from the least to the most while a reader goes straight on.
constexpr std::size_t kLeastBytes = 256 << 10;
constexpr std::size_t kMostBytes = 8 << 20;
constexpr std::size_t kHeldBytes = 64 << 20;
constexpr std::size_t kHeldPieces = 512;
constexpr std::size_t kKnownObjects = 10'000;

}  // namespace

Result<std::optional<Listed>> ReadAhead::look_up(const std::string& name) {
  std::optional<Listed> found = GL_TRY(bucket_.head(name));
  const std::scoped_lock lock{mutex_};
  if (known_.size() >= kKnownObjects) known_.clear();
  known_.erase(name);
  if (found) known_.emplace(name, *found);
  return found;
}

void ReadAhead::forget(const std::string& name) {
  const std::scoped_lock lock{mutex_};
  known_.erase(name);
}

Result<Listed> ReadAhead::as_known(const std::string& name) {
  {
    const std::scoped_lock lock{mutex_};
    if (const auto found = known_.find(name); found != known_.end()) return found->second;
  }
  std::optional<Listed> found = GL_TRY(look_up(name));
  if (!found) return fail(Blame::outside, "cannot read {}: it is not there", bucket_.locate(name));
  return *std::move(found);
}

Result<std::size_t> ReadAhead::read_at(const std::string& name, std::uint64_t offset, std::span<char> into) {
  const Listed object = GL_TRY(as_known(name));
  std::size_t done = 0;
  while (done < into.size() && offset + done < object.size) {
    const std::shared_ptr<const Piece> piece = GL_TRY(piece_at(object, offset + done, into.size() - done));
    done += piece->bytes.copy(&into[done], into.size() - done, offset + done - piece->offset);
  }
  return done;
}

Result<std::shared_ptr<const ReadAhead::Piece>> ReadAhead::piece_at(const Listed& object, std::uint64_t offset,
                                                                    std::size_t wanted) {
  std::unique_lock lock{mutex_};
  for (auto at = pieces_.begin(); at != pieces_.end(); ++at) {
    const Piece& piece = **at;
    if (offset < piece.offset || offset > piece.end() || piece.name != object.key || piece.version != object.version)
      continue;
    if (offset < piece.end()) {
      pieces_.splice(pieces_.begin(), pieces_, at);
      return pieces_.front();
    }
    wanted = std::max(wanted, 2 * piece.bytes.size());
  }
  lock.unlock();

  Bucket::Range range{0, object.size, object.version};
  if (object.size > kWholeBytes) {
    range.offset = offset;
    range.size = std::min<std::uint64_t>(std::clamp(wanted, kLeastBytes, kMostBytes), object.size - offset);
  }
  std::optional<std::string> bytes = GL_TRY(bucket_.get(object.key, range));
  if (!bytes || bytes->size() != range.size) {
    forget(object.key);
    return fail(Blame::outside, "{} changed while it was read", bucket_.locate(object.key));
  }

  lock.lock();
  pieces_.push_front(std::make_shared<const Piece>(object.key, object.version, range.offset, *std::move(bytes)));
  for (held_bytes_ += range.size; held_bytes_ > kHeldBytes || pieces_.size() > kHeldPieces; pieces_.pop_back())
    held_bytes_ -= pieces_.back()->bytes.size();
  return pieces_.front();
}

}  // namespace gateline::lake
