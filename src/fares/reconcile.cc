#include "fares/reconcile.h"

#include <set>
#include <tuple>

#include "fares/pairing.h"
#include "fares/suspects.h"

// A first pass adds the books up and finds the few IDs that do not pair off. A second fetches the entries of those
// alone, from the days around the period too.
namespace gateline::fares {
namespace {

Money size_of(Money amount) { return amount < 0 ? -amount : amount; }

bool comes_first(const Entry& one, const Entry& other) {
  return std::tie(one.line, one.amount) < std::tie(other.line, other.amount);
}

void add_to(Lines& lines, std::span<const Lines> parts) {
  for (const Lines& part : parts) {
    for (const auto& [key, line] : part) lines[key] += line;
  }
}

}  // namespace

void Line::operator+=(const Line& more) {
  for (const Side side : {ours, theirs}) sides[side] += more.sides[side];
  refunds += more.refunds;
  for (const auto& [run, sum] : more.runs) runs[run] += sum;
  for (std::size_t cause = 0; cause < causes.size(); ++cause) causes[cause] += more.causes[cause];
  unexplained += more.unexplained;
  open_items += more.open_items;
  unmatched += more.unmatched;
  free_rides += more.free_rides;
  totals += more.totals;
  if (more.first_total && (!first_total || comes_first(*more.first_total, *first_total)))
    first_total = more.first_total;
}

Balance balance_of(const Line& line, const Terms& terms) {
  const Money in_transit = line.causes[std::to_underlying(Cause::in_transit)];
  const Money excused = in_transit + (terms.allows_other_day ? line.causes[std::to_underlying(Cause::other_day)] : 0);
  if (std::max(line.unexplained, size_of(line.variance() - excused)) > terms.tolerance) return Balance::variance;
  return in_transit != 0 ? Balance::in_transit : Balance::balanced;
}

Reconciliation::Reconciliation(Books& books, Period period, Terms terms)
    : books_(books), period_(period), around_(period.widened(terms.search_days)), terms_(terms) {}

Result<> Reconciliation::run() {
  std::optional<Suspects> suspects;
  const bool is_itemised = GL_TRY(books_.names_transactions(around_));
  GL_TRY(add_up(is_itemised ? &suspects.emplace() : nullptr));

  std::set<std::int32_t> named;
  for (const auto& [key, line] : lines_) named.insert(key.second);
  const bool some_name_none = named.erase(kNone) > 0;
  if (some_name_none && named.empty() && is_itemised) named = GL_TRY(books_.currencies_in(around_));
  if (books_.default_currency == kNone && named.size() == 1) {
    books_.default_currency = *named.begin();
    if (some_name_none) GL_TRY(add_up(is_itemised ? &suspects.emplace() : nullptr));
  }

  for (const auto& [key, line] : lines_) piles_.emplace(key.first, piles_.size());
  items_.emplace(piles_.size(), Books::workers());
  if (suspects) GL_TRY(suspects->settle());
  if (suspects && !suspects->empty()) GL_TRY(explain(*suspects));
  return explain_totals(is_itemised);
}

Result<> Reconciliation::add_up(Suspects* suspects) {
  std::vector<Lines> parts(Books::workers());
  GL_TRY(books_.read(period_, [&](std::size_t worker, std::span<const NamedEntry> entries) -> Result<> {
    const Entry* last = nullptr;
    Line* line = nullptr;
    Sum* run = nullptr;
    for (const NamedEntry& entry : entries) {
      if (last == nullptr || last->day != entry.day || last->currency != entry.currency || last->run != entry.run) {
        last = &entry;
        line = &parts[worker][{entry.day, entry.currency}];
        run = &line->runs[{entry.side, entry.run}];
      }
      *run += {1, entry.amount};
      if (entry.side == ours && entry.amount < 0) line->refunds -= entry.amount;
      if (entry.side == ours && entry.amount == 0) ++line->free_rides;
      if (entry.side == theirs && entry.id.empty()) {
        line->totals += {1, entry.amount};
        if (!line->first_total || comes_first(entry, *line->first_total)) line->first_total = entry;
      }
    }
    return suspects != nullptr ? suspects->add(worker, entries) : Result<>{};
  }));
  lines_.clear();
  add_to(lines_, parts);
  for (auto& [key, line] : lines_) {
    for (const auto& [run, sum] : line.runs) line.sides[run.first] += sum;
  }
  return {};
}

Result<> Reconciliation::explain(const Suspects& suspects) {
  Piles piles{Suspects::kPiles, Books::workers()};
  const auto keep = [&](std::size_t worker, std::span<const NamedEntry> entries) -> Result<> {
    for (const NamedEntry& entry : entries)
      GL_TRY(piles.add<Entry>(worker, Suspects::pile_of(Suspects::slot_of(entry.id)), entry, entry.id));
    return {};
  };
  GL_TRY(books_.read(around_, keep, [&](std::span<const std::string_view> ids, Buffer<std::uint32_t>& rows) {
    for (std::uint32_t row = 0; row < ids.size(); ++row) {
      if (suspects.holds(Suspects::slot_of(ids[row])) && !ids[row].empty()) rows.push_back(row);
    }
  }));
  std::vector<Lines> parts(Books::workers());
  GL_TRY(Books::share(Suspects::kPiles, [&](std::size_t worker, std::size_t pile) {
    return piles.read(pile, SIZE_MAX,
                      [&](std::string_view packed) { return explain_pile(worker, packed, parts[worker]); });
  }));
  add_to(lines_, parts);
  return {};
}

Result<> Reconciliation::explain_pile(std::size_t worker, std::string_view packed, Lines& found) {
  Buffer<NamedEntry> entries;
  for (Unpacker in{packed.begin()}; in.at < packed.end();) entries.push_back({in.plain<Entry>(), in.text()});
  // A run's ID sorts by time, so the settlement that came later is the duplicate.
  std::ranges::sort(entries, [&](const NamedEntry& a, const NamedEntry& b) {
    if (const auto order = a.id <=> b.id; order != 0) return order < 0;
    return std::tuple{a.currency, a.side, a.day, books_.runs.text(a.run), a.line, a.amount} <
           std::tuple{b.currency, b.side, b.day, books_.runs.text(b.run), b.line, b.amount};
  });

  std::vector<Item> items;
  for (auto first = entries.begin(), end = first; first != entries.end(); first = end) {
    while (end != entries.end() && end->id == first->id && end->currency == first->currency) ++end;
    items.clear();
    pair_up({first, end}, terms_, items);
    for (const Item& item : items) {
      if (!period_.holds(item.day)) continue;
      Line& line = found[{item.day, item.currency}];
      line.unmatched += !item.settlement || item.cause == Cause::amount_differs ? 1 : 0;
      if (!item.settlement && lines_.at({item.day, item.currency}).first_total) {
        line.causes[std::to_underlying(Cause::total_differs)] += item.variance;
      } else {
        GL_TRY(note(worker, item, first->id, line));
      }
    }
  }
  return {};
}

/// A day's totals stand for those of its taps that no settlement names.
Result<> Reconciliation::explain_totals(bool is_itemised) {
  for (auto& [key, line] : lines_) {
    const auto [day, currency] = key;
    Money unnamed = std::exchange(line.causes[std::to_underlying(Cause::total_differs)], 0);
    if (!is_itemised) {
      unnamed = line.sides[ours].amount;
      line.unmatched = line.sides[ours].records - line.free_rides;
    }
    if (size_of(unnamed) + size_of(line.totals.amount) > kMostUnits) return too_much_money();
    if (unnamed != line.totals.amount) {
      Item item{line.first_total ? Cause::total_differs : unsettled(day, terms_),
                day,
                currency,
                static_cast<std::int64_t>(unnamed - line.totals.amount),
                Entry{static_cast<std::int64_t>(unnamed), day, currency, kNone, 0, ours},
                line.first_total};
      if (item.settlement) item.settlement->amount = static_cast<std::int64_t>(line.totals.amount);
      GL_TRY(note(0, item, "", line));
    }
    Money explained = 0;
    for (const Money part : line.causes) explained += part;
    GL_ASSERT(explained == line.variance());
  }
  return {};
}

Result<> Reconciliation::note(std::size_t worker, const Item& item, std::string_view id, Line& line) {
  line.causes[std::to_underlying(item.cause)] += item.variance;
  if (item.cause == Cause::other_day && terms_.allows_other_day) return {};
  if (item.cause != Cause::in_transit && item.cause != Cause::other_day) line.unexplained += size_of(item.variance);
  ++line.open_items;
  return items_->add(worker, piles_.at(item.day), item, id);
}

Result<> Reconciliation::each_item(Date day,
                                   const std::function<Result<>(const Item&, std::string_view)>& visit) const {
  constexpr std::size_t kSortBytes = 64 << 20;
  if (!piles_.contains(day)) return {};
  return items_->read(piles_.at(day), kSortBytes, [&](std::string_view packed) -> Result<> {
    struct Place {
      std::tuple<std::string_view, Cause, std::string_view, std::uint32_t> order;
      const char* item;
    };
    std::vector<Place> places;
    for (Unpacker in{packed.begin()}; in.at < packed.end();) {
      const char* const start = in.at;
      const auto item = in.plain<Item>();
      const std::uint32_t line = item.settlement ? item.settlement->line : 0;
      places.push_back({{books_.currencies.text(item.currency), item.cause, in.text(), line}, start});
    }
    std::ranges::stable_sort(places, {}, &Place::order);
    for (const Place& place : places) GL_TRY(visit(load<Item>(place.item), std::get<2>(place.order)));
    return {};
  });
}

}  // namespace gateline::fares
