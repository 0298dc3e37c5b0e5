#include "lake/parquet_writer.h"

#include <arrow/buffer.h>
#include <arrow/io/interfaces.h>
#include <arrow/memory_pool.h>
#include <parquet/column_page.h>
#include <parquet/column_writer.h>
#include <parquet/file_writer.h>
#include <parquet/metadata.h>
#include <parquet/schema.h>

#include <algorithm>
#include <numeric>

#include "lake/parquet_chunk.h"

namespace gateline::lake {
namespace {

constexpr std::size_t kGroupRows = 1 << 20;
constexpr std::size_t kGroupBytes = 64 << 20;
constexpr std::size_t kWriteBytes = 256 << 10;
constexpr int kDecimalDigits = 18;
/// Text has a least and a greatest value on record only where they are quick to find and short.
constexpr std::size_t kMostTextsToCompare = 1 << 15;
constexpr std::size_t kLongestBound = 256;
constexpr std::string_view kMagic = "PAR1";

/// Gathers small writes on their way to a sink.
class Stream final : public arrow::io::OutputStream {
 public:
  explicit Stream(Sink& sink) : sink_(sink) {}

  void put(std::string_view bytes) {
    position_ += static_cast<std::int64_t>(bytes.size());
    append(waiting_, bytes);
    if (waiting_.size() >= kWriteBytes) drain();
  }

  Result<> end() {
    drain();
    return sink_.close();
  }

  using OutputStream::Write;
  arrow::Status Write(const void* data, std::int64_t size) override {
    put({static_cast<const char*>(data), static_cast<std::size_t>(size)});
    return arrow::Status::OK();
  }
  [[nodiscard]] arrow::Result<std::int64_t> Tell() const override { return position_; }
  arrow::Status Close() override { return arrow::Status::OK(); }
  [[nodiscard]] bool closed() const override { return false; }

 private:
  void drain() {
    sink_.write(view(waiting_));
    waiting_.clear();
  }

  Sink& sink_;
  Buffer<char> waiting_;
  std::int64_t position_ = 0;
};

parquet::schema::NodePtr node_of(const ColumnSpec& spec,
                                 parquet::Repetition::type need = parquet::Repetition::OPTIONAL) {
  using parquet::LogicalType;
  using parquet::schema::GroupNode;
  const auto leaf = [&](parquet::Type::type physical, std::shared_ptr<const LogicalType> logical) {
    return parquet::schema::PrimitiveNode::Make(spec.name, need, std::move(logical), physical);
  };
  switch (spec.type) {
    case Type::text:
      return leaf(parquet::Type::BYTE_ARRAY, LogicalType::String());
    case Type::binary:
      return leaf(parquet::Type::BYTE_ARRAY, LogicalType::None());
    case Type::boolean:
      return leaf(parquet::Type::BOOLEAN, LogicalType::None());
    case Type::int32:
      return leaf(parquet::Type::INT32, LogicalType::None());
    case Type::int64:
      return leaf(parquet::Type::INT64, LogicalType::None());
    case Type::float64:
      return leaf(parquet::Type::DOUBLE, LogicalType::None());
    case Type::date:
      return leaf(parquet::Type::INT32, LogicalType::Date());
    case Type::timestamp:
      return leaf(parquet::Type::INT64, LogicalType::Timestamp(true, LogicalType::TimeUnit::MICROS));
    case Type::decimal:
      return leaf(parquet::Type::INT64, LogicalType::Decimal(kDecimalDigits, spec.scale));
    case Type::text_map:
      break;
  }
  const auto pairs = GroupNode::Make("key_value", parquet::Repetition::REPEATED,
                                     {node_of({"key"}, parquet::Repetition::REQUIRED), node_of({"value"})});
  return GroupNode::Make(spec.name, need, {pairs}, LogicalType::Map());
}

parquet::Encoding::type encoding_of(PageEncoding encoding) {
  if (encoding == PageEncoding::dictionary) return parquet::Encoding::RLE_DICTIONARY;
  return encoding == PageEncoding::delta ? parquet::Encoding::DELTA_BINARY_PACKED : parquet::Encoding::PLAIN;
}

parquet::EncodedStatistics statistics_of(const Chunk& chunk, const parquet::ColumnDescriptor& column) {
  parquet::EncodedStatistics statistics;
  statistics.set_null_count(static_cast<std::int64_t>(chunk.nulls()));
  statistics.set_is_signed(column.sort_order() == parquet::SortOrder::SIGNED);
  const auto set = [&](std::string_view min, std::string_view max) {
    statistics.set_min(std::string{min}).set_max(std::string{max});
    statistics.is_min_value_exact = statistics.is_max_value_exact = true;
  };
  const Dictionary& dictionary = chunk.dictionary();
  if (const auto bounds = chunk.bounds()) {
    const std::size_t size = parquet::GetTypeByteSize(column.physical_type());
    set(bytes_of(bounds->min).substr(0, size), bytes_of(bounds->max).substr(0, size));
  } else if (!chunk.fell_back() && dictionary.size() > 0 && dictionary.size() <= kMostTextsToCompare) {
    std::string_view min = dictionary.text(0);
    std::string_view max = min;
    for (std::size_t code = 1; code < dictionary.size(); ++code) {
      min = std::min(min, dictionary.text(code));
      max = std::max(max, dictionary.text(code));
    }
    if (std::max(min.size(), max.size()) <= kLongestBound) set(min, max);
  }
  return statistics;
}

}  // namespace

/// All of the file but the bodies of its pages. Whatever libparquet throws ends here, and is kept for close().
class ParquetWriter::Container {
 public:
  Container(Sink& sink, std::span<const ColumnSpec> specs) : stream_(std::make_shared<Stream>(sink)) {
    stream_->put(kMagic);
    guarded([&] {
      parquet::schema::NodeVector fields;
      for (const ColumnSpec& spec : specs) fields.push_back(node_of(spec));
      schema_.Init(parquet::schema::GroupNode::Make("schema", parquet::Repetition::REQUIRED, fields));
      footer_ = parquet::FileMetaDataBuilder::Make(
          &schema_, parquet::WriterProperties::Builder{}.compression(parquet::Compression::ZSTD)->build());
    });
  }

