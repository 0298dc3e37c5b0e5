#include "pipeline/api_probe.h"

#include <algorithm>

#include "base/text.h"
#include "records/gate.h"
#include "records/times.h"

namespace gateline::pipeline {

Probe::Probe(const RecordsSetup& setup, const ApiSource& api) : seal_(setup.seal()) {
  const std::vector<records::Field>& fields = setup.contract.fields;
  const records::Shape& shape = setup.contract.shape;
  for (const int slot : shape.keys.front()) {
    if (slot < shape.fields() && !fields[slot].constant) key_.push_back(fields[slot].source);
  }
  if (!api.incremental) return;
  const std::string& name = api.incremental->field;
  const auto field = std::ranges::find_if(
      fields, [&](const records::Field& each) { return each.name == name || each.source == name; });
  time_ = field != fields.end() ? *field : records::Field{.source = name};
  if (time_.zone == nullptr && shape.event != kNone) time_.zone = fields[shape.event].zone;
  if (time_.type != records::FieldType::date) time_.type = records::FieldType::datetime;
  time_.takes_dates = true;
}

bool Probe::read(std::string_view record) {
  reader_.forget();
  return reader_.read(record, members_);
}

std::string_view Probe::value_of(std::string_view record, std::string& name) {
  if (name.starts_with('/')) return trim(reader_.at(record, name).text);
  auto member = std::ranges::find(members_, name, &json::Member::name);
  if (member == members_.end()) {
    member = std::ranges::find(members_, records::loose_name(name),
                               [](const json::Member& each) { return records::loose_name(each.name); });
    if (member == members_.end()) return "";
    name = member->name;
  }
  return member->kind == json::Kind::null ? "" : trim(member->text);
}

std::uint64_t Probe::key_of(std::string_view record) {
  std::string key;
  if (read(record)) {
    for (std::string& name : key_) key.append(value_of(record, name)).push_back('\0');
  }
  return records::digest_of(key.size() > key_.size() ? key : record, seal_);
}

std::optional<Instant> Probe::time_of(std::string_view record) {
  const std::string_view text = read(record) ? value_of(record, time_.source) : "";
  std::int64_t value = 0;
  if (text.empty() || records::read_time(time_, text, value) != nullptr) return std::nullopt;
  return Instant{time_.type == records::FieldType::date ? value * kMicrosPerDay : value};
}

}  // namespace gateline::pipeline
