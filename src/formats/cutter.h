#pragma once

#include <cstdint>
#include <string>

#include "formats/rows.h"
#include "formats/source.h"

namespace gateline {

enum class Framing : std::uint8_t {
  csv,
  /// A JSON value a line.
  lines,
  /// The elements of a JSON array, or objects that span lines.
  elements,
};

/// Cuts a text into blocks of whole records. Where it cuts changes nothing about any record.
class Cutter {
 public:
  struct Block {
    /// JSON records are listed, without cells. CSV is left for csv::scan().
    Rows rows;
    /// In the text.
    std::uint64_t offset = 0;
    std::uint32_t first_line = 0;
  };

  /// Reads ahead, and passes over a byte-order mark.
  static Result<Cutter> open(SourcePtr source);

  /// The first whole lines, or the start of the only one. It lasts until next().
  [[nodiscard]] std::string_view sample() const;
  /// Passes over the first `skip` bytes of the sample.
  void begin(Framing framing, csv::Dialect dialect, std::size_t skip);
  /// False at the end.
  Result<bool> next(Block& block, std::size_t bytes);

  /// How much of the text is behind it.
  [[nodiscard]] std::uint64_t offset() const { return offset_; }
  /// Whether a JSON array has been opened and not closed.
  [[nodiscard]] bool in_array() const { return in_array_; }

 private:
  explicit Cutter(SourcePtr source) : source_(std::move(source)) {}

  Result<> read(Buffer<char>& text, std::size_t bytes);
  /// Each takes the whole records at the front of the text, and returns their length.
  std::size_t take_lines(Rows& rows, bool last);
  std::size_t take_elements(Rows& rows, bool last);

  SourcePtr source_;
  Framing framing_ = Framing::lines;
  csv::Dialect dialect_;
  /// Read and not yet cut, from `used_` on.
  Buffer<char> ahead_;
  std::size_t used_ = 0;
  Buffer<std::uint32_t> ends_;
  std::uint64_t offset_ = 0;
  std::uint32_t line_ = 1;
  bool ended_ = false, in_array_ = false;
  /// Lines end in a carriage return alone.
  bool old_mac_ = false;
};

}  // namespace gateline