  void add_row_group(std::uint64_t rows, std::span<const Chunk* const> chunks) {
    guarded([&] {
      parquet::RowGroupMetaDataBuilder* const group = footer_->AppendRowGroup();
      group->set_num_rows(static_cast<std::int64_t>(rows));
      std::int64_t encoded_size = 0;
      for (const Chunk* chunk : chunks) encoded_size += add_chunk(*chunk, *group->NextColumnChunk());
      group->Finish(encoded_size);
    });
  }

  Result<> close() {
    guarded([&] { parquet::WriteFileMetaData(*footer_->Finish(), stream_.get()); });
    // A sink that is left open cannot be committed.
    return outcome_ ? stream_->end() : outcome_;
  }

 private:
  template <class Step>
  void guarded(const Step& step) {
    if (!outcome_) return;
    try {
      step();
    } catch (const std::exception& error) {
      outcome_ = fail(Blame::outside, "cannot write Parquet: {}", error.what());
    }
  }

  /// Returns the chunk's size before compression.
  std::int64_t add_chunk(const Chunk& chunk, parquet::ColumnChunkMetaDataBuilder& metadata) {
    const auto writer = parquet::PageWriter::Open(stream_, parquet::Compression::ZSTD, &metadata, -1, -1,
                                                  arrow::system_memory_pool(), false, nullptr, nullptr, false, nullptr,
                                                  nullptr, arrow::util::CodecOptions{kZstdLevel});
    std::int64_t encoded_size = 0;
    const Dictionary& dictionary = chunk.dictionary();
    const bool has_dictionary = dictionary.size() > 0;
    if (has_dictionary) {
      encoded_size +=
          writer->WriteDictionaryPage({std::make_shared<arrow::Buffer>(dictionary.page()),
                                       static_cast<std::int32_t>(dictionary.size()), parquet::Encoding::PLAIN});
    }
    std::string_view bytes = chunk.bytes();
    for (const Chunk::Page& page : chunk.pages()) {
      encoded_size += writer->WriteDataPage(
          parquet::DataPageV1{std::make_shared<arrow::Buffer>(bytes.substr(0, page.compressed_size)),
                              static_cast<std::int32_t>(page.slots), encoding_of(page.encoding), parquet::Encoding::RLE,
                              parquet::Encoding::RLE, static_cast<std::int64_t>(page.encoded_size)});
      bytes.remove_prefix(page.compressed_size);
    }
    metadata.SetStatistics(statistics_of(chunk, *metadata.descr()));
    writer->Close(has_dictionary, has_dictionary && chunk.fell_back());
    return encoded_size;
  }

  std::shared_ptr<Stream> stream_;
  parquet::SchemaDescriptor schema_;
  std::unique_ptr<parquet::FileMetaDataBuilder> footer_;
  Result<> outcome_;
};

ParquetWriter::ParquetWriter(Sink& sink, std::span<const ColumnSpec> specs)
    : holders_(specs.size()), container_(std::make_unique<Container>(sink, specs)) {
  std::ranges::iota(holders_, 0);
  columns_.reserve(specs.size());
  for (const ColumnSpec& spec : specs) columns_.emplace_back(spec.type);
}

ParquetWriter::ParquetWriter(ParquetWriter&& other) noexcept = default;
ParquetWriter::~ParquetWriter() = default;

bool ParquetWriter::repeats(std::size_t index, std::size_t other, bool is_equal) {
  std::size_t& holder = holders_[index];
  if (is_equal && group_rows_ == 0) holder = other;
  if (!is_equal && std::exchange(holder, index) == other) {
    columns_[index].chunks_ = columns_[other].chunks_;
    columns_[index].rows_ = rows_;
  }
  return holder == other;
}

void ParquetWriter::end_batch(std::size_t rows) {
  GL_ASSERT(container_ != nullptr);
  rows_ += rows;
  group_rows_ += rows;
  std::size_t buffered = 0;
  for (const std::size_t holder : holders_) {
    const ColumnWriter& writer = columns_[holder];
    GL_ASSERT(writer.rows_ == rows_);
    for (const Chunk& chunk : writer.chunks_) buffered += chunk.buffered();
  }
  if (group_rows_ >= kGroupRows || buffered >= kGroupBytes) end_row_group();
}

void ParquetWriter::end_row_group() {
  std::vector<Chunk*> chunks;
  for (std::size_t index = 0; index < columns_.size(); ++index) {
    for (Chunk& chunk : columns_[std::exchange(holders_[index], index)].chunks_) chunks.push_back(&chunk);
    columns_[index].rows_ = rows_;
  }
  for (Chunk* chunk : chunks) chunk->seal();
  container_->add_row_group(std::exchange(group_rows_, 0), chunks);
  for (Chunk* chunk : chunks) chunk->clear();
}

Result<std::uint64_t> ParquetWriter::close() {
  end_batch(0);
  if (group_rows_ > 0) end_row_group();
  columns_.clear();
  holders_.clear();
  GL_TRY(std::exchange(container_, nullptr)->close());
  return rows_;
}

}  // namespace gateline::lake
