#include <algorithm>
#include <atomic>
#include <map>
#include <set>
#include <vector>

#include "base/format.h"
#include "gtfs/keys.h"
#include "gtfs/rules/tables.h"
#include "gtfs/schema_rules.h"

namespace gateline::gtfs {
namespace {

constexpr Rule kUnknownTable = warning("translation_unknown_table_name", Domain::referential, "csvRowNumber,tableName",
                                       "A translation is for a table that the feed does not have.",
                                       "Name one of the feed's files without its .txt, as in stops.");
constexpr Rule kUnexpectedValue =
    error("translation_unexpected_value", Domain::format, Loss::nothing, Reason::conflict,
          "csvRowNumber,fieldName,fieldValue", "A translation gives an ID that it has no use for.",
          "Give either record_id or field_value, and record_sub_id only for a table whose key has two parts.");
constexpr Rule kNothingToTranslate =
    error("translation_foreign_key_violation", Domain::referential, Loss::row, Reason::broken_reference,
          "csvRowNumber,tableName,recordId,recordSubId", "A translation is for a row that the feed does not have.",
          "Correct record_id and record_sub_id, or remove the translation.");

using Translation = Row<kTranslations>;

/// What record_id and record_sub_id give, in that order.
constexpr std::array<Name<kTranslations>, 2> kParts{"record_id", "record_sub_id"};
/// Of the tables with a key of several fields, those whose rows the canonical validator can find by two.
constexpr std::array kFoundByTwoParts{&kStopTimes, &kShapes, &kCalendarDates, &kFrequencies, &kTransfers};

/// So that 8:00:00 finds 08:00:00, and 01 finds 1.
std::string_view comparable(std::string_view text, const Field& field) {
  return is_text(field.kind) ? text : text.substr(std::min(text.size(), text.find_first_not_of("+0")));
}

/// The rows of one table that translations ask for by two parts. They are ticked off as the rows go by, on any thread.
class Wanted {
 public:
  explicit Wanted(const Table& table) : table_(&table), key_(key_slots(table)) {}

  void add(Translation translation) {
    const std::string_view sub_id = comparable(translation.text("record_sub_id"), table_->fields[key_[1]]);
    rows_[translation.text("record_id")][sub_id].translations.push_back(translation);
  }

  /// Takes rows that have the same first part.
  void tick_off(const Batch& batch, std::uint32_t begin, std::uint32_t count) {
    const auto of_id = rows_.find(batch.text(begin, key_[0]));
    if (of_id == rows_.end()) return;
    for (std::uint32_t row = begin; row < begin + count; ++row) {
      if (std::any_of(key_.begin() + 2, key_.end(), [&](int slot) { return batch.has(row, slot); })) continue;
      const auto found = of_id->second.find(comparable(batch.text(row, key_[1]), table_->fields[key_[1]]));
      if (found != of_id->second.end()) found->second.seen = true;
    }
  }

  [[nodiscard]] std::vector<Translation> unmatched() const {
    std::vector<Translation> left;
    for (const auto& [id, parts] : rows_) {
      for (const auto& [sub_id, wish] : parts) {
        if (!wish.seen) left.append_range(wish.translations);
      }
    }
    return left;
  }

 private:
  struct Wish {
    std::vector<Translation> translations;
    std::atomic<bool> seen = false;
  };

  const Table* table_;
  std::vector<int> key_;
  std::map<std::string_view, std::map<std::string_view, Wish>> rows_;
};

class Translations {
 public:
  explicit Translations(Context& context) : feed_(context.feed) {
    if (feed_.rows<kTranslations>().empty()) return;
    context.before.emplace_back([this](Findings& out) {
      for (const Translation translation : feed_.rows<kTranslations>()) check(translation, out);
    });
    context.trips.emplace_back([this](std::span<const Trip> trips, Findings&) { tick_off(trips); });
    context.shapes.emplace_back([this](std::span<const Shape> shapes, Findings&) { tick_off(shapes); });
    context.after.emplace_back([this](Findings& out) { report_unmatched(out); });
  }

