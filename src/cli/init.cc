#include <fcntl.h>
#include <sys/random.h>
#include <unistd.h>

#include <filesystem>

#include "cli/common.h"

namespace gateline::cli {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kStarter =
#include "cli/starter.toml.inc"
    ;

/// Never replaces a key, without which what it sealed is lost. False if there is one.
Result<bool> make_key(const std::string& path) {
  std::array<char, 32> key{};
  if (getentropy(key.data(), key.size()) != 0) return fail_errno("make a key for", path);
  const int descriptor = open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
  if (descriptor < 0) return errno == EEXIST ? Result<bool>{false} : fail_errno("create", path);
  close(descriptor);
  File file = GL_TRY(File::open_to_append(path));
  GL_TRY(file.write(to_hex({key.data(), key.size()}) + '\n'));
  GL_TRY(file.sync());
  return true;
}

Result<> keep_out_of_git(const std::string& path) {
  const std::string before = read_file(path).value_or("");
  if (std::ranges::contains(split(before, '\n'), "gateline.key")) return {};
  return GL_TRY(File::open_to_append(path))
      .write(before.empty() || before.ends_with('\n') ? "gateline.key\n" : "\ngateline.key\n");
}

Result<int> run(const Arguments& arguments) {
  const fs::path config = arguments.get("--config", fs::path{arguments.get("DIR")}.append("gateline.toml").native());
  const fs::path folder = config.parent_path();
  if (std::error_code error; fs::exists(config, error)) {
    return fail(Blame::usage, "{} is there already, and was left as it is", printable(config.native()));
  }
  GL_TRY(make_folders(folder / "drop" / "telemetry"));
  const bool is_new = GL_TRY(make_key(folder / "gateline.key"));
  GL_TRY(keep_out_of_git(folder / ".gitignore"));
  GL_TRY(write_file(config, kStarter));
  print(formatted("Wrote {}. Describe your feeds there, then start `gateline run`.\n", printable(config.native())));
  print(formatted("{} {}, which seals card data. Back it up: what it seals cannot be read without it.\n",
                  is_new ? "Made" : "Kept", printable((folder / "gateline.key").native())));
  return 0;
}

}  // namespace

Command init_command() {
  return {"init",
          "Write a commented gateline.toml, and a key for card data",
          {{"DIR", "DIR", "Where to write them (default: here)"}, {"--config", "FILE", "Another name for the config"}},
          run};
}

}  // namespace gateline::cli
