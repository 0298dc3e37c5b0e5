#include "lake/json_rows.h"

#include <openssl/evp.h>

#include <algorithm>
#include <cmath>

#include "base/packing.h"
#include "base/text.h"
#include "lake/spelling.h"

namespace gateline::lake {
namespace {

constexpr std::size_t kWord = 32;
/// The most that a stored byte becomes: \u001f in a text, and its half of the frame around a map's empty entry.
constexpr std::size_t kMostGrowth = 12;
constexpr std::int64_t kExactInJson = (1LL << 53) - 1;

char* put(char* out, std::string_view text) { return std::ranges::copy(text, out).out; }

char* put_string(char* out, std::string_view text) {
  *out++ = '"';
  if (char* const end = copy_plain<'"', '\\'>(out, text)) {
    out = end;
  } else {
    for (const char byte : text) {
      if (static_cast<unsigned char>(byte) < ' ') {
        out = put(put(out, "\\u00"), to_hex({&byte, 1}));
        continue;
      }
      if (byte == '"' || byte == '\\') *out++ = '\\';
      *out++ = byte;
    }
  }
  *out = '"';
  return out + 1;
}

char* put_base64(char* out, std::string_view bytes) {
  *out++ = '"';
  out += EVP_EncodeBlock(reinterpret_cast<unsigned char*>(out), reinterpret_cast<const unsigned char*>(bytes.data()),
                         static_cast<int>(bytes.size()));
  return put(out, "\"");
}

char* put_map(char* out, std::string_view packed) {
  char* const start = out;
  for (Unpacker in{packed.begin()}; in.at < packed.end();) {
    out = put_string(put(out, ",{\"key\":"), in.text());
    out = put(put_string(put(out, ",\"value\":"), in.text()), "}");
  }
  *start = '[';
  return put(out, "]");
}

char* put_real(char* out, double number) {
  if (std::isnan(number)) return put(out, "\"NaN\"");
  if (std::isinf(number)) return put(out, number < 0 ? "\"-Infinity\"" : "\"Infinity\"");
  char* const end = spell_real(out, number);
  // Or a reader that infers types would take the column for integers.
  return std::find(out, end, '.') == end ? put(end, ".0") : end;
}

char* put_value(char* out, Type type, int scale, const ColumnValues& values, std::size_t row) {
  switch (type) {
    case Type::text:
      return put_string(out, values.texts[row]);
    case Type::binary:
      return put_base64(out, values.texts[row]);
    case Type::text_map:
      return put_map(out, values.texts[row]);
    case Type::float64:
      return put_real(out, values.reals[row]);
    case Type::boolean:
      return put(out, values.integers[row] != 0 ? "true" : "false");
    case Type::decimal:
      return spell_decimal(out, values.integers[row], scale, 1);
    case Type::date:
      return put(spell_date(put(out, "\""), {static_cast<std::int32_t>(values.integers[row])}, true), "\"");
    case Type::timestamp:
      return put(spell_instant(put(out, "\""), {values.integers[row]}), "\"");
    case Type::int32:
    case Type::int64:
      break;
  }
  const std::int64_t number = values.integers[row];
  if (number >= -kExactInJson && number <= kExactInJson) return spell_integer(out, number);
  return put(spell_integer(put(out, "\""), number), "\"");
}

}  // namespace

JsonRows::JsonRows(std::span<const ColumnSpec> columns) {
  for (const ColumnSpec& column : columns) {
    std::string lead(column.name.size() * kMostGrowth + kWord * 2, ',');
    const std::size_t size = put(put_string(&lead[1], column.name), ":") - lead.data();
    members_.emplace_back(column.type, column.scale, std::move(lead), size);
    row_room_ += size + kWord + kMostSpelt;
  }
}

void JsonRows::spell(std::span<const ColumnValues> values, std::size_t first, std::size_t end,
                     Buffer<char>& out) const {
  char* at = extend(out, (end - first) * row_room_ + text_bytes(values, first, end - first) * kMostGrowth);
  for (std::size_t row = first; row < end; ++row) {
    char* const start = at;
    for (std::size_t column = 0; column < members_.size(); ++column) {
      if (values[column].defined[row] == 0) continue;
      const Member& member = members_[column];
      for (std::size_t done = 0; done < member.lead_size; done += kWord)
        std::memcpy(at + done, &member.lead[done], kWord);
      at = put_value(at + member.lead_size, member.type, member.scale, values[column], row);
    }
    *start = '{';
    at = put(std::max(at, start + 1), "}\n");
  }
  out.resize(at - out.data());
}

std::string json_string(std::string_view text) {
  std::string quoted(text.size() * kMostGrowth + 2, '"');
  quoted.resize(put_string(quoted.data(), text) - quoted.data());
  return quoted;
}

}  // namespace gateline::lake
