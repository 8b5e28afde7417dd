// Order statistics, and an interval for the median that stays valid however often one looks.
#pragma once

#include <cstddef>
#include <vector>

namespace cuquirks {

// With fewer values no 99% interval exists.
inline constexpr std::size_t kMinRounds = 10;

// A time counts as at least this long in a ratio, since a clock can read zero.
inline constexpr double kClockTickUs = 1e-3;

struct Interval {
  double median = 0, low = 0, high = 0;
};

// Interpolates between neighbours. `values` must not be empty.
double quantile(std::vector<double> values, double fraction);
double median(std::vector<double> values);

// A distribution-free 99% confidence sequence: the chance that the true median is ever outside
// it, at any count, is at most 1%. Its ends are infinite below kMinRounds.
Interval median_interval(std::vector<double> values);

// Whether heads are clearly more common than tails. Like the interval above, it stays valid however
// often one looks.
bool clearly_outnumber(std::size_t heads, std::size_t tails);

// Whether `hits` in `trials` rule out a chance of `share` or more, with 99% confidence.
bool rule_out_share(std::size_t hits, std::size_t trials, double share);

// Whether both ends lie within `fraction` of the median.
bool is_precise(const Interval& interval, double fraction);

// For a count that is fixed beforehand, these give the typical difference (Hodges and Lehmann's)
// with its 99% interval by ranks, which is unbounded with too few values. The first takes the
// differences of pairs, and the second two independent sets of samples. None may be empty.
Interval paired_difference(std::vector<double> differences);
Interval unpaired_difference(std::vector<double> before, std::vector<double> after);

// The ratio of two sets of times, new to old, by either of the above.
Interval typical_ratio(const std::vector<double>& before, const std::vector<double>& after,
                       bool paired = false);

// The mean without the slowest sixteenth, or at least the slowest one, so that a single freak
// decides nothing. `values` must not be empty.
double trimmed_mean(std::vector<double> values);
// The ratio of two such means, new to old, with its 99% interval.
Interval mean_ratio(const std::vector<double>& before, const std::vector<double>& after);

// The share of the trials that were hits, with Wilson's 99% interval. There must be a trial.
Interval share_interval(std::size_t hits, std::size_t trials);

struct Summary {
  double median = 0, p99 = 0, max = 0;
};
Summary summarize(const std::vector<double>& samples);

}  // namespace cuquirks