 private:
  static void report_unexpected(Translation translation, Name<kTranslations> part, Findings& out) {
    out.add<kUnexpectedValue>(translation.at(part), translation.line(), part.text(), translation.text(part));
  }

  static void report_dangling(Translation translation, Findings& out) {
    out.add<kNothingToTranslate>(translation.at("record_id"), translation.line(), translation.text("table_name"),
                                 translation.text("record_id"), translation.text("record_sub_id"));
  }

  void check(Translation translation, Findings& out) {
    for (const auto part : kParts) {
      if (translation.has("field_value") && translation.has(part)) report_unexpected(translation, part, out);
    }
    if (!translation.has("table_name")) return;
    const Table* table = find_table(ascii_lower(translation.text("table_name")));
    if (table == nullptr || table == &kLocations || feed_[*table].status == Status::absent) {
      out.add<kUnknownTable>(translation.at("table_name"), translation.line(), translation.text("table_name"));
    } else if (translation.blank("field_value")) {
      const std::vector<int> key = key_slots(*table);
      if (check_parts(translation, *table, key, out)) look_up(translation, *table, key, out);
    }
  }

  /// Returns whether it gives the parts of the table's key, and no others.
  bool check_parts(Translation translation, const Table& table, const std::vector<int>& key, Findings& out) const {
    for (std::size_t at = 0; at < kParts.size(); ++at) {
      const auto part = kParts[at];
      if (translation.broken(part)) return false;
      if (translation.has(part) == (at < key.size())) continue;
      if (translation.has(part)) {
        report_unexpected(translation, part, out);
        return false;
      }
      Where where{translation.at(part)};
      // The name of a fare product, say, is the same in all its rows, so the first part is enough to tell it.
      if (at > 0 && !is_streamed(table) && has_id(table, key, translation)) where.cost = {Tier::p1, Loss::nothing};
      out.add<kMissingRequiredField>(where, kTranslations.file, translation.line(), part.text());
      return false;
    }
    return true;
  }

  [[nodiscard]] bool has_id(const Table& table, const std::vector<int>& key, Translation translation) const {
    const auto index = feed_[table].indexes.find(key.front());
    return index != feed_[table].indexes.end() && index->second.find(translation.text("record_id")) != kNone;
  }

  void look_up(Translation translation, const Table& table, const std::vector<int>& key, Findings& out) {
    if (feed_[table].status == Status::unusable) {
      if (unusable_.insert(&table).second) {
        out.not_run(kNothingToTranslate, formatted("{} is missing or cannot be read", table.file));
      }
    } else if (std::ranges::contains(kFoundByTwoParts, &table)) {
      wanted_.try_emplace(&table, table).first->second.add(translation);
    } else if (key.empty() ? &table != &kFeedInfo || feed_[table].batch.size() == 0
                           : key.size() > 1 || !has_id(table, key, translation)) {
      report_dangling(translation, out);
    }
  }

  template <const Table& T>
  void tick_off(std::span<const Group<T>> groups) {
    const auto wanted = wanted_.find(&T);
    if (wanted == wanted_.end()) return;
    for (const Group<T>& group : groups) wanted->second.tick_off(group.batch(), group.front().index(), group.size());
  }

  void report_unmatched(Findings& out) {
    for (auto& [table, wanted] : wanted_) {
      const Batch& batch = feed_[*table].batch;
      for (std::uint32_t row = 0; row < batch.size(); ++row) wanted.tick_off(batch, row, 1);
      for (const Translation translation : wanted.unmatched()) report_dangling(translation, out);
    }
  }

  const Feed& feed_;
  std::map<const Table*, Wanted> wanted_;
  std::set<const Table*> unusable_;
};

}  // namespace

Checks translation_checks() {
  return {{{&kUnknownTable, &kUnexpectedValue, &kNothingToTranslate, &kMissingRequiredField},
           {&kTranslations},
           with_state<Translations>}};
}

}  // namespace gateline::gtfs
