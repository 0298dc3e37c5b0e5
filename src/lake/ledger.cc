#include "lake/ledger.h"

#include "lake/layout.h"

namespace gateline::lake {
namespace {

std::string index_key(std::string_view feed_id) { return index_folder(feed_id) + "quarantined"; }

void spell_message(std::string& message, const Batch& batch, const Verdicts::Entry& entry) {
  const Cause& cause = entry.cause;
  message.clear();
  if (entry.dependent) {
    message.append("Set aside along with ").append(cause.table->file);
    if (cause.line != 0) message.append(" line ").append(std::to_string(cause.line));
    message.append(". ");
  } else if (entry.slot != kNone) {
    const std::string_view value = batch.text(entry.row, entry.slot);
    message.append(batch.layout->name(entry.slot)).append(" is ");
    message.append(value.empty() ? "blank" : '\'' + printable(value, 80) + '\'').append(". ");
  }
  message.append(entry.note.empty() ? cause.rule->summary : entry.note);
}

}  // namespace

std::span<const ColumnSpec> quarantine_columns() {
  static const std::vector<ColumnSpec> columns{{"entry_id"},
                                               {"run_id"},
                                               {"version_id"},
                                               {"table_name"},
                                               {"scope"},
                                               {"rule_id"},
                                               {"reason_code"},
                                               {"domain"},
                                               {"field_path"},
                                               {"message"},
                                               {"original", Type::binary},
                                               {"raw_path"},
                                               {"source_line", Type::int64},
                                               {"caused_by"},
                                               {"quarantined_at", Type::timestamp}};
  return columns;
}

void LedgerFiles::add(const Entry& entry) {
  std::optional<RecordWriter>& writer = writers_[std::to_underlying(entry.tier)];
  if (!writer) {
    const std::string partition = quarantine_partition(run_->feed_id, run_->started.date(), name_of(entry.tier));
    writer.emplace(transaction_->stage(partition + part_name(run_->sequence)), quarantine_columns());
  }
  writer->add({entry.id, run_->id, null_if_empty(run_->version_id), entry.table, entry.whole_row ? "row" : "cell",
               entry.rule->code, name_of(entry.reason), name_of(entry.rule->domain), null_if_empty(entry.field),
               entry.message, entry.original, entry.raw_path, entry.line, null_if_empty(entry.caused_by),
               run_->started});
}

Result<> LedgerFiles::close() {
  for (std::optional<RecordWriter>& writer : writers_) {
    if (writer) GL_TRY(writer->close());
  }
  return {};
}

Result<Ledger> Ledger::open(const FeedLog& log, Transaction& transaction, const Run& run, Encoding encoding) {
  return Ledger{transaction, run, std::move(encoding), GL_TRY(log.store().read(index_key(run.feed_id))).value_or("")};
}

Ledger::Ledger(Transaction& transaction, const Run& run, Encoding encoding, std::string index)
    : transaction_(&transaction),
      run_(&run),
      encoding_(std::move(encoding)),
      files_(transaction, run),
      index_(std::move(index)) {
  index_.resize(index_.size() / sizeof(Known) * sizeof(Known));
  for (std::size_t at = 0; at < index_.size(); at += sizeof(Known)) {
    known_.insert(load<Known>(&index_[at]).digest, static_cast<std::int32_t>(at / sizeof(Known)));
  }
}

std::optional<Ledger::Known> Ledger::find(std::uint64_t digest) const {
  const std::int32_t at = known_.find(digest);
  return at == kNone ? std::nullopt : std::optional{load<Known>(&index_[at * sizeof(Known)])};
}

void Ledger::remember(const Known& record) {
  if (new_index_ == nullptr) {
    new_index_ = &transaction_->stage(index_key(run_->feed_id));
    new_index_->write(index_);
  }
  append(unwritten_, bytes_of(record));
  if (unwritten_.size() < 1 << 16) return;
  new_index_->write(view(unwritten_));
  unwritten_.clear();
}

void Ledger::spell_id(std::string& id, const Table& table, const Known& record) const {
  id.assign(run_->feed_id).append(":").append(std::to_string(record.sequence)).append(":");
  id.append(table.name).append(":").append(std::to_string(record.line));
  if (record.place_on_line != 0) id.append("#").append(std::to_string(record.place_on_line));
}

Tally Ledger::write(const Batch& batch, const Verdicts& verdicts) {
  Tally tally;
  std::string id, cause_id, message, original;
  for (const Verdicts::Entry* entry : verdicts.entries()) {
    const std::uint32_t line = batch.line(entry->row);
    const std::string_view field = entry->slot == kNone ? "" : batch.layout->name(entry->slot);
    const Known record{record_digest(batch, entry->row), run_->sequence, line, batch.place_on_line(entry->row)};
    spell_id(id, batch.table(), record);
    if (entry->whole_row) {
      if (find(record.digest)) {
        ++tally.duplicate;
        continue;
      }
      remember(record);
      ++tally.quarantined;
      ++tally.reasons[std::to_underlying(entry->reason())];
    } else {
      id.append(":").append(field);
      ++tally.cells;
    }

    const Cause& cause = entry->cause;
    cause_id.assign(entry->dependent ? cause.table->file : "");
    if (entry->dependent && cause.line != 0) {
      spell_id(cause_id, *cause.table,
               find(cause.digest).value_or(Known{0, run_->sequence, cause.line, cause.place_on_line}));
    }
    spell_message(message, batch, *entry);
    std::string_view bytes = batch.rows.raw(entry->row);
    if (!encoding_.name().empty()) bytes = original = encoding_.original(bytes);
    files_.add({id, batch.table().name, entry->whole_row, cause.rule, cause.tier, entry->reason(), field, message,
                bytes, run_->raw_path, line, cause_id});
  }
  return tally;
}

Result<> Ledger::close(bool published) {
  GL_TRY(files_.close());
  if (new_index_ == nullptr) return {};
  if (!published) {
    transaction_->discard(index_key(run_->feed_id));
    return {};
  }
  new_index_->write(view(unwritten_));
  return new_index_->close();
}

}  // namespace gateline::lake
