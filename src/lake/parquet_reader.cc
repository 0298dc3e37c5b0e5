#include "lake/parquet_reader.h"

#include <arrow/buffer.h>
#include <arrow/io/interfaces.h>
#include <arrow/io/memory.h>
#include <parquet/column_reader.h>
#include <parquet/exception.h>
#include <parquet/file_reader.h>
#include <parquet/metadata.h>
#include <parquet/statistics.h>

#include <algorithm>
#include <optional>

#include "base/buffer.h"
#include "base/packing.h"
#include "base/text.h"

namespace gateline::lake {
namespace {

constexpr std::size_t kBatchRows = 4096;
constexpr std::int64_t kReadBytes = 256 << 10;

/// A stored file as Arrow wants it. It keeps the store's own error, which is not the file's fault.
class StoredFile final : public arrow::io::RandomAccessFile {
 public:
  StoredFile(Store& store, std::string_view key, std::uint64_t size)
      : store_(store), key_(key), size_(static_cast<std::int64_t>(size)) {}

  [[nodiscard]] const Result<>& outcome() const { return outcome_; }

  arrow::Result<std::int64_t> ReadAt(std::int64_t position, std::int64_t size, void* out) override {
    const auto got = store_.read_at(key_, position, {static_cast<char*>(out), static_cast<std::size_t>(size)});
    if (got) return static_cast<std::int64_t>(*got);
    outcome_ = std::unexpected(got.error());
    return arrow::Status::IOError(got.error().message);
  }

  arrow::Result<std::shared_ptr<arrow::Buffer>> ReadAt(std::int64_t position, std::int64_t size) override {
    if (position < 0 || position > size_ || size < 0) return arrow::Status::Invalid("it points outside itself");
    ARROW_ASSIGN_OR_RAISE(auto buffer, arrow::AllocateResizableBuffer(std::min(size, size_ - position)));
    ARROW_ASSIGN_OR_RAISE(const std::int64_t got, ReadAt(position, buffer->size(), buffer->mutable_data()));
    ARROW_RETURN_NOT_OK(buffer->Resize(got));
    return buffer;
  }

  arrow::Result<std::int64_t> GetSize() override { return size_; }
  arrow::Status Close() override { return arrow::Status::OK(); }
  [[nodiscard]] bool closed() const override { return false; }

  // libparquet reads by position only.
  arrow::Result<std::int64_t> Read(std::int64_t /*size*/, void* /*out*/) override { return no_cursor(); }
  arrow::Result<std::shared_ptr<arrow::Buffer>> Read(std::int64_t /*size*/) override { return no_cursor(); }
  arrow::Status Seek(std::int64_t /*position*/) override { return no_cursor(); }
  [[nodiscard]] arrow::Result<std::int64_t> Tell() const override { return no_cursor(); }

 private:
  static arrow::Status no_cursor() { return arrow::Status::NotImplemented("a stored file has no cursor"); }

  Store& store_;
  std::string key_;
  std::int64_t size_;
  Result<> outcome_;
};

bool comes_as_text(Type type) { return type == Type::text || type == Type::binary || type == Type::text_map; }

bool can_serve(const parquet::ColumnDescriptor& column, Type type) {
  if (column.max_repetition_level() != (type == Type::text_map ? 1 : 0)) return false;
  const parquet::Type::type physical = column.physical_type();
  if (comes_as_text(type)) return physical == parquet::Type::BYTE_ARRAY;
  if (type == Type::float64) return physical == parquet::Type::DOUBLE;
  return physical == parquet::Type::BOOLEAN || physical == parquet::Type::INT32 || physical == parquet::Type::INT64;
}

/// The keys or the values of a map, a slot at a time. A row without entries has one slot, which holds nothing.
class MapLeaf {
 public:
  explicit MapLeaf(std::shared_ptr<parquet::ColumnReader> reader)
      : reader_(std::static_pointer_cast<parquet::ByteArrayReader>(std::move(reader))) {}

