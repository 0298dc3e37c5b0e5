#include "cli/companion.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <filesystem>

#include "base/text.h"

namespace gateline::cli {

namespace fs = std::filesystem;

namespace {

/// Reads a pipe until its other writers have gone, and closes both ends.
void drain(std::array<int, 2> ends, const std::function<void(std::string_view)>& take) {
  close(ends[1]);
  std::string piece(1 << 16, '\0');
  for (ssize_t size = 0; (size = read(ends[0], piece.data(), piece.size())) > 0;)
    take({piece.data(), static_cast<std::size_t>(size)});
  close(ends[0]);
}

}  // namespace

Result<std::string> find_companion(std::string_view name, std::string_view remedy) {
  std::error_code ignored;
  std::vector<fs::path> folders{fs::read_symlink("/proc/self/exe", ignored).parent_path()};
  if (Dl_info library{}; dladdr(dlsym(RTLD_DEFAULT, "ZSTD_compress"), &library) != 0) {
    const fs::path environment = fs::path{library.dli_fname}.parent_path() / "..";
    folders.insert(folders.end(), {environment / "bin", environment / name / "bin"});
  }
  if (const char* const path = std::getenv("PATH")) {
    for (const std::string_view folder : split(path, ':')) folders.emplace_back(folder);
  }
  for (const fs::path& folder : folders) {
    const fs::path program = folder / name;
    if (!folder.empty() && fs::is_regular_file(program, ignored) && access(program.c_str(), X_OK) == 0)
      return program.string();
  }
  return fail(Blame::usage, "{} is neither in gateline's environment nor on the PATH; {}", name, remedy);
}

Result<int> run_companion(std::vector<std::string> words, const std::function<void(std::string_view)>& take_output) {
  constexpr int kNotStarted = 127;
  std::vector<char*> pointers;
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);

  std::array<int, 2> output{};
  if (take_output && pipe2(output.data(), O_CLOEXEC) != 0) return fail_errno("start", words[0]);
  std::fflush(nullptr);
  const pid_t child = fork();
  if (child < 0) return fail_errno("start", words[0]);
  if (child == 0) {
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    if (take_output) dup2(output[1], STDOUT_FILENO);
    execv(pointers[0], pointers.data());
    _exit(kNotStarted);
  }
  // Ctrl-C is for the child, which may take it to end only a query.
  const auto before = std::signal(SIGINT, SIG_IGN);
  if (take_output) drain(output, take_output);
  int status = 0;
  const pid_t ended = waitpid(child, &status, 0);
  std::signal(SIGINT, before);
  if (ended < 0) return fail_errno("wait for", words[0]);
  if (WIFSIGNALED(status)) {
    if (WTERMSIG(status) == SIGPIPE) std::raise(SIGPIPE);
    return fail(Blame::outside, "{} was ended: {}", printable(words[0]), strsignal(WTERMSIG(status)));
  }
  if (WEXITSTATUS(status) == kNotStarted) return fail(Blame::outside, "cannot start {}", printable(words[0]));
  return WEXITSTATUS(status);
}

}  // namespace gateline::cli
