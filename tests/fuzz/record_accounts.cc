#include "harness.h"
#include "quality/tally.h"

namespace gateline::fuzz {

std::string account_for_records(const records::Contract& contract, std::span<const Member> members,
                                std::size_t block_bytes) {
  using records::Fate;
  static const auto store = empty_lake("uncommitted");
  static lake::FeedLog log = must(lake::FeedLog::open(*store, "feed"));
  static const records::Seal seal = must(records::Seal::from_hex(kKey));
  const Policy policy;
  const records::Settings settings{.contract = contract,
                                   .policy = policy,
                                   .seal = contract.shape.sealed ? &seal : nullptr,
                                   .block_bytes = block_bytes};
  records::Notes notes{policy};
  records::Gate gate{settings, notes};
  Progress progress;
  if (const Result<> read = gate.read(members, progress); !read) {
    GL_ASSERT(read.error().blame == Blame::data);
    return "unreadable";
  }
  lake::Transaction transaction{log};
  records::Index index{log, contract.shape};
  must(gate.judge(index, transaction, true));

  // Each record is where its frame says, and no two share a byte.
  std::string outcome;
  Tally tally{.total = gate.total(), .valid = must(gate.write_valid(transaction, lake::Run{log}))};
  Excerpts text{{members.begin(), members.end()}};
  std::uint64_t end = 0;
  const auto visit = [&](const records::Gate::Record& record) -> Result<> {
    const auto& [digest, offset, line, size] = record.frame;
    GL_ASSERT(offset >= end && size > 0);
    end = offset + size;
    const std::string_view original = GL_TRY(text.take(offset, size));
    // Carriage returns are read as newlines where a text has none of those.
    GL_ASSERT(records::digest_of(original, settings.seal) == digest || original.contains('\r'));
    GL_ASSERT(record.fate != Fate::invalid || (is_utf8(record.problem->message) && is_utf8(record.problem->value)));
    if (record.fate != Fate::valid) ++(is_quarantined(record.fate) ? tally.quarantined : tally.duplicate);
    outcome += formatted("{} {} {} {}\n", offset, size, line, std::to_underlying(record.fate));
    return {};
  };
  must(gate.each([](Fate /*fate*/) { return true; }, visit));
  GL_ASSERT(tally.balances() && std::ranges::all_of(gate.sums(), &records::Sums::balances));
  return outcome;
}

}  // namespace gateline::fuzz
