#include "base/version.h"
#include "cli/common.h"
#include "cli/help.h"

namespace gateline::cli {
namespace {

constexpr std::string_view kOpening = R"(.nh
.ad l
.SH NAME
gateline \- check transit data, publish what is sound as Parquet, and account for every record
.SH SYNOPSIS
.B gateline
.I command
.RI [ options ]
.br
.B gateline \-\-version
.SH DESCRIPTION
gateline takes in GTFS timetables, GTFS-Realtime, fare taps and telemetry.
It archives each input, checks every record, quarantines what is bad with its original bytes,
and publishes the rest to a lake of Hive-partitioned Parquet files.
A lake is a folder, s3://BUCKET/PREFIX or gs://BUCKET/PREFIX.
Results go to standard output, and messages to standard error.
.SH COMMANDS
)";

constexpr std::string_view kClosing = R"(.SH EXIT STATUS
.TP
.B 0
Done.
.TP
.B 1
The data did not pass.
.TP
.B 2
Wrong usage or configuration.
.TP
.B 3
Something outside failed, and a retry may help.
.SH ENVIRONMENT
.TP
.B GATELINE_KEY
The 64 hex digits that seal card data.
.TP
.B GATELINE_LEASE_SECONDS
How long a run waits before it takes over a silent run's feed in a bucket (default: 15).
.TP
.BR AWS_PROFILE ", " AWS_ACCESS_KEY_ID ", " AWS_REGION ", " AWS_ENDPOINT_URL
These and the rest of the AWS SDK's settings apply to s3:// addresses.
.TP
.B GOOGLE_APPLICATION_CREDENTIALS
Application Default Credentials apply to gs:// addresses.
.TP
.B NO_COLOR
Turns colour off.
.TP
.B TMPDIR
Where large inputs wait between passes, and files wait to be uploaded.
.SH FILES
.TP
.I gateline.toml
The config, read from the current folder.
.B gateline init
writes one.
)";

/// A line of text that roff takes as it stands.
std::string plain(std::string_view text) {
  std::string out = "\\&";
  while (!text.empty()) {
    const std::int32_t c = next_character(text);
    if (c == '-' || c == '|') {
      out += c == '-' ? "\\-" : "|\\:";  // A list of choices may break after a bar.
    } else {
      out += c > '~' || c == '\\' || c == '`' ? formatted("\\[u{:04X}]", c) : std::string{static_cast<char>(c)};
    }
  }
  return out;
}

std::string describe(const Command& command) {
  std::string options;
  for (const Option& option : command.options) {
    const std::vector<std::string_view> names = split(option.names, ',');
    const std::string value = value_of(option);
    options += ".TP\n";
    for (const std::string_view name : names)
      options += formatted("\\fB{}\\fR{}", plain(name), name == names.back() ? "" : ", ");
    if (!value.empty() && (option.is_named() || !option.choices.empty()))
      options += formatted(" \\fI{}\\fR", plain(value));
    options += formatted("\n{}\n", plain(option.help));
  }
  for (const std::string_view example : command.examples)
    options += formatted(".PP\n{}\n", plain(formatted("$ {} {}", title_of(command), example)));
  return formatted(".SS {}\n{}.\n{}", plain(usage_of(command)), plain(command.summary), options);
}

Result<int> run(const Arguments& /*arguments*/) {
  print(formatted(".TH GATELINE 1 \"\" \"gateline {}\" \"User Commands\"\n{}", kVersion, kOpening));
  for (const Command& command : commands()) print(describe(command));
  print(".SH WITHOUT A COMMAND\n" + describe(canonical_command()));
  print(kClosing);
  return 0;
}

}  // namespace

Command manual_command() { return {"manual", "Print the man page, for `man -l -`", {}, run}; }

}  // namespace gateline::cli
