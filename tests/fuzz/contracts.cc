// A contract, or the name of a built-in one, and then batches of records.
#include "base/file.h"
#include "formats/memory_source.h"
#include "harness.h"
#include "pipeline/records_ingest.h"

namespace gateline::fuzz {
namespace {

void ingest(const pipeline::RecordsSetup& setup, std::span<const std::string_view> batches) {
  const auto store = empty_lake("lake");
  {
    lake::FeedLog log = must(lake::FeedLog::open(*store, setup.feed.id));
    pipeline::RecordsFeed feed = must(pipeline::RecordsFeed::open(log, setup));
    Progress progress;
    for (const std::string_view batch : batches) {
      const pipeline::RecordsRequest request{empty_folder("input") + "batch"};
      must(write_file(request.input, batch));
      const pipeline::Summary summary = must(pipeline::ingest_records(feed, request, progress)).summary;
      GL_ASSERT(summary.tally.balances() && (!summary.error || summary.error->blame == Blame::data));
      // The same input twice is published once.
      GL_ASSERT(must(pipeline::ingest_records(feed, request, progress)).added == 0);
    }
  }
  audit(*store, setup.feed.id);
}

}  // namespace

void mutate(std::string& input, std::size_t room) { mutate_table(input, room); }

void check(std::string_view input) {
  const std::vector<std::string_view> files = split(input, kNextFile);
  if (files.size() < 2) return;
  std::string kind{files[0]};
  if (!records::is_built_in(kind)) must(write_file(kind = empty_folder("contract") + "feed.json", files[0]));
  const Result<records::Contract> contract = records::load_contract({kind});
  if (!contract) return GL_ASSERT(contract.error().blame == Blame::usage);

  const std::array<Member, 1> members{{{.open = [&] { return std::make_unique<MemorySource>(files[1]); }}}};
  const std::string outcome = account_for_records(*contract, members, block_size(input));
  if (is_one_in(4, input)) GL_ASSERT(account_for_records(*contract, members, 1 << 20) == outcome);
  if (!is_one_in(64, input)) return;
  pipeline::RecordsSetup setup{{.id = "feed", .kind = kind, .publish_blocked = true}, *contract};
  if (contract->shape.sealed) setup.key = must(records::Seal::from_hex(kKey));
  ingest(setup, std::span{files}.subspan(1));
}

}  // namespace gateline::fuzz
