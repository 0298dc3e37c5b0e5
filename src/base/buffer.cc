#include "base/buffer.h"

#include <sys/mman.h>

#include <cstdint>

namespace gateline {
namespace {
constexpr std::size_t kHugePage = 2 << 20;
#ifdef __SANITIZE_ADDRESS__
constexpr std::size_t kMappedFrom = SIZE_MAX;  // The sanitizer guards only the heap.
#else
constexpr std::size_t kMappedFrom = kHugePage;
#endif
std::size_t whole_pages(std::size_t bytes) { return (bytes + kHugePage - 1) / kHugePage * kHugePage; }
}  // namespace

void* allocate_buffer(std::size_t bytes) {
  if (bytes < kMappedFrom) return ::operator new(bytes);
  void* memory = mmap(nullptr, whole_pages(bytes), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw std::bad_alloc();
  madvise(memory, whole_pages(bytes), MADV_HUGEPAGE);
  return memory;
}

void release_buffer(void* memory, std::size_t bytes) noexcept {
  if (bytes < kMappedFrom) {
    ::operator delete(memory);
  } else {
    munmap(memory, whole_pages(bytes));
  }
}

}  // namespace gateline
