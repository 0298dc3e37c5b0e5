#include "pipeline/fares_reconcile.h"

#include <unordered_map>

#include "base/file.h"
#include "fares/tables.h"
#include "lake/layout.h"
#include "lake/run.h"
#include "pipeline/fares_csv.h"
#include "pipeline/fares_feeds.h"
#include "pipeline/fares_quarantine.h"
#include "pipeline/fares_report.h"
#include "pipeline/metrics.h"

namespace gateline::pipeline {
namespace {

using fares::Side;
using Feed = FareFeeds::Feed;

constexpr const char* kMark = "reconcile";
constexpr std::size_t kItemsShown = 10;
/// Past this many, a quarantined record still counts, but no open item points to it.
constexpr std::size_t kMostLinks = 1'000'000;

/// Which input each run took, from `outcomes`.
class RawPaths {
 public:
  Result<std::string_view> of(const Feed& feed, std::string_view run_id) {
    // A run's ID starts with its day.
    const std::optional<Date> day = Date::from_compact(run_id.substr(0, 8));
    if (day && days_read_.emplace(feed.role, *day).second) {
      const fares::StoredTable outcomes{feed.log.store(), std::string{lake::kOutcomes}, feed.log.feed_id()};
      for (const fares::StoredTable::File& file : GL_TRY(outcomes.files({*day, *day}))) {
        GL_TRY(outcomes.read(file, {{"run_id"}, {"raw_path"}}, [&](const lake::ParquetBatch& batch) {
          for (std::size_t row = 0; row < batch.rows; ++row) {
            if (batch.columns[1].defined[row] != 0)
              paths_.emplace(batch.columns[0].texts[row], batch.columns[1].texts[row]);
          }
          return Result<>{};
        }));
      }
    }
    const auto found = paths_.find(run_id);
    return found == paths_.end() ? std::string_view{} : found->second;
  }

 private:
  std::set<std::pair<Role, Date>> days_read_;
  std::map<std::string, std::string, std::less<>> paths_;
};

class Reconciler {
 public:
  Reconciler(const Config& config, const ReconcileConfig& settings, std::array<Feed*, 2> feeds,
             fares::BusinessDays days, fares::Period period, fares::Terms terms)
      : config_(config),
        feeds_(feeds),
        days_(days),
        period_(period),
        terms_(terms),
        books_(feeds[0]->table,
               feeds[1] != nullptr
                   ? feeds[1]->table
                   : fares::StoredTable{feeds[0]->table.store, feeds[0]->table.root, settings.settlements},
               days),
        reconciliation_(books_, period, terms) {
    books_.default_currency = books_.currencies.key(fares::currency_code(settings.currency));
  }

  Result<> run(lake::Transaction& transaction, Reconciled& result) {
    GL_TRY(reconciliation_.run());
    for (const Side side : {fares::ours, fares::theirs}) GL_TRY(add_quarantined(side));

    const lake::FeedLog& log = feeds_[0]->log;
    std::set<Date> dates;
    for (const auto& file :
         GL_TRY(fares::fares_table(log.store(), fares::kReconciliation, log.feed_id()).files(period_)))
      dates.insert(file.day);
    for (const auto& [key, line] : reconciliation_.lines()) {
      dates.insert(key.first);
      result.lines.push_back(GL_TRY(describe(key.first, key.second, line)));
    }
    std::ranges::sort(result.lines, {}, [](const ReconciledLine& line) { return std::tie(line.date, line.currency); });
    result.variances = std::ranges::count(result.lines, fares::Balance::variance, &ReconciledLine::balance);

    for (const Date date : dates) {
      lake::RecordWriter lines{*GL_TRY(fares::replace_day(log, transaction, fares::kReconciliation, date)),
                               fares::reconciliation_columns()};
      for (const ReconciledLine& line : std::ranges::equal_range(result.lines, date, {}, &ReconciledLine::date))
        write_line(result, line, lines);
      GL_TRY(lines.close());
      GL_TRY(write_items(transaction, date, result.first_items));
    }
    return {};
  }

 private:
  using LinesByInput = std::map<std::string_view, std::pair<Date, std::int32_t>>;

