// Linked in place of lake/store.cc, this makes gateline-faulty: the real program, on a disk that fails on request.
//
// GATELINE_FAULT is "WAY N", for the Nth operation of the store:
//   refuse  it fails, and does nothing
//   lose    it is done, and reported as failed
//   full    it fails if it needs space, and so does each later one that does
//   stall   the same operations never end
//   crash   half of it is done, whatever was not synced is torn or lost, and the process ends with status 137
//   count   nothing fails, and standard error gets a line "operation" for each

#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <functional>
#include <mutex>
#include <set>
#include <sstream>

#include "lake/store.h"

namespace gateline::lake {
namespace {

constexpr int kCrashed = 137;

class FaultyStore final : public Store {
 public:
  explicit FaultyStore(std::string root) : disk_(disk_store(std::move(root))) {
    const char* const fault = std::getenv("GATELINE_FAULT");
    std::istringstream{fault != nullptr ? fault : ""} >> way_ >> chosen_;
  }

  [[nodiscard]] std::string locate(std::string_view key) const override { return disk_->locate(key); }
  [[nodiscard]] bool is_local() const override { return true; }

  Result<std::optional<std::string>> read(std::string_view key) override {
    return operate(false, [&] { return disk_->read(key); });
  }
  Result<std::size_t> read_at(std::string_view key, std::uint64_t offset, std::span<char> into) override {
    return operate(false, [&] { return disk_->read_at(key, offset, into); });
  }
  Result<std::optional<std::uint64_t>> size(std::string_view key) override {
    return operate(false, [&] { return disk_->size(key); });
  }
  Result<std::vector<std::string>> list(std::string_view prefix) override {
    return operate(false, [&] { return disk_->list(prefix); });
  }
  Result<std::vector<Listed>> list_versions(std::string_view prefix) override {
    return operate(false, [&] { return disk_->list_versions(prefix); });
  }
  Result<std::vector<std::string>> list_folders(std::string_view folder) override {
    return operate(false, [&] { return disk_->list_folders(folder); });
  }

  Result<std::unique_ptr<Sink>> create(std::string_view key) override {
    return std::make_unique<FaultySink>(*this, GL_TRY(operate(true, [&] {
      unsynced_.emplace(key);
      return disk_->create(key);
    })));
  }
  Result<> make_durable(std::span<const std::string> keys) override {
    return operate_on(keys, true, [&](auto some) {
      for (const std::string& key : some) unsynced_.erase(key);
      return disk_->make_durable(some);
    });
  }
  Result<bool> create_if_absent(std::string_view key, std::string_view bytes) override {
    return operate(true, [&] { return disk_->create_if_absent(key, bytes); });
  }
  Result<> replace(std::string_view key, std::string_view bytes) override {
    return operate(true, [&] {
      unsynced_.emplace(key);
      return disk_->replace(key, bytes);
    });
  }
  Result<> move(std::span<const Move> moves) override {
    return operate_on(moves, true, [&](auto some) {
      for (const Move& each : some) {
        if (unsynced_.erase(each.from) > 0) unsynced_.insert(each.to);
      }
      return disk_->move(some);
    });
  }
  Result<> place(const Move& one) override {
    return operate(true, [&] { return disk_->place(one); });
  }
  Result<> remove(std::span<const std::string> keys) override {
    return operate_on(keys, false, [&](auto some) { return disk_->remove(some); });
  }
  Result<> remove_under(Lock& /*lock*/, std::span<const std::string> keys) override { return remove(keys); }

  Result<std::unique_ptr<Lock>> lock(std::string_view folder) override {
    // The wait for it must not hold up the thread that has it.
    GL_TRY(operate(false, [] { return Result<>{}; }));
    return disk_->lock(folder);
  }

 private:
  /// Its writes fail as they do on a disk: by the time it is closed.
  class FaultySink final : public Sink {
   public:
    FaultySink(FaultyStore& store, std::unique_ptr<Sink> file) : store_(store), file_(std::move(file)) {}

    void write(std::string_view bytes) override {
      const std::scoped_lock lock{store_.mutex_};
      file_->write(bytes);
    }
    Result<> close() override {
      return store_.operate(true, [&] { return file_->close(); });
    }

   private:
    FaultyStore& store_;
    std::unique_ptr<Sink> file_;
  };

  template <class Act>
  std::invoke_result_t<Act> operate(bool needs_space, Act act, const std::function<void()>& begin = [] {}) {
    const std::scoped_lock lock{mutex_};
    if (way_ == "count") std::fputs("operation\n", stderr);
    const bool is_chosen = ++done_ == chosen_;
    if (way_ == "full" || way_ == "stall" ? done_ < chosen_ || !needs_space : !is_chosen) return act();
    while (way_ == "stall") pause();
    if (way_ == "lose") std::ignore = act();
    if (way_ == "crash") {
      begin();
      crash();
    }
    return fail(Blame::outside, "the disk failed on request");
  }

  template <class Item, class Act>
  Result<> operate_on(std::span<const Item> items, bool needs_space, Act act) {
    return operate(needs_space, [&] { return act(items); }, [&] { std::ignore = act(items.last(items.size() / 2)); });
  }

  [[noreturn]] void crash() const {
    bool tears = chosen_ % 2 == 0;
    for (const std::string& key : unsynced_) {
      std::error_code gone;
      const std::string path = locate(key);
      if (std::exchange(tears, !tears)) {
        std::filesystem::resize_file(path, std::filesystem::file_size(path, gone) / 2, gone);
      } else {
        std::filesystem::remove(path, gone);
      }
    }
    _exit(kCrashed);
  }

  std::unique_ptr<Store> disk_;
  std::string way_;
  std::uint64_t chosen_ = 0, done_ = 0;
  std::mutex mutex_;
  std::set<std::string> unsynced_;
};

}  // namespace

Result<std::unique_ptr<Store>> open_store(std::string_view location) {
  return std::make_unique<FaultyStore>(std::string{location});
}

}  // namespace gateline::lake
