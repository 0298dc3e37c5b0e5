#pragma once

#include <cstddef>
#include <cstring>
#include <memory>
#include <new>
#include <string_view>
#include <utility>
#include <vector>

namespace gateline {

void* allocate_buffer(std::size_t bytes);
void release_buffer(void* memory, std::size_t bytes) noexcept;

/// Leaves new elements uninitialised and puts large blocks on huge pages: the first touch of fresh memory
/// otherwise costs more than parsing it.
template <class T>
struct BufferAllocator {
  using value_type = T;
  BufferAllocator() = default;
  template <class U>
  explicit BufferAllocator(const BufferAllocator<U>& /*other*/) {}

  T* allocate(std::size_t count) { return static_cast<T*>(allocate_buffer(count * sizeof(T))); }
  void deallocate(T* memory, std::size_t count) noexcept { release_buffer(memory, count * sizeof(T)); }
  template <class U>
  void construct(U* place) {
    ::new (static_cast<void*>(place)) U;
  }
  bool operator==(const BufferAllocator&) const = default;
};

template <class T>
using Buffer = std::vector<T, BufferAllocator<T>>;

inline std::string_view view(const Buffer<char>& bytes) { return {bytes.data(), bytes.size()}; }

/// Grows a buffer and returns the first new element.
template <class T>
T* extend(Buffer<T>& buffer, std::size_t count) {
  buffer.resize(buffer.size() + count);
  return buffer.data() + buffer.size() - count;
}

inline void append(Buffer<char>& to, std::string_view bytes) {
  if (!bytes.empty()) std::memcpy(extend(to, bytes.size()), bytes.data(), bytes.size());
}

template <class T>
std::string_view bytes_of(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

/// Reads a value from memory of any alignment.
template <class T>
T load(const char* bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

}  // namespace gateline
