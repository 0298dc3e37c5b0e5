#include "lake/parquet_reader.h"

#include <arrow/buffer.h>
#include <arrow/io/interfaces.h>
#include <arrow/io/memory.h>
#include <parquet/exception.h>
#include <parquet/file_reader.h>
#include <parquet/metadata.h>
#include <parquet/statistics.h>

#include <algorithm>
#include <optional>

#include "base/text.h"
#include "lake/parquet_cursor.h"

namespace gateline::lake {
namespace {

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

bool can_serve(const parquet::ColumnDescriptor& column, Type type) {
  if (column.max_repetition_level() != (type == Type::text_map ? 1 : 0)) return false;
  const parquet::Type::type physical = column.physical_type();
  if (comes_as_text(type)) return physical == parquet::Type::BYTE_ARRAY;
  if (type == Type::float64) return physical == parquet::Type::DOUBLE;
  return physical == parquet::Type::BOOLEAN || physical == parquet::Type::INT32 || physical == parquet::Type::INT64;
}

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
  const std::size_t room = std::clamp<std::uint64_t>(state->reader.rows(), 1, kMostBatchRows);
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
  const std::size_t rows = GL_TRY(reader.fill(cursors, std::min<std::uint64_t>(rows_left, kMostBatchRows)));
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
