#include "harness.h"

#include <unistd.h>

#include <cstdio>
#include <filesystem>
#include <random>

#include "base/hash.h"
#include "base/parallel.h"
#include "base/text.h"
#include "lake/layout.h"
#include "ops/audit.h"

namespace gateline::fuzz {
namespace {

namespace fs = std::filesystem;

std::minstd_rand g_random{std::random_device{}()};

struct Scratch {
  fs::path path = fs::temp_directory_path() / formatted("gateline-fuzz-{}", getpid());
  ~Scratch() {
    std::error_code ignored;
    fs::remove_all(path, ignored);
  }
};

/// The run of bytes around a position that holds none of `ends`.
std::string_view run_at(std::string_view text, std::size_t at, std::string_view ends) {
  const std::size_t begin = text.substr(0, at).find_last_of(ends) + 1;
  return text.substr(begin, text.find_first_of(ends, at) - begin);
}

}  // namespace

std::size_t pick(std::size_t count) { return g_random() % count; }

void mutate_bytes(std::string& input, std::size_t room) {
  const std::size_t size = std::min(input.size(), room);
  input.resize(room);
  input.resize(LLVMFuzzerMutate(reinterpret_cast<std::uint8_t*>(input.data()), size, room));
}

void mutate_table(std::string& input, std::size_t room) {
  constexpr auto kAwkward = std::to_array<std::string_view>(
      {"",         "0",      "1",        "2",    "-1",   "2147483647", "-2147483648", "9223372036854775807",
       "1e308",    "-1e308", "1e-320",   "90",   "-180", "00:00:00",   "999:59:59",   "00010101",
       "99991231", "\"",     "\"a\nb\"", "\xE9", "null", "[]",         "{}"});
  const std::size_t way = pick(10);
  if (way < 2) return mutate_bytes(input, room);
  const std::string_view ends = way < 5 ? "\n" : ",\n{}[]";
  const std::string_view target = run_at(input, pick(input.size() + 1), ends);
  const std::size_t at = target.begin() - input.data();
  // A neighbour is likelier to fit.
  const std::size_t from = pick(2) == 0 ? at + pick(240) - std::min<std::size_t>(at, 120) : pick(input.size() + 1);
  std::string piece{run_at(input, std::min(from, input.size()), ends)};
  if (way == 2) piece.clear();
  if (way == 3) piece += formatted("\n{}", target);
  if (way == 5) piece = kAwkward[pick(kAwkward.size())];
  if (way == 6 || way == 7) mutate_bytes(piece = target, target.size() + 16);
  input.replace(at, target.size(), piece);
}

bool is_one_in(std::uint64_t count, std::string_view input) { return hash_bytes(input, count) % count == 0; }

std::size_t block_size(std::string_view input) { return 1 + hash_bytes(input) % (1 + input.size() / 4); }

void give_up(const Error& error) {
  std::fprintf(stderr, "%s\n", error.message.c_str());
  std::abort();
}

std::string empty_folder(std::string_view name) {
  static const Scratch scratch;
  const fs::path folder = scratch.path / name;
  fs::remove_all(folder);
  fs::create_directories(folder);
  return folder.string() + '/';
}

std::unique_ptr<lake::Store> empty_lake(std::string_view name) {
  return must(lake::open_lake(empty_folder(name), lake::Access::write));
}

void audit(lake::Store& store, const std::string& feed_id) {
  const ops::Audit found = must(ops::audit(store, feed_id));
  if (!found.problems.empty()) give_up({Blame::data, join(found.problems, "\n")});
}

}  // namespace gateline::fuzz

extern "C" int LLVMFuzzerInitialize(int* /*count*/, char*** /*words*/) {
  gateline::limit_threads(1);  // So that an input always takes the same path.
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  gateline::fuzz::check({data, size});
  return 0;
}

extern "C" std::size_t LLVMFuzzerCustomMutator(char* data, std::size_t size, std::size_t room, unsigned seed) {
  gateline::fuzz::g_random.seed(seed);
  std::string input{data, size};
  gateline::fuzz::mutate(input, room);
  return input.copy(data, room);
}