  /// For a record whose own day or currency cannot be read: the line to which its input added most, in whichever run.
  Result<LinesByInput> usual_lines(Side side) {
    LinesByInput usual;
    std::map<std::string_view, std::uint64_t> most;
    for (const auto& [key, line] : reconciliation_.lines()) {
      for (const auto& [run, sum] : line.runs) {
        if (run.first != side) continue;
        const std::string_view input = input_of(GL_TRY(raw_paths_.of(*feeds_[side], books_.runs.text(run.second))));
        if (sum.records <= most[input]) continue;
        most[input] = sum.records;
        usual[input] = key;
      }
    }
    return usual;
  }

  Result<> add_quarantined(Side side) {
    if (feeds_[side] == nullptr) return {};
    const lake::FeedLog& log = feeds_[side]->log;
    const LinesByInput usual = GL_TRY(usual_lines(side));
    fares::Lines& lines = reconciliation_.lines();
    const Date since = std::min(period_.from, Instant::now().date()) + -1;
    return read_quarantined(log, config_.feed(log.feed_id()), days_, since, [&](const Quarantined& record) {
      if (!record.transaction_id.empty() && links_.size() < kMostLinks)
        links_.emplace(record.transaction_id, record.entry_id);
      const auto found = usual.find(record.input);
      const Date day = record.day.value_or(found != usual.end() ? found->second.first : record.arrived);
      if (!period_.holds(day)) return;
      std::int32_t currency = books_.currencies.key(fares::currency_code(record.currency));
      if (currency == kNone) currency = found != usual.end() ? found->second.second : books_.default_currency;
      fares::Line& line = lines[{day, currency}];
      line.quarantined[side] += {1, record.amount.value_or(0)};
      line.is_unread[side] |= !record.is_read;
    });
  }

  Result<ReconciledLine> describe(Date date, std::int32_t currency, const fares::Line& line) {
    std::vector<fares::Money> amounts{line.variance(), line.unexplained, line.refunds};
    amounts.append_range(line.causes);
    for (const Side side : {fares::ours, fares::theirs})
      amounts.insert(amounts.end(), {line.sides[side].amount, line.quarantined[side].amount});
    ReconciledLine described{date, std::string{books_.currencies.text(currency)}, fares::balance_of(line, terms_),
                             line};
    for (const auto& [run, sum] : line.runs) {
      const std::string_view run_id = books_.runs.text(run.second);
      described.sources.emplace_back(run.first, std::string{run_id},
                                     std::string{GL_TRY(raw_paths_.of(*feeds_[run.first], run_id))}, sum);
      amounts.push_back(sum.amount);
    }
    if (std::ranges::max(amounts) > fares::kMostUnits || std::ranges::min(amounts) < -fares::kMostUnits)
      return fares::too_much_money();
    std::ranges::sort(described.sources, {}, [](const auto& source) { return std::tie(source.side, source.run_id); });
    return described;
  }

  Result<std::optional<OpenItem::Half>> half_of(const std::optional<fares::Entry>& entry) {
    if (!entry) return std::nullopt;
    if (entry->run == kNone) return OpenItem::Half{entry->amount};
    return OpenItem::Half{entry->amount, GL_TRY(raw_paths_.of(*feeds_[entry->side], books_.runs.text(entry->run))),
                          entry->line};
  }

  Result<> write_items(lake::Transaction& transaction, Date date, std::vector<std::string>& shown) {
    lake::RecordWriter writer{*GL_TRY(fares::replace_day(feeds_[0]->log, transaction, fares::kOpenItems, date)),
                              fares::open_item_columns()};
    GL_TRY(reconciliation_.each_item(date, [&](const fares::Item& item, std::string_view id) -> Result<> {
      OpenItem open{date, books_.currencies.text(item.currency), item.cause, id, item.variance};
      open.ours = GL_TRY(half_of(item.tap));
      open.theirs = GL_TRY(half_of(item.settlement));
      for (const auto& entry : {item.tap, item.settlement}) {
        if (entry && entry->day != date) open.other_date = entry->day;
      }
      if (const auto link = links_.empty() ? links_.end() : links_.find(std::string{id}); link != links_.end())
        open.quarantine_entry_id = link->second;
      if (shown.size() < kItemsShown && item.cause != fares::Cause::in_transit) shown.push_back(item_text(open));
      write_item(open, writer);
      return {};
    }));
    GL_TRY(writer.close());
    return {};
  }

