#pragma once

#include <cstddef>
#include <cstdint>

/// Input past these is refused. docs/gtfs.md lists them for users.
namespace gateline::limits {

inline constexpr std::uint64_t kUnpackedBytes = 64ULL << 30;
inline constexpr std::size_t kRowBytes = 1 << 20;
inline constexpr std::size_t kColumns = 512;
inline constexpr std::uint32_t kLines = 1'000'000'000;
/// What is held in memory at once: a table that is not streamed, or one trip or shape.
inline constexpr std::size_t kHeldBytes = 1 << 30;
inline constexpr std::size_t kHeldRows = 20'000'000;
inline constexpr int kJsonDepth = 64;

}  // namespace gateline::limits
