#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>

namespace gateline::report {

/// Keeps keys in the order that they were added.
using Json = nlohmann::ordered_json;

/// The text of a document, ending with a line break. Bytes that are not UTF-8, as a path may hold, become U+FFFD.
template <class Document>
std::string json_text(const Document& document, bool pretty = false) {
  return document.dump(pretty ? 2 : -1, ' ', false, Document::error_handler_t::replace) + '\n';
}

}  // namespace gateline::report
