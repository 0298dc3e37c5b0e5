#include "pipeline/source_supplier.h"

#include <algorithm>
#include <filesystem>
#include <set>

#include "base/text.h"
#include "fetch/sftp.h"
#include "fetch/url.h"
#include "pipeline/fetch_outcome.h"
#include "pipeline/raw.h"
#include "pipeline/source_folder.h"
#include "pipeline/source_manifest.h"

namespace gateline::pipeline {
namespace {

std::string last_name(std::string_view path) { return std::string{path.substr(path.rfind('/') + 1)}; }

/// Where a name leads from a file's own folder. The name of a lone URL is still percent-encoded.
std::string beside(const Offer& offer, const std::string& name, bool is_url) {
  if (!is_url) return offer.location.substr(0, offer.location.rfind('/') + 1) + name;
  const std::size_t query = std::min(offer.location.find('?'), offer.location.size());
  const std::string folder = offer.location.substr(0, offer.location.rfind('/', query) + 1);
  if (offer.version.empty()) return folder + name + offer.location.substr(query);
  return folder + percent_encoded(name, "/");
}

}  // namespace

Supplier::Supplier(const FeedConfig& feed, const lake::FeedLog& log, bool takes_folders, std::stop_token stop)
    : feed_(feed),
      takes_folders_(takes_folders),
      stop_(std::move(stop)),
      breaker_(fetch::Breaker::from_mark(log.mark(fetch::Breaker::kMark))),
      origin_{.started = Instant::now()} {
  if (feed.source.endpoint) client_.emplace();
}

Result<std::vector<Offer>> Supplier::list() {
  const FeedSource& source = feed_.source;
  if (source.endpoint && source.pattern.empty()) return std::vector{GL_TRY(describe_url())};
  std::vector<Offer> offers = GL_TRY(source.endpoint                ? list_sftp()
                                     : source.place.contains("://") ? list_bucket()
                                                                    : list_local(source, takes_folders_));
  if (offers.size() > kMostOffers) {
    return refuse("it has more than {} files; narrow the pattern, or move old files away", grouped(kMostOffers));
  }
  if (!source.manifest.empty()) {
    // A manifest may come before its file, so it is also known by the look of its name.
    const std::string any_manifest = manifest_name(source.manifest, "*");
    const bool is_telling = any_manifest != "*" && ascii_lower(any_manifest) != ascii_lower(last_name(source.pattern));
    std::set<std::string> manifests;
    for (const Offer& offer : offers) {
      if (const std::string name = manifest_name(source.manifest, offer.name); name != offer.name)
        manifests.insert(name);
    }
    std::erase_if(offers, [&](const Offer& offer) {
      return manifests.contains(offer.name) || (is_telling && matches(any_manifest, offer.name));
    });
  }
  std::ranges::sort(offers, {}, [](const Offer& offer) { return std::tie(offer.modified, offer.location); });
  return offers;
}

Result<Offer> Supplier::describe_url() {
  const std::string& url = feed_.source.place;
  const std::string name = last_name(fetch::target_of(url).path);
  if (!fetch::is_sftp(url)) return Offer{url, name};
  // Senders write such a file in place, so it has to settle as those of a folder do.
  fetch::Request request = GL_TRY(begin_request(url));
  request.head = true;
  const fetch::Response seen = client_->fetch(std::move(request), stop_);
  GL_TRY(end_request(seen, true));
  if (!seen.modified) return Offer{url, name};
  return Offer{url, fetch::percent_decoded(name), seen.validators.etag, seen.size, *seen.modified};
}

Result<std::vector<Offer>> Supplier::list_bucket() {
  const std::string& place = feed_.source.place;
  const std::size_t slash = std::min(place.find('/', place.find("://") + 3), place.size());
  const std::string prefix = place.substr(std::min(slash + 1, place.size()));
  if (!bucket_) bucket_ = GL_TRY(lake::open_store(place.substr(0, slash)));
  const bool is_folder = prefix.empty() || prefix.ends_with('/');
  const std::string pattern = feed_.source.pattern.empty() ? "*" : feed_.source.pattern;
  std::vector<Offer> offers;
  for (const lake::Listed& object : GL_TRY(bucket_->list_versions(prefix))) {
    const std::string_view rest = std::string_view{object.key}.substr(prefix.size());
    const bool is_wanted = is_folder ? matches(pattern, rest) : rest.empty() || matches("/*", rest);
    if (!is_wanted || object.key.ends_with('/')) continue;
    offers.push_back({object.key, last_name(object.key), object.version, object.size, object.modified});
  }
  if (offers.empty() && !is_folder) return fail(Blame::outside, "there is no object at {}", printable(place));
  return offers;
}

Result<std::vector<Offer>> Supplier::list_sftp() {
  const auto is_wanted = [&](std::string_view name) { return matches(feed_.source.pattern, name); };
  const fetch::Listing listing =
      fetch::list_folder(*client_, GL_TRY(begin_request(feed_.source.place)), is_wanted, stop_);
  GL_TRY(end_request(listing.response, true));
  std::vector<Offer> offers;
  for (const fetch::RemoteFile& file : listing.files) {
    offers.push_back({file.url, file.name, file.validators.etag, file.size, file.modified});
  }
  return offers;
}

Result<bool> Supplier::fetch(const Offer& offer, Download& into, fetch::Validators& validators) {
  if (bucket_) {
    GL_TRY(into.write_all(*GL_TRY(open_raw(*bucket_, offer.location, nullptr)())));
    return true;
  }
  fetch::Request request = GL_TRY(begin_request(offer.location));
  request.known = validators;
  const fetch::Response response = into.receive(*client_, std::move(request), stop_);
  if (Result<> ended = end_request(response, offer.version.empty()); !ended) {
    if (!offer.version.empty()) ended.error().message.insert(0, printable(offer.name) + ": ");
    return std::unexpected(ended.error());
  }
  if (response.unchanged) return false;
  validators = response.validators;
  return true;
}

Result<std::string> Supplier::read_small(const std::string& location) {
  std::string text;
  const auto add = [&](std::string_view bytes) -> Result<> {
    text += bytes;
    if (text.size() > kManifestBytes) return refuse("it is larger than {} MiB", kManifestBytes >> 20);
    return {};
  };
  if (client_) {
    fetch::Request request = GL_TRY(begin_request(location));
    request.write = add;
    request.restart = [&] {
      text.clear();
      return Result<>{};
    };
    GL_TRY(end_request(client_->fetch(std::move(request), stop_), false));
    return text;
  }
  if (bucket_ && !GL_TRY(bucket_->exists(location))) return fail(Blame::outside, "it has not come");
  const SourcePtr source = GL_TRY(bucket_ ? open_raw(*bucket_, location, nullptr)() : open_file_source(location));
  Buffer<char> bytes;
  GL_TRY(source->read_onto(bytes, kManifestBytes + 1));
  GL_TRY(add(view(bytes)));
  return text;
}

Result<std::uint64_t> Supplier::expected_rows(const Offer& offer) {
  const std::string name = manifest_name(feed_.source.manifest, offer.name);
  const auto read = [&]() -> Result<std::uint64_t> {
    return read_manifest(GL_TRY(read_small(beside(offer, name, client_.has_value()))), offer.name,
                         name == feed_.source.manifest);
  };
  Result<std::uint64_t> count = read();
  if (count) return count;
  if (origin_.error_class.empty()) origin_.error_class = "manifest_error";
  return fail(count.error().blame, "{} waits for its manifest {}: {}", printable(offer.name), printable(name),
              count.error().message);
}

Result<fetch::Request> Supplier::begin_request(std::string url) {
  if (const Result<> admitted = breaker_.admit(feed_.source.breaker, Instant::now()); !admitted) {
    origin_.error_class = "breaker_open";
    is_down_ = true;
    return std::unexpected(admitted.error());
  }
  const auto on_attempt = [this](const fetch::Response& attempt) {
    note_attempt(feed_.id, attempt);
    retry_at_ = attempt.retry_at;
    if (attempt.will_retry) origin_.failed_attempts.push_back(failed_fetch(attempt));
  };
  return fetch::Request{.endpoint = &*feed_.source.endpoint, .url = std::move(url), .on_attempt = on_attempt};
}

Result<> Supplier::end_request(const fetch::Response& response, bool is_essential) {
  origin_.started = response.started;
  origin_.http_status = response.http_status;
  if (!response.error) {
    breaker_ = {};
    return {};
  }
  origin_.error_class = response.error_class;
  is_down_ = is_essential || !is_of_one_file(response);
  breaker_.note(response, is_down_, std::max(retry_at_, response.retry_at));
  return std::unexpected(*response.error);
}

bool Supplier::is_of_one_file(const fetch::Response& failure) {
  if (failure.error_class == "not_found" || failure.error->past_limit) return true;
  // SFTP says much the same of a file that cannot be read and of a session that is lost, so the server is asked.
  const FeedSource& source = feed_.source;
  return !source.pattern.empty() &&
         (failure.error_class == "auth_error" || failure.error_class == "connection_error") &&
         !client_->fetch({.endpoint = &*source.endpoint, .url = source.place, .head = true}, stop_).error;
}

Origin Supplier::take_origin(const std::string& location) {
  Origin origin = std::exchange(origin_, {.started = Instant::now()});
  origin.url = to_utf8(client_                                ? fetch::public_url(location)
                       : bucket_ && !location.contains("://") ? bucket_->locate(location)
                                                              : location);
  origin.marks = [mark = breaker_.mark()](const Summary& /*any*/) {
    return lake::Marks{{fetch::Breaker::kMark, mark}};
  };
  return origin;
}

}  // namespace gateline::pipeline
