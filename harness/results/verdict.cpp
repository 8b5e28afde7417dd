#include "results/verdict.h"

#include <fmt/format.h>

#include <algorithm>

#include "common/format.h"

namespace cuquirks {
namespace {

template <class Combine>
Interval per_round(std::size_t rounds, Combine combine) {
  std::vector<double> values(rounds);
  for (std::size_t round = 0; round < rounds; ++round) values[round] = combine(round);
  return median_interval(std::move(values));
}

Judgement judge_violations(const std::vector<double>& control,
                           const std::vector<double>& provoked) {
  if (const std::size_t false_alarms = rounds_with_violations(control)) {
    return {Verdict::inconclusive, fmt::format("the control had wrong data or order too, in {}",
                                               counted(false_alarms, "round"))};
  }
  const std::size_t broken = rounds_with_violations(provoked);
  const std::string count =
      fmt::format("wrong data or order in {} of {} rounds", broken, provoked.size());
  if (broken > 0) return {Verdict::present, count};
  if (provoked.size() >= kViolationRounds) return {Verdict::absent, count};
  return {Verdict::inconclusive,
          fmt::format("{}, but it takes {} rounds to call it absent", count, kViolationRounds)};
}

}  // namespace

std::size_t rounds_with_violations(const std::vector<double>& counts) {
  return static_cast<std::size_t>(
      std::count_if(counts.begin(), counts.end(), [](double count) { return count > 0; }));
}

Stalls count_stalls(const std::vector<double>& control, const std::vector<double>& provoked,
                    const Threshold& threshold) {
  Stalls stalls{std::min(control.size(), provoked.size())};
  if (stalls.rounds == 0 || threshold.counts_violations) return {};
  const double typical_us = std::max(median(control), median(provoked));
  const double limit_us = std::max(typical_us * std::max(kStallFactor, threshold.ratio),
                                   typical_us + threshold.floor_us);
  std::size_t both = 0;
  for (std::size_t i = 0; i < stalls.rounds; ++i) {
    stalls.control += control[i] > limit_us ? 1 : 0;
    stalls.provoked += provoked[i] > limit_us ? 1 : 0;
    both += std::min(control[i], provoked[i]) > limit_us ? 1 : 0;
  }
  stalls.provoked_stalls_more = clearly_outnumber(stalls.provoked - both, stalls.control - both);
  const std::size_t further = stalls.provoked - std::min(stalls.control, stalls.provoked);
  stalls.settled =
      stalls.provoked_stalls_more || rule_out_share(further, stalls.rounds, kShareOfStallsRuledOut);
  return stalls;
}

Judgement judge(const std::vector<double>& control, const std::vector<double>& provoked,
                const Threshold& threshold, double process_spread) {
  const std::size_t rounds = std::min(control.size(), provoked.size());
  if (rounds < kMinRounds) {
    return {Verdict::inconclusive,
            fmt::format("only {} valid rounds; a verdict needs {}", rounds, kMinRounds)};
  }
  if (threshold.counts_violations) return judge_violations(control, provoked);

  const Interval ratio = per_round(rounds, [&](std::size_t i) {
    return std::max(provoked[i], kClockTickUs) / std::max(control[i], kClockTickUs);
  });
  const Interval difference =
      per_round(rounds, [&](std::size_t i) { return provoked[i] - control[i]; });
  const std::string effect =
      fmt::format("{}× and {}{}", format_number(ratio.median), difference.median < 0 ? "" : "+",
                  format_us(difference.median));
  const auto conclude = [&](Verdict verdict, const std::string& how) {
    return Judgement{verdict, fmt::format("{}: {}", effect, how), ratio, difference};
  };

  if (ratio.low > threshold.ratio * process_spread && difference.low > threshold.floor_us) {
    return conclude(Verdict::present, fmt::format("above the threshold of {:g}× and {:g} µs",
                                                  threshold.ratio, threshold.floor_us));
  }
  if (const Stalls stalls = count_stalls(control, provoked, threshold);
      stalls.provoked_stalls_more) {
    return conclude(
        Verdict::inconclusive,
        fmt::format("that is the typical round, but the provoked arm stalls in {} of {} rounds, "
                    "and the control in {}",
                    stalls.provoked, stalls.rounds, stalls.control));
  }
  if (ratio.high < threshold.ratio) {
    return conclude(Verdict::absent, fmt::format("below the threshold of {:g}×", threshold.ratio));
  }
  if (difference.high < threshold.floor_us) {
    return conclude(Verdict::absent, fmt::format("the added time is below the threshold of {:g} µs",
                                                 threshold.floor_us));
  }
  if (ratio.low > threshold.ratio && difference.low > threshold.floor_us) {
    return conclude(
        Verdict::inconclusive,
        fmt::format("too near the threshold, given that identical processes differ by {}×",
                    format_number(process_spread)));
  }
  return conclude(Verdict::inconclusive,
                  fmt::format("after {} rounds it is still too near the threshold", rounds));
}

CureJudgement judge_cure(const std::vector<double>& control, const std::vector<double>& provoked,
                         const std::vector<double>& cure, const Threshold& threshold) {
  const std::size_t rounds = std::min({control.size(), provoked.size(), cure.size()});
  if (rounds < kMinRounds) return {};
  const Verdict remaining = judge(control, cure, threshold).verdict;
  if (threshold.counts_violations) {
    if (remaining == Verdict::inconclusive) return {};
    return remaining == Verdict::absent ? CureJudgement{CureOutcome::works, 1, true}
                                        : CureJudgement{CureOutcome::fails, 0, true};
  }

  // One divisor for all rounds: a round whose own effect is near zero would swamp the rest.
  const double effect =
      per_round(rounds, [&](std::size_t i) { return provoked[i] - control[i]; }).median;
  if (effect <= 0) return {};
  const Interval left =
      per_round(rounds, [&](std::size_t i) { return (cure[i] - control[i]) / effect; });
  constexpr double kMostLeftByAHelp = 0.8;
  // An effect that barely passes its threshold falls below it again with next to no help.
  constexpr double kMostLeftBelowThreshold = 0.5;
  const double removed = 1 - left.median;
  const double most_left =
      remaining == Verdict::absent ? kMostLeftBelowThreshold : kMostLeftByACure;
  if (left.high < most_left) return {CureOutcome::works, removed, true};
  if (left.low >= kMostLeftByAHelp) return {CureOutcome::fails, removed, true};
  if (left.high >= kMostLeftByAHelp) return {CureOutcome::undecided, removed};
  const bool cannot_work =
      left.low >= (remaining == Verdict::present ? kMostLeftByACure : kMostLeftBelowThreshold);
  return {CureOutcome::helps, removed, cannot_work};
}

}  // namespace cuquirks