  const Config& config_;
  /// By Side. That of the settlements is null if it has not run yet.
  std::array<Feed*, 2> feeds_;
  fares::BusinessDays days_;
  fares::Period period_;
  fares::Terms terms_;
  fares::Books books_;
  fares::Reconciliation reconciliation_;
  RawPaths raw_paths_;
  /// From a transaction_id to its entry in quarantine.
  std::unordered_map<std::string, std::string> links_;
};

fares::Terms terms_of(const ReconcileConfig& settings, Date as_of) {
  fares::Terms terms{.as_of = as_of, .allows_other_day = settings.allow_other_day, .tolerance = settings.tolerance};
  terms.lag_days = settings.lag_days.value_or(terms.lag_days);
  terms.search_days = std::max(terms.search_days, terms.lag_days);
  return terms;
}

/// The days that new records, or the passing of time, may have changed.
Result<std::optional<fares::Period>> period_to_redo(std::array<Feed*, 2> feeds, const fares::Terms& terms,
                                                    const std::optional<FareFeeds::Seen>& seen) {
  std::set<Date> days;
  for (const Feed* feed : feeds) {
    if (feed == nullptr) continue;
    if (seen) {
      days.merge(GL_TRY(changed_days(feed, *seen, {feed->table.root, lake::kQuarantine})));
    } else {
      days.insert_range(GL_TRY(feed->table.days()));
    }
  }
  if (seen && seen->today != terms.as_of) days.insert({seen->today, terms.as_of});
  if (days.empty()) return std::nullopt;
  return fares::Period{*days.begin(), *days.rbegin()}.widened(terms.search_days + 2);
}

std::vector<DayVariance> variances_of(const Reconciled& result) {
  std::vector<DayVariance> variances;
  for (const auto& [date, currency, balance, figures, sources] : result.lines) {
    variances.emplace_back(date, currency, money_text(figures.sides[fares::ours].amount),
                           money_text(figures.sides[fares::theirs].amount), money_text(figures.variance()),
                           balance != fares::Balance::variance);
  }
  return variances;
}

}  // namespace

Result<Reconciled> reconcile_taps(lake::Store& store, const Config& config, const ReconcileRequest& request,
                                  const Admit& admit) {
  const ReconcileConfig& settings = request.settings;
  const fares::BusinessDays days{GL_TRY(Zone::named(settings.timezone)), settings.day_starts};
  const fares::Terms terms = terms_of(settings, request.as_of.value_or(days.of(Instant::now())));
  Reconciled result{request.taps_id, settings.settlements};
  FareFeeds locked{store, config};
  std::array<Feed*, 2> feeds{GL_TRY(locked.open(Role::taps, request.taps_id))};
  if (feeds[0] == nullptr)
    return fail(Blame::data, "the feed {} has not run yet, so there are no taps to reconcile", request.taps_id);
  feeds[1] = GL_TRY(locked.open(Role::settlements, settings.settlements));

  FareFeeds::Seen now =
      locked.seen_now(formatted("{} {} {} {} {} {} {}", settings.settlements, settings.timezone, settings.currency,
                                settings.day_starts, terms.tolerance, terms.lag_days, terms.allows_other_day));
  const std::optional<FareFeeds::Seen> seen = locked.seen_before(kMark, now);
  const std::optional<fares::Period> period =
      request.period ? request.period : GL_TRY(period_to_redo(feeds, terms, seen));
  if (!settings.open_items.empty()) {
    // Refused before the work, and emptied only after it.
    if (const Result<File> file = File::open_to_append(settings.open_items); !file)
      return fail(Blame::usage, "{}", file.error().message);
  }

  lake::FeedLog& log = feeds[0]->log;
  if (period) {
    const Budget::Share share = GL_TRY(admit());
    lake::Transaction transaction{log};
    result.run_id = lake::Run{log}.id;
    GL_TRY(Reconciler{config, settings, feeds, days, *period, terms}.run(transaction, result));
    note_variances(log, transaction, period->from, period->to, variances_of(result));
    now.today = terms.as_of;
    now.variances = result.variances;
    if (!request.period) transaction.set_mark(kMark, now.json());
    GL_TRY(transaction.commit(result.run_id, "reconciled", std::string{log.state()}));
  } else if (seen) {
    result.variances = seen->variances;
  }
  if (!settings.open_items.empty())
    GL_TRY(write_items_csv(log, request.period.value_or(fares::kAllDays), settings.open_items));
  return result;
}

}  // namespace gateline::pipeline
