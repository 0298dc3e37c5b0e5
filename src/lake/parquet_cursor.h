#pragma once

#include <parquet/column_reader.h>
#include <parquet/exception.h>

#include <algorithm>
#include <optional>

#include "base/packing.h"
#include "lake/parquet_reader.h"

/// Turns libparquet's levels and dense values into ColumnValues. Like libparquet, it throws.
namespace gateline::lake {

inline constexpr std::size_t kMostBatchRows = 4096;

inline bool comes_as_text(Type type) { return type == Type::text || type == Type::binary || type == Type::text_map; }

/// The keys or the values of a map, a slot at a time. A row without entries has one slot, which holds nothing.
class MapLeaf {
 public:
  explicit MapLeaf(std::shared_ptr<parquet::ColumnReader> reader)
      : reader_(std::static_pointer_cast<parquet::ByteArrayReader>(std::move(reader))) {}

  bool more() {
    if (at_ < end_) return true;
    std::int64_t values = 0;
    end_ = reader_->ReadBatch(kMostBatchRows, depths_.data(), repeats_.data(), values_.data(), &values);
    at_ = value_ = 0;
    return end_ > 0;
  }
  bool continues_row() { return more() && repeats_[at_] != 0; }

  /// The text lasts until the next call of any method.
  std::optional<std::string_view> take() {
    if (!more()) throw parquet::ParquetException("a map ends early");
    if (depths_[at_++] != reader_->descr()->max_definition_level()) return std::nullopt;
    return std::string_view{values_[value_++]};
  }

 private:
  std::shared_ptr<parquet::ByteArrayReader> reader_;
  Buffer<std::int16_t> depths_ = Buffer<std::int16_t>(kMostBatchRows), repeats_ = Buffer<std::int16_t>(kMostBatchRows);
  Buffer<parquet::ByteArray> values_ = Buffer<parquet::ByteArray>(kMostBatchRows);
  std::size_t at_ = 0, end_ = 0, value_ = 0;
};

/// Decodes a column a stretch at a time. A stretch lies within one page, to which its texts point.
class Cursor {
 public:
  /// A stretch has at most `room` rows.
  Cursor(Type type, std::size_t room) : defined_(room, 0), levels_(room) {
    if (comes_as_text(type)) {
      texts_.resize(room);
    } else if (type == Type::float64) {
      reals_.resize(room, 0);
    } else {
      integers_.resize(room, 0);
    }
  }

  /// Without a reader, every row is null.
  void start(std::shared_ptr<parquet::ColumnReader> reader) {
    if (reader_ && !reader) {
      std::ranges::fill(defined_, 0);
      std::ranges::fill(integers_, 0);
      std::ranges::fill(reals_, 0);
      std::ranges::fill(texts_, std::string_view{});
    }
    reader_ = std::move(reader);
    leaves_.clear();
    next_ = end_ = 0;
  }

  void start_map(std::shared_ptr<parquet::ColumnReader> keys, std::shared_ptr<parquet::ColumnReader> values) {
    start(keys);
    leaves_.emplace_back(std::move(keys));
    leaves_.emplace_back(std::move(values));
  }

  /// The number of rows that can be taken; 0 at the column's end.
  std::size_t fill() {
    if (next_ == end_) {
      next_ = 0;
      end_ = reader_ ? decode() : defined_.size();
    }
    return end_ - next_;
  }

  ColumnValues take(std::size_t rows) {
    const std::size_t first = std::exchange(next_, next_ + rows);
    const auto part = [&](const auto& all) {
      return all.empty() ? std::span{all} : std::span{all}.subspan(first, rows);
    };
    return {part(defined_), part(integers_), part(reals_), part(texts_)};
  }

 private:
  std::size_t decode_map() {
    constexpr std::size_t kEnoughBytes = 1 << 20;
    std::vector<std::size_t> bounds{0};
    for (packed_.clear(); bounds.size() <= defined_.size() && packed_.size() < kEnoughBytes && leaves_[0].more();) {
      do {
        const std::optional<std::string_view> key = leaves_[0].take();
        const std::string_view value = leaves_[1].take().value_or("");
        if (!key) continue;
        pack_text(packed_, *key);
        pack_text(packed_, value);
      } while (leaves_[0].continues_row());
      bounds.push_back(packed_.size());
    }
    for (std::size_t row = 0; row + 1 < bounds.size(); ++row) {
      texts_[row] = view(packed_).substr(bounds[row], bounds[row + 1] - bounds[row]);
      defined_[row] = texts_[row].empty() ? 0 : 1;
    }
    return bounds.size() - 1;
  }

  std::size_t decode() {
    if (!leaves_.empty()) return decode_map();
    switch (reader_->type()) {
      case parquet::Type::BOOLEAN:
        return decode<parquet::BooleanType>(integers_);
      case parquet::Type::INT32:
        return decode<parquet::Int32Type>(integers_);
      case parquet::Type::INT64:
        return decode<parquet::Int64Type>(integers_);
      case parquet::Type::DOUBLE:
        return decode<parquet::DoubleType>(reals_);
      default:
        return decode<parquet::ByteArrayType>(texts_);
    }
  }

  template <class Physical, class T>
  std::size_t decode(Buffer<T>& out) {
    using Stored = Physical::c_type;
    thread_local const auto dense = std::make_unique<std::array<Stored, kMostBatchRows>>();
    std::int64_t values = 0;
    const std::int64_t rows = static_cast<parquet::TypedColumnReader<Physical>&>(*reader_).ReadBatch(
        std::ssize(levels_), levels_.data(), nullptr, dense->data(), &values);
    const Stored* next = dense->data();
    const std::int16_t present = reader_->descr()->max_definition_level();
    if (values == rows) {
      std::fill_n(defined_.begin(), rows, 1);
      std::transform(next, next + rows, out.begin(), [](Stored value) { return static_cast<T>(value); });
      return rows;
    }
    if (present == 0 || std::count(levels_.begin(), levels_.begin() + rows, present) != values) return 0;
    for (std::int64_t row = 0; row < rows; ++row) {
      const bool defined = levels_[row] == present;
      defined_[row] = defined ? 1 : 0;
      out[row] = defined ? static_cast<T>(*next++) : T{};
    }
    return rows;
  }

  std::shared_ptr<parquet::ColumnReader> reader_;
  std::vector<MapLeaf> leaves_;
  Buffer<char> packed_;
  Buffer<std::uint8_t> defined_;
  Buffer<std::int16_t> levels_;
  Buffer<std::int64_t> integers_;
  Buffer<double> reals_;
  Buffer<std::string_view> texts_;
  std::size_t next_ = 0;
  std::size_t end_ = 0;
};

}  // namespace gateline::lake
