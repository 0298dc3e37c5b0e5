#include "lake/bucket/outbox.h"

#include <algorithm>

namespace gateline::lake {
namespace {

/// A file as the stretches of a spill that hold it.
struct Spilled {
  struct Stretch {
    /// In the file.
    std::uint64_t end = 0;
    Spill::Place place;
  };

  Result<> operator()(std::uint64_t offset, std::span<char> into) const {
    for (auto at = std::ranges::upper_bound(stretches, offset, {}, &Stretch::end); !into.empty(); ++at) {
      const std::size_t left = at->end - offset;
      const std::size_t size = std::min(left, into.size());
      GL_TRY(spill->read({at->place.offset + at->place.size - left, size}, into.data()));
      offset += size;
      into = into.subspan(size);
    }
    return {};
  }

  std::shared_ptr<Spill> spill;
  std::vector<Stretch> stretches;
};

}  // namespace

class Outbox::Writer final : public Sink {
 public:
  Writer(Outbox& outbox, std::string name, std::shared_ptr<Spill> spill)
      : outbox_(outbox), name_(std::move(name)), file_{std::move(spill)} {}

  void write(std::string_view bytes) override {
    GL_ASSERT(file_.spill != nullptr);
    if (!outcome_ || bytes.empty()) return;
    if (const auto place = file_.spill->put(bytes)) {
      size_ += bytes.size();
      file_.stretches.push_back({size_, *place});
    } else {
      outcome_ = std::unexpected(place.error());
    }
  }

  Result<> close() override {
    if (!outcome_ || !file_.spill) return outcome_;
    const std::scoped_lock lock{outbox_.mutex_};
    outbox_.waiting_[name_] = Content{size_, std::exchange(file_, {})};
    return {};
  }

 private:
  Outbox& outbox_;
  std::string name_;
  Spilled file_;
  std::uint64_t size_ = 0;
  Result<> outcome_;
};

std::unique_ptr<Sink> Outbox::create(const std::string& name) {
  const std::scoped_lock lock{mutex_};
  std::weak_ptr<Spill>& shared = spills_[name.substr(0, name.rfind('/') + 1)];
  std::shared_ptr<Spill> spill = shared.lock();
  if (!spill) shared = spill = std::make_shared<Spill>();
  waiting_[name].reset();
  return std::make_unique<Writer>(*this, name, std::move(spill));
}

std::optional<Content> Outbox::take(const std::string& name) {
  const std::scoped_lock lock{mutex_};
  auto node = waiting_.extract(name);
  if (!node) return std::nullopt;
  return std::move(node.mapped());
}

bool Outbox::drop(const std::string& name) {
  const std::scoped_lock lock{mutex_};
  return waiting_.erase(name) > 0;
}

}  // namespace gateline::lake
