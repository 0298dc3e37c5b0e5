#include "pipeline/records_ledger.h"

#include "base/text.h"
#include "lake/expiry.h"

namespace gateline::pipeline {
namespace {

using records::Fate;
using records::Problem;

std::string key_names(const records::Shape& shape, std::size_t family) {
  std::vector<std::string> names;
  for (const int slot : shape.keys[family]) names.push_back(shape.columns[slot].name);
  return join(names, ", ");
}

Problem superseded(const records::Shape& shape) {
  return {0, &records::kSuperseded, shape.keys[0][0],
          formatted("A later record has the same {}.", key_names(shape, 0))};
}

std::string_view field_of(const records::Shape& shape, const Problem& problem) {
  return problem.slot == kNone ? std::string_view{} : shape.columns[problem.slot].name;
}

}  // namespace

Problem RecordsLedger::problem_of(const records::Gate::Record& record) const {
  const records::Contract& contract = feed_.setup.contract;
  const records::Shape& shape = contract.shape;
  switch (record.fate) {
    case Fate::invalid:
      return *record.problem;
    case Fate::conflict:
      return {0, &records::kConflict, shape.keys[0][0],
              formatted("An earlier record has the same {}{} and other content.", key_names(shape, 0),
                        shape.latest_wins ? " and version," : "")};
    case Fate::clash: {
      std::vector<std::string> keys;
      for (std::size_t family = 1; family < shape.keys.size(); ++family) keys.push_back(key_names(shape, family));
      return {0, &records::kConflict, shape.keys[1].back(),
              formatted("Another record has the same {}.", join(keys, " or "))};
    }
    case Fate::superseded:
      return superseded(shape);
    case Fate::implausible:
      return {0, &records::kImplausible, contract.lat,
              formatted("The device would have moved at over {} km/h.", contract.max_speed_kph)};
    default:
      return {};
  }
}

std::string RecordsLedger::id_of(const records::Origin& origin, bool owns_line) const {
  const std::string id =
      formatted("{}:{}:{}:{}", run_.feed_id, origin.sequence, feed_.setup.contract.shape.table, origin.line);
  return owns_line ? id : formatted("{}#{}", id, origin.offset);
}

void RecordsLedger::enter(const std::string& id, const Problem& problem, std::string original,
                          std::string_view raw_path, std::uint32_t line) {
  const records::Shape& shape = feed_.setup.contract.shape;
  if (shape.sealed) original = feed_.setup.key->close(original, id);
  files_.add({id, shape.table, true, problem.rule, notes_.tier(*problem.rule), problem.rule->reason,
              field_of(shape, problem), problem.message, original, raw_path, line});
}

void RecordsLedger::resolve(const Pending::Entry& entry, Fate fate, const Problem& problem) {
  const char* resolution = fate == Fate::valid        ? "published"
                           : fate == Fate::superseded ? "superseded"
                           : is_quarantined(fate)     ? "quarantined"
                                                      : "duplicate";
  std::optional<Resolutions::Grounds> grounds;
  if (problem.rule != nullptr) grounds = {problem.rule, problem.rule->reason, problem.message};
  resolutions_.add(entry.id, feed_.setup.contract.shape.table, resolution, grounds);
}

Result<> RecordsLedger::write(const records::Gate& gate, std::vector<Member> members, Pending* pending) {
  const records::Shape& shape = feed_.setup.contract.shape;
  Excerpts excerpts{std::move(members)};
  const auto is_judged = +[](Fate fate) { return fate != Fate::passed_over; };
  return gate.each(
      pending != nullptr ? is_judged : records::is_quarantined, [&](const records::Gate::Record& record) -> Result<> {
        const auto& [digest, offset, line, size] = record.frame;
        const Problem problem = problem_of(record);
        const auto entries = pending != nullptr ? pending->find(digest, line) : std::span<Pending::Entry>{};
        for (Pending::Entry& entry : entries) {
          if (!std::exchange(entry.is_settled, true)) resolve(entry, record.fate, problem);
        }
        if (problem.rule == nullptr) return {};

        ++tally_.quarantined;
        ++tally_.reasons[std::to_underlying(problem.rule->reason)];
        const std::string_view text = GL_TRY(excerpts.take(offset, size));
        notes_.add(*problem.rule, [&] {
          return Sample{.line = line,
                        .file = record.layout->name,
                        .field = std::string{field_of(shape, problem)},
                        .value = problem.value,
                        .row = shape.sealed ? "" : to_utf8(text.substr(0, 500)),
                        .note = problem.message};
        });
        if (!entries.empty()) return {};
        enter(id_of({run_.sequence, offset, line}, record.owns_line), problem, encoding_.original(text), run_.raw_path,
              line);
        ++entered_;
        return {};
      });
}

Result<> RecordsLedger::write_withdrawn(std::span<const records::Origin> origins) {
  while (!origins.empty()) {
    const std::uint64_t sequence = origins.front().sequence;
    const RecordsInput input = GL_TRY(RecordsHistory::of(feed_.log, GL_TRY(feed_.log.entry(sequence)).state)).input;
    const Encoding encoding = GL_TRY(Encoding::named(input.encoding));
    const bool has_expired = GL_TRY(lake::explain_expiry(feed_.log, input.raw.key)).has_value();
    Excerpts excerpts{has_expired ? std::vector<Member>{} : GL_TRY(feed_.members(input.raw, encoding))};
    Problem problem = superseded(feed_.setup.contract.shape);
    if (has_expired) problem.message += " Its input has expired, so `original` is the row as it was stored.";
    for (; !origins.empty() && origins.front().sequence == sequence; origins = origins.subspan(1)) {
      const records::Origin& origin = origins.front();
      enter(id_of(origin, false), problem,
            has_expired ? origin.values : encoding.original(GL_TRY(excerpts.take(origin.offset, origin.size))),
            input.raw.key, origin.line);
    }
  }
  return {};
}

Result<> RecordsLedger::close() {
  GL_TRY(resolutions_.close());
  return files_.close();
}

}  // namespace gateline::pipeline
