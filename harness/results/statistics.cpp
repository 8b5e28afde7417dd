#include "results/statistics.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <numbers>
#include <numeric>

namespace cuquirks {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kDeviationsFor99Percent = 2.576;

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
  const auto at_rank = [&](std::size_t rank) {
    const auto place = candidates.begin() + static_cast<std::ptrdiff_t>(rank);
    std::nth_element(candidates.begin(), place, candidates.end());
    return *place;
  };
  const std::size_t last = candidates.size() - 1;
  const double middle = std::midpoint(at_rank(last / 2), at_rank((last + 1) / 2));
  const double outside =
      static_cast<double>(candidates.size()) / 2 - kDeviationsFor99Percent * std::sqrt(variance);
  if (outside < 0) return {middle, -kInfinity, kInfinity};
  const auto trimmed = static_cast<std::size_t>(outside);
  return {middle, at_rank(trimmed), at_rank(last - trimmed)};
}

std::vector<double> logarithms(std::vector<double> times) {
  for (double& us : times) us = std::log(std::max(us, kClockTickUs));
  return times;
}

struct TrimmedMean {
  double mean = 0, relative_variance = 0;
};

// This is Yuen's: the variance is that of the values with the trimmed ones set to the largest kept.
TrimmedMean trimmed_mean_of(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  const std::size_t count = values.size();
  const std::size_t kept = count < 3 ? count : count - std::max<std::size_t>(1, count / 16);
  const auto n = static_cast<double>(count), h = static_cast<double>(kept);
  const auto end = values.begin() + static_cast<std::ptrdiff_t>(kept);
  const double mean = std::max(std::accumulate(values.begin(), end, 0.0) / h, kClockTickUs);
  if (count < 3) return {mean, kInfinity};
  std::fill(end, values.end(), values[kept - 1]);
  const double centre = std::accumulate(values.begin(), values.end(), 0.0) / n;
  double squares = 0;
  for (const double value : values) squares += (value - centre) * (value - centre);
  return {mean, squares / (h * (h - 1)) / (mean * mean)};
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

Interval typical_ratio(const std::vector<double>& before, const std::vector<double>& after,
                       bool paired) {
  const std::vector<double> from = logarithms(before);
  std::vector<double> to = logarithms(after);
  paired = paired && from.size() == to.size();
  if (paired) std::transform(to.begin(), to.end(), from.begin(), to.begin(), std::minus());
  const Interval difference = paired ? paired_difference(to) : unpaired_difference(from, to);
  return {std::exp(difference.median), std::exp(difference.low), std::exp(difference.high)};
}

double trimmed_mean(std::vector<double> values) { return trimmed_mean_of(std::move(values)).mean; }

Interval mean_ratio(const std::vector<double>& before, const std::vector<double>& after) {
  const TrimmedMean from = trimmed_mean_of(before), to = trimmed_mean_of(after);
  // The first term of the series that turns the normal quantile into Student's.
  constexpr double kZ = kDeviationsFor99Percent;
  const auto freedom = static_cast<double>(std::min(before.size(), after.size()));
  const double deviations = kZ + (kZ * kZ * kZ + kZ) / (4 * freedom);
  const double ratio = to.mean / from.mean;
  const double error =
      std::exp(deviations * std::sqrt(from.relative_variance + to.relative_variance));
  return {ratio, ratio / error, ratio * error};
}

Interval share_interval(std::size_t hits, std::size_t trials) {
  constexpr double kSquare = kDeviationsFor99Percent * kDeviationsFor99Percent;
  const auto k = static_cast<double>(hits), n = static_cast<double>(trials);
  const double error = std::sqrt(kSquare * (k * (n - k) / n + kSquare / 4));
  return {k / n, (k + kSquare / 2 - error) / (n + kSquare),
          (k + kSquare / 2 + error) / (n + kSquare)};
}

Summary summarize(const std::vector<double>& samples) {
  std::vector<double> sorted = samples;
  std::sort(sorted.begin(), sorted.end());
  return {quantile_of_sorted(sorted, 0.5), quantile_of_sorted(sorted, 0.99), sorted.back()};
}

}  // namespace cuquirks
