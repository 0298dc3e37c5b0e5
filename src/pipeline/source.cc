#include "pipeline/source.h"

#include <fnmatch.h>

#include <algorithm>

#include "base/text.h"
#include "fetch/url.h"
#include "pipeline/source_endpoint.h"

namespace gateline::pipeline {
namespace {

/// The length of the part before the first name that has a wildcard, with its slash.
std::size_t fixed_length(std::string_view path, std::string_view wildcards) {
  const std::size_t wildcard = path.find_first_of(wildcards);
  return wildcard == std::string_view::npos ? path.size() : path.rfind('/', wildcard) + 1;
}

Result<> read_url(Section& section, const std::string& url, fetch::Endpoint defaults, FeedSource& source) {
  source.endpoint = GL_TRY(read_endpoint(section, std::move(defaults)));
  source.breaker = GL_TRY(read_breaker(section));
  source.place = source.endpoint->url;
  if (!fetch::is_sftp(source.place) || !(url.contains('*') || url.ends_with('/'))) return {};
  const std::size_t fixed = fixed_length(url, "*");
  source.pattern = fixed == url.size() ? "*" : url.substr(fixed);
  if (source.pattern.contains('/'))
    return section.mistake("url", "over SFTP, only a file's own name can have a wildcard.");
  source.place = GL_TRY(section.located("url", fetch::check_url(url.substr(0, fixed))));
  return {};
}

bool matches_names(std::span<const std::string_view> pattern, std::span<const std::string_view> path) {
  if (pattern.empty() || path.empty()) return pattern.empty() && path.empty();
  const bool spans = pattern.front() == "**";
  if (spans && matches_names(pattern.subspan(1), path)) return true;
  if (fnmatch(std::string{pattern.front()}.c_str(), std::string{path.front()}.c_str(), FNM_PERIOD | FNM_CASEFOLD) != 0)
    return false;
  return matches_names(pattern.subspan(spans && path.size() > 1 ? 0 : 1), path.subspan(1));
}

}  // namespace

Result<FeedSource> read_source(Section& section, fetch::Endpoint defaults) {
  FeedSource source;
  const std::optional<std::string> url = GL_TRY(section.text("url"));
  const std::optional<std::string> path = GL_TRY(section.text("path"));
  if (url && path) return section.mistake("path", "a feed has a url or a path, not both.");
  const auto is_bucket = [](const std::string& text) { return text.starts_with("s3://") || text.starts_with("gs://"); };
  if (url && !is_bucket(*url)) {
    if (!url->contains("://")) {
      return section.mistake("url",
                             "url starts with https://, http:// or sftp://. For files on this machine, write path.");
    }
    GL_TRY(read_url(section, *url, std::move(defaults), source));
  } else if (url || path) {
    const std::string& files = url ? *url : *path;
    if (trim(files).empty()) return section.mistake("path", R"(path names files, as in "drop/*.csv".)");
    if (files.contains("://") && !is_bucket(files))
      return section.mistake("path", "that is a URL; write url, not path.");
    const std::size_t fixed = fixed_length(files, "*?[");
    source.place = section.resolve(fixed == 0 ? "./" : files.substr(0, fixed));
    source.pattern = files.substr(fixed);
  }
  source.settle = GL_TRY(section.duration("settle")).value_or(source.settle);
  return source;
}

bool matches(std::string_view pattern, std::string_view path) {
  const std::string name = ascii_lower(path.substr(path.rfind('/') + 1));
  constexpr std::array<std::string_view, 5> kUnfinished{".part", ".partial", ".filepart", ".tmp", ".crdownload"};
  const auto is_unasked = [&](std::string_view end) {
    return name.ends_with(end) && !ascii_lower(pattern).ends_with(end);
  };
  // The second is the lock that Excel leaves beside an open file.
  if (std::ranges::any_of(kUnfinished, is_unasked) || name.starts_with("~$")) return false;
  return matches_names(split(pattern, '/'), split(path, '/'));
}

}  // namespace gateline::pipeline
