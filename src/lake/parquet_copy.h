#pragma once

#include <span>
#include <string>

#include "lake/parquet_writer.h"

namespace gateline::lake {

/// Writes maps in the form that read_parquet() gives them. There is one in `packed` for each row that is not null.
void write_packed_maps(Defined defined, std::span<const std::string_view> packed, ColumnWriter& out);

/// Writes the rows of some files, in order, as one file, and closes the sink. The columns are dealt into shares for
/// the threads to take, each of which costs an opening of every file.
Result<> concatenate_parquet(Store& store, std::span<const std::string> keys, std::span<const ColumnSpec> columns,
                             std::size_t shares, Sink& sink);

}  // namespace gateline::lake
