#include "results/statistics.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

namespace cuquirks {
namespace {

double quantile_of_sorted(const std::vector<double>& sorted, double fraction) {
  const double position = fraction * static_cast<double>(sorted.size() - 1);
  const auto below = static_cast<std::size_t>(position);
  const std::size_t above = std::min(below + 1, sorted.size() - 1);
  return std::lerp(sorted.at(below), sorted.at(above), position - static_cast<double>(below));
}

// Whether a candidate with only `below` of `count` values under it cannot be the median.
//
// Under the true median each value falls on either side like a fair coin. The likelihood ratio
// of a coin with a Beta(1/2, 1/2) bias to the fair one is then a martingale with mean 1, which by
// Ville's inequality ever reaches 100 with a chance of at most 1%.
bool rules_out(std::size_t below, std::size_t count) {
  const auto k = static_cast<double>(below);
  const auto n = static_cast<double>(count);
  const double log_ratio = std::lgamma(k + 0.5) + std::lgamma(n - k + 0.5) - std::lgamma(n + 1) -
                           std::log(std::numbers::pi) + n * std::numbers::ln2;
  return log_ratio >= std::log(100.0);
}

// The rank tests look at every pair of values, so a long series is thinned to its quantiles.
void thin(std::vector<double>& values) {
  constexpr std::size_t kMost = 200;
  if (values.size() <= kMost) return;
  std::sort(values.begin(), values.end());
  std::vector<double> kept(kMost);
  for (std::size_t i = 0; i < kMost; ++i)
    kept[i] = values[(2 * i + 1) * values.size() / (2 * kMost)];
  values = std::move(kept);
}

// Under no difference, the number of `candidates` below zero has this variance around half of them.
// The normal approximation errs on the wide side at this level.
Interval rank_interval(std::vector<double> candidates, double variance) {
  constexpr double kDeviationsFor99Percent = 2.576;
  std::sort(candidates.begin(), candidates.end());
  const double middle = quantile_of_sorted(candidates, 0.5);
  const double outside =
      static_cast<double>(candidates.size()) / 2 - kDeviationsFor99Percent * std::sqrt(variance);
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  if (outside < 0) return {middle, -kInfinity, kInfinity};
  const auto trimmed = static_cast<std::size_t>(outside);
  return {middle, candidates[trimmed], candidates[candidates.size() - 1 - trimmed]};
}

}  // namespace

double quantile(std::vector<double> values, double fraction) {
  std::sort(values.begin(), values.end());
  return quantile_of_sorted(values, fraction);
}

double median(std::vector<double> values) { return quantile(std::move(values), 0.5); }

Interval median_interval(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  const std::size_t count = values.size();
  const double middle = quantile_of_sorted(values, 0.5);
  if (!rules_out(0, count)) {
    constexpr double kInfinity = std::numeric_limits<double>::infinity();
    return {middle, -kInfinity, kInfinity};
  }
  std::size_t trimmed = 0;
  for (std::size_t kept = count / 2; kept - trimmed > 1;) {
    const std::size_t tried = (trimmed + kept) / 2;
    (rules_out(tried, count) ? trimmed : kept) = tried;
  }
  return {middle, values[trimmed], values[count - 1 - trimmed]};
}

bool clearly_outnumber(std::size_t heads, std::size_t tails) {
  return heads > tails && rules_out(tails, heads + tails);
}

// This is Chernoff's bound on the lower tail of the binomial distribution.
bool rule_out_share(std::size_t hits, std::size_t trials, double share) {
  const auto k = static_cast<double>(hits), n = static_cast<double>(trials);
  if (k >= share * n) return false;
  const double of_hits = hits > 0 ? k * std::log(k / (share * n)) : 0;
  return of_hits + (n - k) * std::log((n - k) / ((1 - share) * n)) >= std::log(100.0);
}

bool is_precise(const Interval& interval, double fraction) {
  const double margin = fraction * std::abs(interval.median);
  return interval.median - interval.low <= margin && interval.high - interval.median <= margin;
}

Interval paired_difference(std::vector<double> differences) {
  thin(differences);
  std::vector<double> averages;
  for (std::size_t i = 0; i < differences.size(); ++i) {
    for (std::size_t j = 0; j <= i; ++j) averages.push_back((differences[i] + differences[j]) / 2);
  }
  const auto n = static_cast<double>(differences.size());
  return rank_interval(std::move(averages), n * (n + 1) * (2 * n + 1) / 24);
}

Interval unpaired_difference(std::vector<double> before, std::vector<double> after) {
  thin(before);
  thin(after);
  std::vector<double> differences;
  for (const double from : before) {
    for (const double to : after) differences.push_back(to - from);
  }
  const auto m = static_cast<double>(before.size()), n = static_cast<double>(after.size());
  return rank_interval(std::move(differences), m * n * (m + n + 1) / 12);
}

Summary summarize(const std::vector<double>& samples) {
  std::vector<double> sorted = samples;
  std::sort(sorted.begin(), sorted.end());
  return {quantile_of_sorted(sorted, 0.5), quantile_of_sorted(sorted, 0.99), sorted.back()};
}

}  // namespace cuquirks
