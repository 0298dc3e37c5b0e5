#include "lake/parquet_copy.h"

#include <algorithm>

#include "base/packing.h"
#include "base/parallel.h"
#include "lake/spelling.h"

namespace gateline::lake {
namespace {

/// A row group ends after the file that brings it to this many rows.
constexpr std::uint64_t kGroupRows = 1 << 20;

/// Gathers a column's values from batches of any size, so that its pages are large.
class Gatherer {
 public:
  Gatherer(Type type, ColumnWriter& out) : type_(type), out_(&out) {}

  void add(const ColumnValues& values) {
    const std::size_t rows = values.defined.size();
    std::memcpy(extend(defined_, rows), values.defined.data(), rows);
    if (std::memchr(values.defined.data(), 1, rows) != nullptr) {
      keep(values.defined, values.integers, integers_);
      keep(values.defined, values.reals, reals_);
      if (!values.texts.empty()) keep_texts(values);
    }
    if (defined_.size() >= kEnoughRows || text_.size() >= kEnoughText) flush();
  }

  void flush() {
    const std::size_t count = integers_.size() + reals_.size() + places_.size();
    if (count > 0) {
      write(count == defined_.size() ? Defined{} : Defined{defined_});
    } else if (!defined_.empty()) {
      out_->write_nulls(defined_.size());
    }
    defined_.clear();
    integers_.clear();
    reals_.clear();
    text_.clear();
    places_.clear();
  }

 private:
  static constexpr std::size_t kEnoughRows = 1 << 15;
  static constexpr std::size_t kEnoughText = 1 << 20;

  struct Place {
    std::size_t start, size;
  };

  template <class T>
  static void keep(Defined defined, std::span<const T> values, Buffer<T>& kept) {
    T* out = extend(kept, values.size());
    for (std::size_t row = 0; row < values.size(); ++row) {
      *out = values[row];
      out += defined[row];
    }
    kept.resize(out - kept.data());
  }

  void keep_texts(const ColumnValues& values) {
    Place* out = extend(places_, values.texts.size());
    char* end = extend(text_, text_bytes({&values, 1}, 0, values.texts.size()));
    const char* const start = text_.data();
    std::string_view last;
    Place place{};
    for (std::size_t row = 0; row < values.texts.size(); ++row) {
      if (values.defined[row] == 0) continue;
      // Equal texts mostly come from one entry of a dictionary, and are kept once.
      if (const std::string_view text = values.texts[row]; text.begin() != last.begin() || text.size() != last.size()) {
        place = {static_cast<std::size_t>(end - start), text.size()};
        end = std::ranges::copy(last = text, end).out;
      }
      *out++ = place;
    }
    places_.resize(out - places_.data());
    text_.resize(end - start);
  }

  template <class T>
  [[nodiscard]] std::span<const T> narrowed() const {
    thread_local Buffer<T> values;
    values.resize(integers_.size());
    std::ranges::transform(integers_, values.begin(), [](std::int64_t value) { return static_cast<T>(value); });
    return values;
  }

  [[nodiscard]] std::span<const std::string_view> texts() const {
    thread_local std::vector<std::string_view> values;
    values.resize(places_.size());
    std::ranges::transform(places_, values.begin(),
                           [&](Place place) { return std::string_view{text_.data() + place.start, place.size}; });
    return values;
  }

  void write(Defined defined) {
    switch (type_) {
      case Type::text:
      case Type::binary:
        return out_->write(defined, texts());
      case Type::text_map:
        return write_packed_maps(defined, texts(), *out_);
      case Type::float64:
        return out_->write(defined, reals_);
      case Type::boolean:
        return out_->write(defined, narrowed<std::uint8_t>());
      case Type::int32:
      case Type::date:
        return out_->write(defined, narrowed<std::int32_t>());
      case Type::int64:
      case Type::timestamp:
      case Type::decimal:
        return out_->write(defined, integers_);
    }
  }

  Type type_;
  ColumnWriter* out_;
  Buffer<std::uint8_t> defined_;
  /// Of the rows that are not null.
  Buffer<std::int64_t> integers_;
  Buffer<double> reals_;
  Buffer<char> text_;
  Buffer<Place> places_;
};

/// The columns that one task copies.
struct Lane {
  std::vector<ColumnSpec> columns;
  std::vector<Gatherer> gatherers;
  /// What the last call copied, which is the same in every lane.
  std::size_t files = 0;
  std::uint64_t rows = 0;

  Result<> copy_group(Store& store, std::span<const std::string> keys) {
    for (files = rows = 0; files < keys.size() && rows < kGroupRows; ++files) {
      GL_TRY(read_parquet(store, keys[files], columns, [&](const ParquetBatch& batch) {
        for (std::size_t at = 0; at < columns.size(); ++at) gatherers[at].add(batch.columns[at]);
        rows += batch.rows;
        return Result<>{};
      }));
    }
    for (Gatherer& gatherer : gatherers) gatherer.flush();
    return {};
  }
};

}  // namespace

void write_packed_maps(Defined defined, std::span<const std::string_view> packed, ColumnWriter& out) {
  std::vector<std::uint32_t> entries(defined.empty() ? packed.size() : defined.size());
  std::vector<std::string_view> names, values;
  auto next = packed.begin();
  for (std::size_t row = 0; row < entries.size(); ++row) {
    if (!defined.empty() && defined[row] == 0) continue;
    for (Unpacker in{next->begin()}; in.at < next->end(); ++entries[row]) {
      names.push_back(in.text());
      values.push_back(in.text());
    }
    ++next;
  }
  out.write_map(entries, names, values);
}

Result<> concatenate_parquet(Store& store, std::span<const std::string> keys, std::span<const ColumnSpec> columns,
                             std::size_t shares, Sink& sink) {
  ParquetWriter writer{sink, columns};
  std::vector<Lane> lanes(std::min(shares, columns.size()));
  for (std::size_t at = 0; at < columns.size(); ++at) {
    lanes[at % lanes.size()].columns.push_back(columns[at]);
    lanes[at % lanes.size()].gatherers.emplace_back(columns[at].type, writer.column(at));
  }
  for (; !keys.empty(); keys = keys.subspan(lanes[0].files)) {
    GL_TRY(in_parallel(lanes.size(), [&](std::size_t at) { return lanes[at].copy_group(store, keys); }));
    writer.end_batch(lanes[0].rows);
  }
  GL_TRY(writer.close());
  return {};
}

}  // namespace gateline::lake
