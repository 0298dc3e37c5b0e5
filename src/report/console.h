#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "quality/notice.h"
#include "quality/tally.h"

/// The parts of a summary on a terminal, for any kind of data. Each is whole lines, or empty if it has nothing to say.
namespace gateline::report {

/// The values are the terminal's codes.
enum class Ink : std::uint8_t { plain = 0, bold = 1, dim = 2, red = 31, green = 32, yellow = 33, blue = 36 };

struct Pen {
  bool colour = false;
  std::string operator()(Ink ink, std::string_view text) const;
};

struct Cell {
  std::string text;
  Ink ink = Ink::plain;
};
using Line = std::vector<Cell>;

struct NamedTally {
  std::string name;
  Tally tally;
};

/// Of the terminal on standard output, if it is one.
std::optional<std::size_t> terminal_width();
/// The columns that a text takes on a terminal.
std::size_t width_of(std::string_view text);

/// Breaks a text into lines that fit the terminal. The first starts with `lead`, and the others with as many spaces.
std::string wrapped(std::string_view lead, std::string_view text);

/// Aligns cells in columns: to the left where `sides` has '<', and else to the right.
std::string aligned(std::span<const Line> lines, std::string_view sides, Pen pen);

std::string matrix_text(std::span<const Notice> notices, Pen pen);
/// A line for each table that lost anything, and their sum.
std::string tallies_text(std::span<const NamedTally> tables, Pen pen);
/// The worst few with their offending line and fix, and the rest in a line each.
std::string findings_text(std::span<const Notice> notices, Pen pen);
std::string not_run_text(std::span<const NotRun> not_run, Pen pen);

}  // namespace gateline::report