  bool more() {
    if (at_ < end_) return true;
    std::int64_t values = 0;
    end_ = reader_->ReadBatch(kBatchRows, depths_.data(), repeats_.data(), values_.data(), &values);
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
  Buffer<std::int16_t> depths_ = Buffer<std::int16_t>(kBatchRows), repeats_ = Buffer<std::int16_t>(kBatchRows);
  Buffer<parquet::ByteArray> values_ = Buffer<parquet::ByteArray>(kBatchRows);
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
    thread_local const auto dense = std::make_unique<std::array<Stored, kBatchRows>>();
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

/// An open file, whose methods turn what libparquet throws into errors.
class Reader {
 public:
  static Result<Reader> open(Store& store, std::string_view key) {
    const std::optional<std::uint64_t> size = GL_TRY(store.size(key));
    if (!size) return fail(Blame::data, "{} is missing", store.locate(key));
    Reader reader{store.locate(key), std::make_shared<StoredFile>(store, key, *size)};
    GL_TRY(reader.guarded([&] {
      parquet::ReaderProperties properties;
      std::shared_ptr<arrow::io::RandomAccessFile> source = reader.file_;
      if (std::cmp_less_equal(*size, kReadBytes)) {
        // One read, in place of one for each column.
        PARQUET_ASSIGN_OR_THROW(auto whole, source->ReadAt(0, static_cast<std::int64_t>(*size)));
        source = std::make_shared<arrow::io::BufferReader>(std::move(whole));
      } else {
        properties.enable_buffered_stream();
        properties.set_buffer_size(kReadBytes);
      }
      reader.parquet_ = parquet::ParquetFileReader::Open(source, properties);
      reader.footer_ = reader.parquet_->metadata();
      std::uint64_t rows = 0;
      for (int group = 0; group < reader.groups(); ++group) rows += reader.rows_in(group);
      if (rows != reader.rows() || reader.footer_->num_rows() < 0)
        throw parquet::ParquetException("its row counts differ");
    }));
    return reader;
  }

  [[nodiscard]] std::uint64_t rows() const { return footer_->num_rows(); }
  [[nodiscard]] int groups() const { return footer_->num_row_groups(); }
  [[nodiscard]] std::uint64_t rows_in(int group) const { return footer_->RowGroup(group)->num_rows(); }

  Result<> start(int group, std::span<const ColumnSpec> specs, std::span<Cursor> cursors) {
    return guarded([&] {
      const auto reader = parquet_->RowGroup(group);
      for (std::size_t index = 0; index < specs.size(); ++index) {
        const bool is_map = specs[index].type == Type::text_map;
        const int place = place_of(specs[index]);
        if (place >= 0 && !can_serve(*footer_->schema()->Column(place), specs[index].type)) {
          throw parquet::ParquetException("its column ", specs[index].name, " has another type");
        }
        if (!has_values(group, place)) {
          cursors[index].start(nullptr);
        } else if (is_map) {
          cursors[index].start_map(reader->Column(place), reader->Column(place + 1));
        } else {
          cursors[index].start(reader->Column(place));
        }
      }
    });
  }

  Result<bool> has_values(const ColumnSpec& spec) {
    bool found = false;
    GL_TRY(guarded([&] {
      const int place = place_of(spec);
      for (int group = 0; group < groups() && !found; ++group) found = has_values(group, place);
    }));
    return found;
  }

  Result<std::vector<int>> groups_between(const ColumnSpec& spec, std::int64_t least, std::int64_t most) {
    std::vector<int> found;
    GL_TRY(guarded([&] {
      const int place = place_of(spec);
      for (int group = 0; group < groups(); ++group) {
        const auto known = std::dynamic_pointer_cast<parquet::Int64Statistics>(
            place < 0 ? nullptr : footer_->RowGroup(group)->ColumnChunk(place)->statistics());
        const bool is_bounded = known && known->HasMinMax() && known->HasNullCount() && known->null_count() == 0;
        if (!is_bounded || (known->min() <= most && known->max() >= least)) found.push_back(group);
      }
    }));
    return found;
  }

  /// The number of rows, up to `most`, that every cursor can give.
  Result<std::size_t> fill(std::span<Cursor> cursors, std::size_t most) {
    GL_TRY(guarded([&] {
      for (Cursor& cursor : cursors) most = std::min(most, cursor.fill());
      if (most == 0) throw parquet::ParquetException("a column ends early");
    }));
    return most;
  }

 private:
  Reader(std::string name, std::shared_ptr<StoredFile> file) : name_(std::move(name)), file_(std::move(file)) {}

  /// Negative for a column that the file lacks.
  [[nodiscard]] int place_of(const ColumnSpec& spec) const {
    return footer_->schema()->ColumnIndex(spec.name + (spec.type == Type::text_map ? ".key_value.key" : ""));
  }

  [[nodiscard]] bool has_values(int group, int place) const {
    if (place < 0) return false;
    const auto chunk = footer_->RowGroup(group)->ColumnChunk(place);
    const auto statistics = chunk->encoded_statistics();
    return !statistics || !statistics->has_null_count || statistics->null_count < chunk->num_values();
  }

  template <class Step>
  Result<> guarded(const Step& step) {
    try {
      step();
      return {};
    } catch (const std::exception& error) {
      GL_TRY(file_->outcome());
      return fail(Blame::data, "{} is damaged: {}", name_, printable(trim(error.what())));
    }
  }

  std::string name_;
  std::shared_ptr<StoredFile> file_;
  std::unique_ptr<parquet::ParquetFileReader> parquet_;
  std::shared_ptr<parquet::FileMetaData> footer_;
};

}  // namespace

struct ParquetScan::State {
  Reader reader;
  std::vector<ColumnSpec> columns;
  int next_group = 0, end_group = 0;
  std::vector<Cursor> cursors;
  std::vector<ColumnValues> values;
  /// In the group at hand.
  std::uint64_t rows_left = 0;
};

ParquetScan::ParquetScan(std::unique_ptr<State> state) : state_(std::move(state)) {}
ParquetScan::ParquetScan(ParquetScan&& other) noexcept = default;
ParquetScan& ParquetScan::operator=(ParquetScan&& other) noexcept = default;
ParquetScan::~ParquetScan() = default;

Result<ParquetScan> ParquetScan::open(Store& store, std::string_view key, std::span<const ColumnSpec> columns,
                                      std::optional<int> only_group) {
  auto state = std::make_unique<State>(GL_TRY(Reader::open(store, key)));
  state->columns.assign_range(columns);
  state->next_group = only_group.value_or(0);
  state->end_group = std::min(only_group ? *only_group + 1 : state->reader.groups(), state->reader.groups());
  state->cursors.reserve(columns.size());
  const std::size_t room = std::clamp<std::uint64_t>(state->reader.rows(), 1, kBatchRows);
  for (const ColumnSpec& column : columns) state->cursors.emplace_back(column.type, room);
  state->values.resize(columns.size());
  return ParquetScan{std::move(state)};
}

Result<ParquetBatch> ParquetScan::next() {
  auto& [reader, columns, next_group, end_group, cursors, values, rows_left] = *state_;
  for (; rows_left == 0; ++next_group) {
    if (next_group >= end_group) return ParquetBatch{};
    GL_TRY(reader.start(next_group, columns, cursors));
    rows_left = reader.rows_in(next_group);
  }
  const std::size_t rows = GL_TRY(reader.fill(cursors, std::min<std::uint64_t>(rows_left, kBatchRows)));
  for (std::size_t index = 0; index < cursors.size(); ++index) values[index] = cursors[index].take(rows);
  rows_left -= rows;
  return ParquetBatch{rows, values};
}

Result<> read_parquet(Store& store, std::string_view key, std::span<const ColumnSpec> columns,
                      const std::function<Result<>(const ParquetBatch&)>& visit, std::optional<int> only_group) {
  ParquetScan scan = GL_TRY(ParquetScan::open(store, key, columns, only_group));
  for (ParquetBatch batch; (batch = GL_TRY(scan.next())).rows > 0;) GL_TRY(visit(batch));
  return {};
}

Result<std::vector<int>> groups_between(Store& store, std::string_view key, std::string_view column, std::int64_t least,
                                        std::int64_t most) {
  return GL_TRY(Reader::open(store, key)).groups_between({std::string{column}}, least, most);
}

Result<ParquetOutline> outline_parquet(Store& store, std::string_view key, std::span<const ColumnSpec> columns) {
  Reader reader = GL_TRY(Reader::open(store, key));
  ParquetOutline outline{reader.rows(), reader.groups()};
  for (const ColumnSpec& column : columns) {
    if (GL_TRY(reader.has_values(column))) outline.filled.push_back(column);
  }
  return outline;
}

}  // namespace gateline::lake
