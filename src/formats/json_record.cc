#include "formats/json_record.h"

#include <simdjson.h>

#include <deque>
#include <string>

#include "base/limits.h"
#include "base/text.h"

namespace gateline::json {
namespace {

namespace lazy = simdjson::ondemand;

/// Also what Python writes for a float that is no number, which then costs its field and is named as such.
bool is_number(std::string_view text) {
  std::size_t at = text.starts_with('-') ? 1 : 0;
  const auto digits = [&] {
    const std::size_t from = at;
    while (at < text.size() && text[at] >= '0' && text[at] <= '9') ++at;
    return at > from;
  };
  const auto skip = [&](char c) {
    const bool found = at < text.size() && text[at] == c;
    at += found ? 1 : 0;
    return found;
  };
  if (!skip('0') && !digits()) return text == "NaN" || text.substr(at) == "Infinity";
  if (skip('.') && !digits()) return false;
  if (skip('e') || skip('E')) {
    if (!skip('-')) skip('+');
    if (!digits()) return false;
  }
  return at == text.size();
}

Kind kind_of_word(std::string_view word) {
  if (is_number(word)) return Kind::number;
  if (word == "null") return Kind::null;
  return word == "true" || word == "false" ? Kind::boolean : Kind::absent;
}

/// The lazy parser checks only what it is asked for.
bool is_sound(lazy::value value, int depth) {
  if (depth > limits::kJsonDepth) return false;
  const std::string_view token = trim(value.raw_json_token());
  std::string_view text;
  if (token.starts_with('"')) return value.get_string(true).get(text) == simdjson::SUCCESS;
  if (token.starts_with('[')) {
    for (auto element : value.get_array()) {
      if (element.error() != simdjson::SUCCESS || !is_sound(element.value_unsafe(), depth + 1)) return false;
    }
    return true;
  }
  if (!token.starts_with('{')) return kind_of_word(token) != Kind::absent;
  for (auto field : value.get_object()) {
    if (field.unescaped_key(true).get(text) != simdjson::SUCCESS) return false;
    if (!is_sound(field.value_unsafe().value(), depth + 1)) return false;
  }
  return true;
}

/// For a text that has no room behind it. The document lasts until the thread's next call.
bool open_copy(std::string_view text, lazy::document& document) {
  thread_local lazy::parser parser;
  thread_local std::string padded;
  padded.assign(text).append(simdjson::SIMDJSON_PADDING, ' ');
  return parser.iterate(padded.data(), text.size(), padded.size()).get(document) == simdjson::SUCCESS;
}

}  // namespace

class Reader::Parser {
 public:
  bool read(std::string_view record, std::vector<Member>& members) {
    members.clear();
    lazy::document document;
    lazy::object object;
    if (!open(record, document) || document.get_object().get(object) != simdjson::SUCCESS) return false;
    for (auto found : object) {
      if (found.error() != simdjson::SUCCESS) return false;
      lazy::field& field = found.value_unsafe();
      Member& member = members.emplace_back(field.escaped_key());
      if (escapes_ && member.name.contains('\\') && !keep(field.unescaped_key(false), member.name)) return false;
      if (!take(field.value(), member) || (member.kind == Kind::nested && !is_nested(member.text))) return false;
    }
    return document.at_end();
  }

  Member at(std::string_view record, std::string_view pointer) {
    lazy::document document;
    lazy::value value;
    Member member;
    const bool found = open(record, document) && document.at_pointer(pointer).get(value) == simdjson::SUCCESS;
    return found && take(value, member) ? member : Member{};
  }

  void forget() { unescaped_.clear(); }

 private:
  bool open(std::string_view record, lazy::document& document) {
    escapes_ = record.contains('\\');
    return parser_.iterate(record, record.size() + simdjson::SIMDJSON_PADDING).get(document) == simdjson::SUCCESS;
  }

  bool keep(simdjson::simdjson_result<std::string_view> text, std::string_view& kept) {
    if (text.error() != simdjson::SUCCESS) return false;
    // Like the record, it has room behind it.
    std::string& copy = unescaped_.emplace_back();
    copy.reserve(text.value_unsafe().size() + sizeof(std::uint64_t));
    kept = copy.assign(text.value_unsafe());
    return true;
  }

  [[gnu::always_inline]] bool take(lazy::value& value, Member& member) {
    const std::string_view token = trim(value.raw_json_token());
    if (token.starts_with('"')) {
      member.kind = Kind::string;
      if (escapes_ && token.contains('\\')) return keep(value.get_string(), member.text);
      member.text = token.substr(1, token.size() - 2);
      return token.ends_with('"') && value.get_raw_json_string().error() == simdjson::SUCCESS;
    }
    if (token.starts_with('{') || token.starts_with('[')) {
      member.kind = Kind::nested;
      const bool whole = value.raw_json().get(member.text) == simdjson::SUCCESS;
      member.text = trim(member.text);
      return whole;
    }
    member.text = token;
    member.kind = kind_of_word(token);
    return member.kind != Kind::absent;
  }

  lazy::parser parser_;
  bool escapes_ = false;
  std::deque<std::string> unescaped_;
};

Reader::Reader() : parser_(std::make_unique<Parser>()) {}
Reader::~Reader() = default;

bool Reader::read(std::string_view record, std::vector<Member>& members) { return parser_->read(record, members); }
Member Reader::at(std::string_view record, std::string_view pointer) { return parser_->at(record, pointer); }
void Reader::forget() { parser_->forget(); }

bool is_nested(std::string_view text) {
  lazy::document document;
  lazy::value value;
  return open_copy(text, document) && document.get_value().get(value) == simdjson::SUCCESS && is_sound(value, 1) &&
         document.at_end();
}

std::size_t count_members(std::string_view text) {
  lazy::document document;
  std::size_t count = 0;
  if (!open_copy(text, document)) return 0;
  return (text.starts_with('{') ? document.count_fields() : document.count_elements()).get(count) == simdjson::SUCCESS
             ? count
             : 0;
}

}  // namespace gateline::json
