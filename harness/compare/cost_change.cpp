#include "compare/cost_change.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <numeric>

#include "common/format.h"
#include "results/display_text.h"

namespace cuquirks::compare {
namespace {

std::vector<double> logarithms(std::vector<double> times) {
  for (double& us : times) us = std::log(std::max(us, kClockTickUs));
  return times;
}

Interval sample_ratio(const ComparedCost& before, const ComparedCost& after, bool paired) {
  const std::vector<double> from = logarithms(before.samples);
  std::vector<double> to = logarithms(after.samples);
  if (paired) std::transform(to.begin(), to.end(), from.begin(), to.begin(), std::minus());
  const Interval difference = paired ? paired_difference(to) : unpaired_difference(from, to);
  return {std::exp(difference.median), std::exp(difference.low), std::exp(difference.high)};
}

// What makes the processes of one run differ also moves whole runs, by about three times the
// distance between the quartiles.
double assumed_drift(const ComparedCost& cost) {
  if (cost.host_memory_bound) return kBusyHostDrift;
  const std::vector<double> samples = logarithms(cost.samples);
  return std::clamp(std::exp(3 * (quantile(samples, 0.75) - quantile(samples, 0.25))), kHostDrift,
                    kBusyHostDrift);
}

// Several runs of a baseline show how much this cost really drifts on this host. Their 95%
// prediction interval replaces the assumed drift where it is narrower, and the drift is never less
// than what was seen among them.
double drift_of(const ComparedCost& baseline, const ComparedCost& after) {
  const double assumed = std::max(assumed_drift(baseline), assumed_drift(after));
  const std::vector<double> runs = logarithms(baseline.run_medians);
  if (runs.size() < 2) return assumed;
  const auto count = static_cast<double>(runs.size());
  const double mean = std::accumulate(runs.begin(), runs.end(), 0.0) / count;
  double squares = 0, farthest = 0;
  for (const double run : runs) {
    squares += (run - mean) * (run - mean);
    farthest = std::max(farthest, std::abs(run - mean));
  }
  constexpr std::array kStudentFromTwoRuns{12.7, 4.3, 3.2, 2.8, 2.6, 2.5, 2.4, 2.3};
  const double predicted =
      kStudentFromTwoRuns.at(std::min(runs.size() - 2, kStudentFromTwoRuns.size() - 1)) *
      std::sqrt(squares / (count - 1) * (1 + 1 / count));
  // A few calm runs say nothing of the hour when a neighbour wakes.
  const double least =
      baseline.host_memory_bound ? assumed : std::min(std::exp(predicted), assumed);
  return std::max(least, std::exp(farthest));
}

std::string why_not_comparable(const ComparedCost* before, const ComparedCost* after) {
  const auto why_unmeasured = [](const ComparedCost* cost) {
    return cost != nullptr ? cost->unmeasured : "missing";
  };
  const std::string was = why_unmeasured(before), now = why_unmeasured(after);
  if (!now.empty()) return (was.empty() ? "now " : "") + now;
  if (!was.empty()) return "was " + was;
  if (before->version == after->version) return "";
  return fmt::format("version {} of the cost against version {}", before->version, after->version);
}

bool exceeds_margins(double ratio, double from_us, double margin) {
  return ratio > margin && from_us * (ratio - 1) > kCostMarginUs;
}

}  // namespace

CostChange cost_change(const ComparedCost* before, const ComparedCost* after, bool paired,
                       double margin) {
  const ComparedCost& either = after != nullptr ? *after : *before;
  CostChange change{either.name, either.call, before, after};
  if (before != nullptr && !before->samples.empty()) change.before_us = median(before->samples);
  if (after != nullptr && !after->samples.empty()) change.after_us = median(after->samples);
  change.why_not_comparable = why_not_comparable(before, after);
  if (before == nullptr || after == nullptr || !change.why_not_comparable.empty()) return change;

  paired = paired && before->samples.size() == after->samples.size();
  const TimeRatio& times = change.times.emplace(
      TimeRatio{sample_ratio(*before, *after, paired), paired ? 1 : drift_of(*before, *after)});
  const Interval& ratio = times.ratio;
  // A call that is far slower in most processes, though not in all, has a wide interval too. No
  // host was seen to do that by itself.
  const bool is_gross = ratio.low > 1 && ratio.median > kGrossSlowdown;
  change.is_sure = is_gross || times.surely_above(1) || times.surely_below(1);
  change.beyond_margin =
      change.is_sure && (exceeds_margins(ratio.median, change.before_us, margin) ||
                         exceeds_margins(1 / ratio.median, change.after_us, margin));
  const bool may_hide_regression =
      exceeds_margins(std::max(ratio.high, times.detectable()), change.before_us, margin);
  change.trend = !change.is_sure && may_hide_regression ? CostTrend::too_noisy
                 : ratio.low > 1                        ? CostTrend::slower
                 : ratio.high < 1                       ? CostTrend::faster
                                                        : CostTrend::same;
  return change;
}

const char* name_of(CostTrend trend) {
  constexpr std::array kNames{"slower", "too noisy to tell", "faster", "same", "not comparable"};
  return kNames.at(static_cast<std::size_t>(trend));
}

bool CostChange::lacks_samples_to_clear(double margin) const {
  return times && !std::isfinite(times->ratio.high) &&
         exceeds_margins(times->ratio.median, before_us, margin);
}

Difference CostChange::as_difference() const {
  if (!times) {
    std::string detail = why_not_comparable;
    if (before_us > 0 && after_us > 0) {
      detail += fmt::format("; {} → {}", format_us(before_us), format_us(after_us));
    }
    return {cost, nullptr, nullptr, Change::not_comparable, detail};
  }
  const Change change = !beyond_margin               ? Change::same
                        : trend == CostTrend::slower ? Change::worse
                                                     : Change::better;
  return {cost, nullptr, nullptr, change,
          fmt::format("{}, {} → {}, {}{}", after->call_in_words, format_us(before_us),
                      format_us(after_us), time_ratio_text(*times),
                      change == Change::same && trend != CostTrend::same
                          ? std::string(", ") + name_of(trend)
                          : "")};
}

bool are_paired(const ComparedResult& before, const ComparedResult& after) {
  return !before.pair_id.empty() && before.pair_id == after.pair_id;
}

std::vector<CostChange> cost_changes(const ComparedResult& before, const ComparedResult& after,
                                     double margin) {
  std::vector<CostChange> changes;
  for (const std::string& name : cost_names({&before, &after})) {
    changes.push_back(cost_change(before.find_cost(name), after.find_cost(name),
                                  are_paired(before, after), margin));
  }
  return changes;
}

std::string time_ratio_text(const TimeRatio& times) {
  const Interval& ratio = times.ratio;
  if (ratio.median >= 10 && std::isfinite(ratio.high)) return ratio_text(ratio);
  if (!std::isfinite(ratio.high)) return fmt::format("{:.2f}×", ratio.median);
  return fmt::format("{:.2f}× [{:.2f}, {:.2f}]", ratio.median, ratio.low, ratio.high);
}

}  // namespace cuquirks::compare
