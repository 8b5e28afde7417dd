// From paired samples to a verdict. docs/method.md gives the reasoning.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "results/result.h"

namespace cuquirks {

// An ordering experiment is absent after this many rounds without a violation.
inline constexpr std::size_t kViolationRounds = 200;
std::size_t rounds_with_violations(const std::vector<double>& counts);

// A round has stalled if it takes this many times as long as a typical one.
inline constexpr double kStallFactor = 2;
// An experiment takes enough rounds to rule out stalls in this share of them.
inline constexpr double kShareOfStallsRuledOut = 0.2;

// The rounds that a median passes over.
struct Stalls {
  std::size_t rounds = 0, control = 0, provoked = 0;
  bool provoked_stalls_more = false;  // clearly
  bool settled = true;  // that is so, or further stalls in that share of the rounds are ruled out
};
Stalls count_stalls(const std::vector<double>& control, const std::vector<double>& provoked,
                    const Threshold& threshold);

struct Judgement {
  Verdict verdict = Verdict::inconclusive;
  std::string reason;
  std::optional<Interval> ratio, difference_us;
};

// Compares the rounds that both arms have. `process_spread` raises the ratio that `present` needs.
Judgement judge(const std::vector<double>& control, const std::vector<double>& provoked,
                const Threshold& threshold, double process_spread = 1);

inline constexpr double kMostLeftByACure = 0.1;

struct CureJudgement {
  CureOutcome outcome = CureOutcome::undecided;
  double removed = 0;
  bool settled = false;  // more rounds would not change the outcome
};

// A cure works if it leaves at most a tenth of the effect, or at most half and that is under the
// threshold. It helps if it removes at least a fifth.
CureJudgement judge_cure(const std::vector<double>& control, const std::vector<double>& provoked,
                         const std::vector<double>& cure, const Threshold& threshold);

}  // namespace cuquirks
