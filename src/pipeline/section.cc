#include "pipeline/section.h"

#include <re2/re2.h>
#include <toml++/toml.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <filesystem>
#include <sstream>

#include "base/format.h"
#include "base/text.h"

namespace gateline::pipeline {

namespace {

struct Unit {
  /// In lower case, between spaces.
  std::string_view names;
  double worth;
};

constexpr std::array kMilliseconds{Unit{" ms ", 1},
                                   Unit{" s sec secs second seconds ", 1e3},
                                   Unit{" m min mins minute minutes ", 60e3},
                                   Unit{" h hr hrs hour hours ", 3600e3},
                                   Unit{" d day days ", 86400e3},
                                   Unit{" w week weeks ", 7 * 86400e3},
                                   Unit{" y year years ", 365.25 * 86400e3}};
constexpr std::array kBytes{Unit{" b bytes ", 1},  Unit{" k kb ", 1e3},   Unit{" m mb ", 1e6},
                            Unit{" g gb ", 1e9},   Unit{" t tb ", 1e12},  Unit{" kib ", 0x1p10},
                            Unit{" mib ", 0x1p20}, Unit{" gib ", 0x1p30}, Unit{" tib ", 0x1p40}};

/// The sum of one or more numbers, each with its unit.
std::optional<double> read_quantity(std::string_view text, std::span<const Unit> units) {
  const std::string lower = ascii_lower(text);
  std::optional<double> sum;
  for (std::string_view rest = trim(lower); !rest.empty();) {
    double number = 0;
    const auto [end, error] = std::from_chars(rest.begin(), rest.end(), number, std::chars_format::fixed);
    rest = {end, rest.end()};
    const std::string_view name = rest.substr(0, rest.find_first_of("0123456789"));
    const auto unit = std::ranges::find_if(
        units, [word = formatted(" {} ", trim(name))](const Unit& known) { return known.names.contains(word); });
    if (error != std::errc{} || !(number >= 0) || unit == units.end()) return std::nullopt;
    sum = sum.value_or(0) + number * unit->worth;
    rest.remove_prefix(name.size());
  }
  return sum;
}

/// toml++ limits how deep values nest, but not keys, on which it would run out of stack.
Result<> check_key_depth(std::string_view toml, const std::string& file) {
  constexpr int kMostParts = 32;
  if (std::ranges::count(toml, '.') < kMostParts) return {};
  const RE2 parts{formatted(R"re(((?:\.[ \t]*(?:[\w-]+|"(?:[^"\\\n]|\\.)*"|'[^'\n]*')[ \t]*){{{}}}))re", kMostParts),
                  RE2::Latin1};
  absl::string_view found;
  if (!RE2::PartialMatch(toml, parts, &found)) return {};
  return fail(Blame::usage, "{}:{}: a key has more than the limit of {} dotted parts", printable(file),
              1 + std::count(toml.begin(), found.begin(), '\n'), kMostParts);
}

}  // namespace

struct Section::Node {
  std::shared_ptr<const toml::table> document;
  /// Null for a section that the file lacks.
  const toml::table* table;
  std::string file;

  const toml::node* ask(std::string_view key, std::vector<std::string>& asked) const {
    if (!std::ranges::contains(asked, key)) asked.emplace_back(key);
    return table != nullptr ? table->get(key) : nullptr;
  }
};

Result<Section> Section::parse(std::string_view toml, const std::string& file) {
  GL_TRY(check_key_depth(toml, file));
  try {
    const auto document = std::make_shared<const toml::table>(toml::parse(toml));
    return Section{std::make_shared<const Node>(document, document.get(), file)};
  } catch (const toml::parse_error& error) {
    const std::string_view said = error.description();
    const std::string_view advice = said.contains("escape sequence") || said.contains("unicode scalar")
                                        ? "; write a Windows path in single quotes"
                                    : said.contains("value type") ? "; text needs quotes"
                                                                  : "";
    return fail(Blame::usage, "{}:{}: {}{}", printable(file), error.source().begin.line, printable(said), advice);
  }
}

std::unexpected<Error> Section::mistake(std::string_view key, std::string_view message) const {
  const toml::node* at = node_->table != nullptr ? node_->table->get(key) : nullptr;
  if (at == nullptr) at = node_->table;
  return fail(Blame::usage, "{}:{}: {}", printable(node_->file), at != nullptr ? at->source().begin.line : 1, message);
}

bool Section::has(std::string_view key) const { return node_->table != nullptr && node_->table->contains(key); }

Result<std::string> Section::required_text(std::string_view key) {
  if (std::optional<std::string> value = GL_TRY(text(key))) return *std::move(value);
  return mistake(key, formatted("{} is missing here.", key));
}

Result<std::optional<std::string>> Section::text(std::string_view key) {
  const toml::node* value = node_->ask(key, asked_);
  if (value == nullptr) return std::nullopt;
  if (!value->is_string()) return mistake(key, formatted("{} takes text in quotes.", key));
  return value->value<std::string>();
}

Result<std::optional<std::string>> Section::path(std::string_view key) {
  return GL_TRY(text(key)).transform([this](const std::string& value) { return resolve(value); });
}

std::string Section::resolve(const std::string& path) const {
  if (path.contains("://")) return path;
  const char* const home = std::getenv("HOME");
  if (path.starts_with("~/") && home != nullptr) return home + path.substr(1);
  return (std::filesystem::path{node_->file}.parent_path() / path).string();
}

Result<std::optional<double>> Section::number(std::string_view key, double least, double most) {
  const toml::node* value = node_->ask(key, asked_);
  if (value == nullptr) return std::nullopt;
  const std::optional<double> number = value->value<double>();
  if (number && *number >= least && *number <= most) return number;
  return mistake(key, formatted("{} takes a number from {} to {}.", key, least, most));
}

Result<std::optional<std::uint64_t>> Section::count(std::string_view key, std::uint64_t least, std::uint64_t most) {
  const std::optional<double> value = GL_TRY(number(key, static_cast<double>(least), static_cast<double>(most)));
  if (!value) return std::nullopt;
  if (*value != std::floor(*value)) return mistake(key, formatted("{} takes a whole number.", key));
  return static_cast<std::uint64_t>(*value);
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

Result<std::optional<std::vector<std::string>>> Section::texts(std::string_view key) {
  const toml::node* value = node_->ask(key, asked_);
  if (value == nullptr) return std::nullopt;
  if (value->is_string()) return std::vector{value->value_or(std::string{})};
  const toml::array* array = value->as_array();
  if (array == nullptr || !std::ranges::all_of(*array, &toml::node::is_string)) {
    return mistake(key, formatted("{} takes texts in quotes, in square brackets.", key));
  }
  std::vector<std::string> texts;
  for (const toml::node& element : *array) texts.push_back(element.value_or(std::string{}));
  return texts;
}

Result<std::optional<std::chrono::milliseconds>> Section::duration(std::string_view key) {
  const toml::node* value = node_->ask(key, asked_);
  if (value == nullptr) return std::nullopt;
  const std::optional<double> millis = read_quantity(value->value_or(std::string_view{}), kMilliseconds);
  if (millis && *millis <= 100 * kMilliseconds.back().worth) return std::chrono::milliseconds{std::llround(*millis)};
  return mistake(key,
                 formatted(R"({} takes a time with its unit, in quotes, such as "20s", "15m", "6h" or "30d".)", key));
}

Result<std::optional<std::uint64_t>> Section::size(std::string_view key) {
  const toml::node* value = node_->ask(key, asked_);
  if (value == nullptr) return std::nullopt;
  const std::optional<double> bytes = read_quantity(value->value_or(std::string_view{}), kBytes);
  if (bytes && *bytes >= 1 && *bytes <= 1e18) return static_cast<std::uint64_t>(*bytes);
  return mistake(key, formatted(R"({} takes a size with its unit, in quotes, such as "500MB" or "2GB".)", key));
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
