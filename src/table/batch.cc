#include "table/batch.h"

#include <algorithm>

namespace gateline {
namespace {

template <class T>
void gather(Buffer<T>& values, std::span<const std::uint32_t> order) {
  if (values.size() != order.size()) return;
  thread_local Buffer<T> gathered;
  gathered.resize(order.size());
  for (std::size_t row = 0; row < order.size(); ++row) gathered[row] = values[order[row]];
  values.swap(gathered);
}

}  // namespace

Layout::Layout(const Table& declared, std::span<const std::string> header)
    : table(&declared), sources(declared.fields.size(), kNone) {
  for (int source = 0; source < std::ssize(header); ++source) {
    const int slot = declared.slot(header[source]);
    if (slot != kNone && sources[slot] == kNone) {
      sources[slot] = source;
      continue;
    }
    std::string name = header[source].empty() ? "column" : to_utf8(header[source]);
    for (bool taken = header[source].empty() || slot != kNone; taken || std::ranges::contains(extra_names, name);
         taken = false) {
      name += '_' + std::to_string(source + 1);
    }
    sources.push_back(source);
    extra_names.push_back(std::move(name));
  }
}

void Batch::reorder(std::span<const std::uint32_t> order) {
  gather(rows.records, order);
  for (Column& column : columns) {
    if (!column.present()) continue;
    gather(column.states, order);
    gather(column.ints, order);
    gather(column.reals, order);
    gather(column.longs, order);
  }
}

}  // namespace gateline
