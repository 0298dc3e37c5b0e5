#include "pipeline/section.h"

#include <toml++/toml.h>

#include <algorithm>
#include <filesystem>
#include <sstream>

#include "base/format.h"
#include "base/text.h"

namespace gateline::pipeline {

struct Section::Node {
  std::shared_ptr<const toml::table> document;
  /// Null for a section that the file lacks.
  const toml::table* table;
  std::string file;

  const toml::node* ask(std::string_view key, std::vector<std::string>& asked) const {
    asked.emplace_back(key);
    return table != nullptr ? table->get(key) : nullptr;
  }
};

Result<Section> Section::parse(std::string_view toml, const std::string& file) {
  try {
    const auto document = std::make_shared<const toml::table>(toml::parse(toml));
    return Section{std::make_shared<const Node>(document, document.get(), file)};
  } catch (const toml::parse_error& error) {
    return fail(Blame::usage, "{}:{}: {}", printable(file), error.source().begin.line, printable(error.description()));
  }
}

std::unexpected<Error> Section::mistake(std::string_view key, std::string_view message) const {
  const toml::node* at = node_->table != nullptr ? node_->table->get(key) : nullptr;
  if (at == nullptr) at = node_->table;
  return fail(Blame::usage, "{}:{}: {}", printable(node_->file), at != nullptr ? at->source().begin.line : 1, message);
}

Result<std::optional<std::string>> Section::text(std::string_view key) {
  const toml::node* value = node_->ask(key, asked_);
  if (value == nullptr) return std::nullopt;
  if (!value->is_string()) return mistake(key, formatted("{} takes text in quotes.", key));
  return value->value<std::string>();
}

Result<std::optional<std::string>> Section::path(std::string_view key) {
  std::optional<std::string> value = GL_TRY(text(key));
  if (!value || value->contains("://")) return value;
  return (std::filesystem::path{node_->file}.parent_path() / *value).string();
}

Result<std::optional<double>> Section::number(std::string_view key, double least, double most) {
  const toml::node* value = node_->ask(key, asked_);
  if (value == nullptr) return std::nullopt;
  const std::optional<double> number = value->value<double>();
  if (number && *number >= least && *number <= most) return number;
  return mistake(key, formatted("{} takes a number from {} to {}.", key, least, most));
}

Result<std::optional<std::vector<double>>> Section::numbers(std::string_view key) {
  const toml::node* value = node_->ask(key, asked_);
  if (value == nullptr) return std::nullopt;
  const toml::array* array = value->as_array();
  if (array == nullptr || !std::ranges::all_of(*array, &toml::node::is_number)) {
    return mistake(key, formatted("{} takes numbers in square brackets.", key));
  }
  std::vector<double> numbers;
  for (const toml::node& element : *array) numbers.push_back(element.value_or(0.0));
  return numbers;
}

Result<std::optional<std::size_t>> Section::choice(std::string_view key,
                                                   std::initializer_list<std::string_view> options) {
  std::optional<std::string> value = GL_TRY(text(key));
  if (!value) return std::nullopt;
  const auto* found = std::ranges::find(options, ascii_lower(*value), ascii_lower);
  if (found != options.end()) return found - options.begin();
  const std::vector<std::string> names{options.begin(), options.end()};
  return mistake(key, formatted("{} is '{}', but must be one of: {}.", key, printable(*value), join(names, ", ")));
}

Result<std::optional<bool>> Section::flag(std::string_view key) {
  const toml::node* value = node_->ask(key, asked_);
  if (value == nullptr) return std::nullopt;
  if (!value->is_boolean()) return mistake(key, formatted("{} takes true or false.", key));
  return value->value<bool>();
}

Result<std::optional<std::string>> Section::json(std::string_view key) {
  const toml::table* table = GL_TRY(section(key)).node_->table;
  if (table == nullptr) return std::nullopt;
  std::ostringstream text;
  text << toml::json_formatter{*table};
  return text.str();
}

Result<Section> Section::section(std::string_view key) {
  const toml::node* value = node_->ask(key, asked_);
  if (value != nullptr && !value->is_table()) {
    return mistake(key, formatted("{0} must be a table, as in {0} = {{ key = value }}.", printable(key)));
  }
  return Section{
      std::make_shared<const Node>(node_->document, value != nullptr ? value->as_table() : nullptr, node_->file)};
}

std::vector<std::string> Section::keys() const {
  std::vector<std::string> keys;
  if (node_->table == nullptr) return keys;
  for (const auto& [key, value] : *node_->table) keys.emplace_back(key.str());
  return keys;
}

Result<> Section::finish() const {
  for (const std::string& key : keys()) {
    if (std::ranges::contains(asked_, key)) continue;
    const std::string hint = did_you_mean(key, std::vector<std::string_view>{asked_.begin(), asked_.end()});
    return mistake(key, formatted("unknown setting '{}'.{}", printable(key),
                                  hint.empty() ? " The settings here are: " + join(asked_, ", ") + '.' : hint));
  }
  return {};
}

}  // namespace gateline::pipeline
