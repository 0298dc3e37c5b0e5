#pragma once

#include <chrono>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/result.h"

namespace gateline::pipeline {

/// A table of a TOML file, read key by key. Every mistake is a usage error that names the file and line.
class Section {
 public:
  static Result<Section> parse(std::string_view toml, const std::string& file);

  [[nodiscard]] bool has(std::string_view key) const;
  Result<std::string> required_text(std::string_view key);

  /// Each gives nothing for a key that is absent.
  Result<std::optional<std::string>> text(std::string_view key);
  /// A URL as it is, and a relative path taken from the file's folder.
  Result<std::optional<std::string>> path(std::string_view key);
  [[nodiscard]] std::string resolve(const std::string& path) const;
  Result<std::optional<double>> number(std::string_view key, double least, double most);
  Result<std::optional<std::uint64_t>> count(std::string_view key, std::uint64_t least, std::uint64_t most);
  Result<std::optional<std::vector<double>>> numbers(std::string_view key);
  /// A list of texts, or one alone.
  Result<std::optional<std::vector<std::string>>> texts(std::string_view key);
  /// Such as "500ms", "20s", "1h30m" or "7d"; at most a hundred years.
  Result<std::optional<std::chrono::milliseconds>> duration(std::string_view key);
  /// Such as "500MB" or "2GiB", in bytes.
  Result<std::optional<std::uint64_t>> size(std::string_view key);
  /// The position of the value among `options`, in any letter case.
  Result<std::optional<std::size_t>> choice(std::string_view key, std::initializer_list<std::string_view> options);
  Result<std::optional<bool>> flag(std::string_view key);
  /// A table as a JSON object, or nothing.
  Result<std::optional<std::string>> json(std::string_view key);
  /// An empty one for a key that is absent.
  Result<Section> section(std::string_view key);

  [[nodiscard]] std::vector<std::string> keys() const;
  /// Fails for a key that nobody asked for, and suggests one that was.
  [[nodiscard]] Result<> finish() const;

  [[nodiscard]] std::unexpected<Error> mistake(std::string_view key, std::string_view message) const;
  /// Puts a key's line on the error of whatever was made from its value.
  template <class T>
  Result<T> located(std::string_view key, Result<T> made) const {
    if (!made) return mistake(key, made.error().message);
    return made;
  }

 private:
  struct Node;
  explicit Section(std::shared_ptr<const Node> node) : node_(std::move(node)) {}

  std::shared_ptr<const Node> node_;
  std::vector<std::string> asked_;
};

}  // namespace gateline::pipeline
