#include "lake/records.h"

#include <utility>

#include "base/buffer.h"
#include "base/text.h"

namespace gateline::lake {
namespace {

constexpr std::size_t kBatchRows = 4096;
constexpr std::size_t kBatchBytes = 4 << 20;

template <class T>
T take(const Cell& cell) {
  const T* const value = std::get_if<T>(&cell.value);
  if (value == nullptr) report_bug("a cell has the type of its column");
  return *value;
}

}  // namespace

/// The cells of one column since the last flush.
class RecordWriter::Pending {
 public:
  explicit Pending(Type type) : type_(type) {}

  /// Returns the bytes of text that it took on.
  std::size_t add(const Cell& cell) {
    const bool defined = !std::holds_alternative<std::monostate>(cell.value);
    defined_.push_back(defined ? 1 : 0);
    if (!defined) return 0;
    switch (type_) {
      case Type::text:
      case Type::binary:
        return add_text(take<std::string_view>(cell));
      case Type::boolean:
        booleans_.push_back(take<bool>(cell) ? 1 : 0);
        break;
      case Type::int32:
        GL_ASSERT(std::in_range<std::int32_t>(take<std::int64_t>(cell)));
        narrow_.push_back(static_cast<std::int32_t>(take<std::int64_t>(cell)));
        break;
      case Type::date:
        narrow_.push_back(take<Date>(cell).days);
        break;
      case Type::int64:
      case Type::decimal:
        wide_.push_back(take<std::int64_t>(cell));
        break;
      case Type::timestamp:
        wide_.push_back(take<Instant>(cell).micros);
        break;
      case Type::float64:
        reals_.push_back(take<double>(cell));
        break;
      case Type::text_map:
        report_bug("a cell of a map is null");
    }
    return 0;
  }

  void flush(ColumnWriter& writer) {
    if (!booleans_.empty()) {
      writer.write(defined_, booleans_);
    } else if (!narrow_.empty()) {
      writer.write(defined_, narrow_);
    } else if (!wide_.empty()) {
      writer.write(defined_, wide_);
    } else if (!reals_.empty()) {
      writer.write(defined_, reals_);
    } else if (!places_.empty()) {
      texts_.clear();
      for (const Place place : places_) texts_.push_back(text_at(place));
      writer.write(defined_, texts_);
    } else {
      writer.write_nulls(defined_.size());
    }
    defined_.clear();
    booleans_.clear();
    narrow_.clear();
    wide_.clear();
    reals_.clear();
    places_.clear();
    bytes_.clear();
  }

 private:
  struct Place {
    std::size_t start;
    std::size_t size;
  };

  [[nodiscard]] std::string_view text_at(Place place) const { return {bytes_.data() + place.start, place.size}; }

  std::size_t add_text(std::string_view text) {
    if (!places_.empty() && text == text_at(places_.back())) {
      places_.push_back(places_.back());
      return 0;
    }
    const std::size_t start = bytes_.size();
    if (type_ == Type::binary || is_utf8(text)) {
      append(bytes_, text);
    } else {
      append(bytes_, to_utf8(text));
    }
    return places_.emplace_back(start, bytes_.size() - start).size;
  }

  Type type_;
  Buffer<std::uint8_t> defined_;
  Buffer<std::uint8_t> booleans_;
  Buffer<std::int32_t> narrow_;
  Buffer<std::int64_t> wide_;
  Buffer<double> reals_;
  Buffer<Place> places_;
  Buffer<char> bytes_;
  Buffer<std::string_view> texts_;
};

RecordWriter::RecordWriter(Sink& sink, std::span<const ColumnSpec> specs) : writer_(sink, specs) {
  columns_.reserve(specs.size());
  for (const ColumnSpec& spec : specs) columns_.emplace_back(spec.type);
}

RecordWriter::RecordWriter(RecordWriter&& other) noexcept = default;
RecordWriter::~RecordWriter() = default;

void RecordWriter::add(std::span<const Cell> cells) {
  GL_ASSERT(cells.size() == columns_.size());
  for (std::size_t index = 0; index < cells.size(); ++index) pending_bytes_ += columns_[index].add(cells[index]);
  if (++pending_rows_ >= kBatchRows || pending_bytes_ >= kBatchBytes) flush();
}

void RecordWriter::flush() {
  for (std::size_t index = 0; index < columns_.size(); ++index) columns_[index].flush(writer_.column(index));
  writer_.end_batch(std::exchange(pending_rows_, 0));
  pending_bytes_ = 0;
}

Result<std::uint64_t> RecordWriter::close() {
  flush();
  columns_.clear();
  return writer_.close();
}

}  // namespace gateline::lake
