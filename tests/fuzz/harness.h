#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "base/result.h"
#include "base/time.h"
#include "formats/unpack.h"
#include "lake/store.h"
#include "records/gate.h"

extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t room);

/// What the fuzzers share. They run in the folder that seeds.py has filled.
namespace gateline::fuzz {

/// Each fuzzer defines these two.
void check(std::string_view input);
void mutate(std::string& input, std::size_t room);

/// The date of the timetables in tests/.
inline constexpr Date kDate{20'514};
/// Parts the files of an input that holds several.
inline constexpr char kNextFile = '\f';

/// A random number under `count`, for mutate().
std::size_t pick(std::size_t count);
/// libFuzzer's own mutation.
void mutate_bytes(std::string& input, std::size_t room);
/// Mostly moves whole cells and lines about, which keeps a table readable.
void mutate_table(std::string& input, std::size_t room);

/// Whether an input is among the one in `count` that get a slower check too.
bool is_one_in(std::uint64_t count, std::string_view input);
/// Small, and always the same for one input.
std::size_t block_size(std::string_view input);

[[noreturn]] void give_up(const Error& error);
template <class T>
T must(Result<T> result) {
  if (!result) give_up(result.error());
  return *std::move(result);
}

/// The path of a folder that has been emptied, and goes with the process.
std::string empty_folder(std::string_view name);
std::unique_ptr<lake::Store> empty_lake(std::string_view name);
/// Reads back what is stored, as `gateline audit` does.
void audit(lake::Store& store, const std::string& feed_id);

/// Takes a timetable through the gate, and checks that each row has one fate and what is valid holds together.
/// Returns all that it came to, as text.
std::string account_for_feed(const std::string& path, std::size_t block_bytes);
/// The same for records.
std::string account_for_records(const records::Contract& contract, std::span<const Member> members,
                                std::size_t block_bytes);
inline constexpr std::string_view kKey = "5f5f5f5f5f5f5f5f5f5f5f5f5f5f5f5f5f5f5f5f5f5f5f5f5f5f5f5f5f5f5f5f";

}  // namespace gateline::fuzz
