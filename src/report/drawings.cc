#include "report/drawings.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <iterator>
#include <nlohmann/json.hpp>
#include <ranges>
#include <set>
#include <utility>

#include "base/format.h"
#include "base/text.h"

namespace gateline::report {
namespace {

using gtfs::Sketch;
using nlohmann::json;

/// The greatest of 1, 2, 5, 10, 20 and so on that is not over `most`, or else 1.
std::uint64_t round_number(double most) {
  const double power = std::pow(10.0, std::floor(std::log10(std::max(most, 1.0))));
  return static_cast<std::uint64_t>(power * (most >= 5 * power ? 5 : most >= 2 * power ? 2 : 1));
}

std::string path_of(std::span<const Sketch::Line> lines) {
  std::string path;
  for (const Sketch::Line& line : lines) {
    std::format_to(std::back_inserter(path), "M{} {}l", line[0].x, line[0].y);
    for (std::size_t at = 1; at < line.size(); ++at) {
      std::format_to(std::back_inserter(path), "{: }{: }", line[at].x - line[at - 1].x, line[at].y - line[at - 1].y);
    }
  }
  return path;
}

/// A line of no length with round ends is a dot.
std::string path_of(std::span<const Sketch::Pixel> dots) {
  std::string path;
  for (const Sketch::Pixel dot : dots) std::format_to(std::back_inserter(path), "M{} {}h0", dot.x, dot.y);
  return path;
}

json scale_of(const Sketch::Frame& frame) {
  const std::uint64_t metres = round_number(frame.metres_per_pixel() * Sketch::Frame::kWidth / 6);
  return {{"length", std::lround(static_cast<double>(metres) / frame.metres_per_pixel())},
          {"label", metres < 1000 ? formatted("{} m", metres) : grouped(metres / 1000) + " km"}};
}

/// Moves a place beyond the frame to where the line to it from the centre meets the edge.
Sketch::Pixel pulled_in(Sketch::Pixel at, const Sketch::Frame& frame) {
  constexpr double kInset = 18;
  const double middle_x = Sketch::Frame::kWidth / 2.0;
  const double middle_y = frame.height / 2.0;
  const double excess =
      std::max(std::abs(at.x - middle_x) / (middle_x - kInset), std::abs(at.y - middle_y) / (middle_y - kInset));
  return {static_cast<std::int32_t>(middle_x + (at.x - middle_x) / excess),
          static_cast<std::int32_t>(middle_y + (at.y - middle_y) / excess)};
}

void add_pins(json& map, const Sketch::Frame& frame, std::span<const Entry> entries) {
  constexpr std::size_t kMostOfARule = 150;
  constexpr std::int32_t kCrowding = 10;
  json::array_t pins;
  for (const Entry& entry : entries) {
    std::set<Sketch::Pixel> taken;
    // Neighbouring lines are often neighbouring places, so take from all along the samples.
    for (const auto& [notice, sample] : entry.findings | std::views::stride(entry.findings.size() / kMostOfARule + 1)) {
      const std::optional<LatLon> place = sample->place;
      if (!place) continue;
      Sketch::Pixel at = frame.project(*place);
      const bool beyond = !frame.holds(at);
      if (beyond) at = pulled_in(at, frame);
      if (!taken.insert({at.x / kCrowding, at.y / kCrowding}).second) continue;
      if (beyond) map["any_beyond"] = true;
      const std::string title = formatted("{}\n{}\n{}", entry.rule->code, printable(location_of(*sample)),
                                          printable(details_text(*entry.rule, *sample), 200));
      pins.push_back({{"x", at.x},
                      {"y", at.y},
                      {"beyond", beyond},
                      {"tier", name_of(entry.tier)},
                      {"anchor", anchor_of(entry)},
                      {"title", title}});
    }
    if (taken.empty()) continue;
    if (entry.total >= kMostOfARule) map["thinned"] = true;
    map["legend"].push_back({{"code", entry.rule->code}, {"tier", name_of(entry.tier)}, {"anchor", anchor_of(entry)}});
  }
  // The gravest are drawn last, on top.
  std::ranges::reverse(pins);
  map["pins"] = std::move(pins);
}

constexpr double kChartWidth = 1000;
constexpr double kChartHeight = 160;

double tenths(double value) { return std::round(value * 10) / 10; }
std::chrono::sys_days day_of(Date date) { return std::chrono::sys_days{std::chrono::days{date.days}}; }

/// The mark for the date of validation, with its long label kept from running off the ends.
json today_at(double x) {
  return {{"x", tenths(x)}, {"anchor", x < 70 ? "start" : x > kChartWidth - 70 ? "end" : "middle"}};
}

/// Days, Mondays, months or quarters, whichever gives about a dozen at most.
std::optional<std::string> tick_label(Date date, std::size_t days) {
  const std::chrono::year_month_day day{day_of(date)};
  if (days <= 10 || (days <= 95 && date.weekday() == 0))
    return formatted("{} {:%b}", static_cast<unsigned>(day.day()), day);
  const bool skipped = days > 400 && static_cast<unsigned>(day.month()) % 3 != 1;
  if (days > 95 && day.day() == std::chrono::day{1} && !skipped) return formatted("{:%b %Y}", day);
  return std::nullopt;
}

}  // namespace

std::string anchor_of(const Entry& entry) { return formatted("{}-{}", name_of(entry.tier), entry.rule->code); }

json map_data(const Sketch& sketch, std::span<const Entry> worst_first) {
  if (sketch.stops.empty()) return nullptr;
  const int stop_size = sketch.stops.size() < 400 ? 10 : sketch.stops.size() < 3000 ? 6 : 4;
  json map{{"width", Sketch::Frame::kWidth},
           {"height", sketch.frame.height},
           {"lines", path_of(sketch.lines)},
           {"sampled", sketch.sampled},
           {"stops", path_of(sketch.stops)},
           {"stop_size", stop_size},
           {"scale", scale_of(sketch.frame)},
           {"any_beyond", false},
           {"thinned", false},
           {"legend", json::array()}};
  add_pins(map, sketch.frame, worst_first);
  return map;
}

json chart_data(const gtfs::Overview& overview, Date validated_for) {
  const auto& [first, trips] = overview.daily;
  const std::uint64_t most = trips.empty() ? 0 : std::ranges::max(trips);
  if (most == 0) return nullptr;
  const Date last = first + static_cast<std::int32_t>(trips.size() - 1);
  const double step = kChartWidth / static_cast<double>(trips.size());
  const double bar_width = std::min(60.0, step < 2.5 ? step + 0.1 : step * 0.82);
  const auto middle_of = [&](Date date) { return (date - first + 0.5) * step; };
  const auto height_of = [&](std::uint64_t count) {
    return tenths(kChartHeight * static_cast<double>(count) / static_cast<double>(most));
  };
  json chart{{"first", first.iso()},
             {"last", last.iso()},
             {"partial", overview.service_window != std::pair{first, last}},
             {"most", most},
             {"idle", std::ranges::count(trips, 0)},
             {"bar_width", tenths(bar_width)},
             {"ticks", json::array()},
             {"today", first <= validated_for && validated_for <= last ? today_at(middle_of(validated_for)) : json{}}};
  for (std::uint64_t level = 0; level <= most; level += round_number(static_cast<double>(most) / 2)) {
    chart["levels"].push_back({{"trips", level}, {"y", std::lround(kChartHeight - height_of(level))}});
  }
  for (Date date = first; date <= last; date = date + 1) {
    if (auto label = tick_label(date, trips.size())) {
      chart["ticks"].push_back({{"x", tenths(middle_of(date))}, {"label", *label}});
    }
    const std::uint64_t count = trips[date - first];
    if (count == 0) continue;
    chart["bars"].push_back({{"x", tenths(middle_of(date) - bar_width / 2)},
                             {"y", tenths(kChartHeight - height_of(count))},
                             {"height", height_of(count)},
                             {"weekend", date.weekday() >= 5},
                             {"title", formatted("{:%a %F}: {}", day_of(date), counted(count, "trip"))}});
  }
  return chart;
}

}  // namespace gateline::report
