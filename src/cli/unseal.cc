#include <algorithm>

#include "cli/common.h"
#include "lake/expiry.h"
#include "pipeline/records_feed.h"

namespace gateline::cli {
namespace {

Result<int> run(const Arguments& arguments) {
  const pipeline::Config config = GL_TRY(pipeline::load_config(arguments.get("--config")));
  const auto store = GL_TRY(open_lake(arguments, config, lake::Access::read));
  std::string key = arguments.get("RAW_PATH");
  if (const std::size_t start = key.rfind("raw/feed_id="); start != std::string::npos) key.erase(0, start);
  const std::string feed_id{lake::partition_value(key, "feed_id").value_or("")};
  if (!key.ends_with(records::kSealedExtension) || !GL_TRY(store->exists(key))) {
    if (std::ranges::contains(GL_TRY(lake::list_feeds(*store)), feed_id)) {
      const auto expiry = GL_TRY(lake::explain_expiry(GL_TRY(lake::FeedLog::open(*store, feed_id)), key));
      if (expiry) return fail(Blame::data, "{}", *expiry);
    }
    return fail(Blame::usage, "the lake has no sealed input at {}", printable(key));
  }
  const records::Seal seal = GL_TRY(pipeline::load_key(config.feed(feed_id)));
  const SourcePtr source = GL_TRY(pipeline::open_raw(*store, key, &seal)());
  for (Buffer<char> bytes; GL_TRY(source->read_onto(bytes, 1 << 18)) > 0; bytes.clear()) print(view(bytes));
  return 0;
}

}  // namespace

Command unseal_command() {
  return {"unseal",
          "Print a sealed input as it arrived, card data and all",
          {{.names = "RAW_PATH", .value = "PATH", .help = "As `outcomes` and `quarantine` give it", .required = true},
           option::kLake,
           option::kConfig},
          run};
}

}  // namespace gateline::cli
