#include "results/verdict.h"

#include <cmath>

#include "tests/support/support.h"

namespace cuquirks::test {
namespace {

using testing::HasSubstr;

constexpr Threshold kStall{1.5, 2};
constexpr Threshold kOrder{0, 0, true};

std::vector<double> steady(double value, std::size_t rounds = 20) {
  std::vector<double> samples(rounds, value);
  return samples;
}

std::vector<double> alternating(double even, double odd) {
  std::vector<double> samples = steady(even);
  for (std::size_t i = 1; i < samples.size(); i += 2) samples[i] = odd;
  return samples;
}

std::string judged(const std::vector<double>& control, const std::vector<double>& provoked,
                   const Threshold& threshold = kStall, double process_spread = 1) {
  const Judgement judgement = judge(control, provoked, threshold, process_spread);
  return name_of(judgement.verdict) + (": " + judgement.reason);
}

TEST(Judge, PresentTakesBothTheRatioAndTheFloor) {
  EXPECT_EQ(judged(steady(10), steady(16)),
            "present: 1.60× and +6.00 µs: above the threshold of 1.5× and 2 µs");
  EXPECT_EQ(judged(steady(100), steady(140)),
            "absent: 1.40× and +40.0 µs: below the threshold of 1.5×");
  EXPECT_EQ(judged(steady(0.5), steady(2)),
            "absent: 4.00× and +1.50 µs: the added time is below the threshold of 2 µs");
  EXPECT_THAT(judged(steady(100), steady(10)), HasSubstr("absent: 0.10× and -90.0 µs"));
}

TEST(Judge, AnIntervalThatTouchesTheThresholdIsInconclusive) {
  for (const auto& provoked : {steady(15), alternating(14, 100), alternating(10, 16)}) {
    EXPECT_THAT(judged(steady(10), provoked), testing::StartsWith("inconclusive"));
  }
  EXPECT_THAT(judged(steady(1), steady(3)), testing::StartsWith("inconclusive"));
}

TEST(Judge, TooFewRoundsGiveNoVerdictHoweverLargeTheEffect) {
  EXPECT_EQ(judged(steady(1), steady(1e6, 9)),
            "inconclusive: only 9 valid rounds; a verdict needs 10");
  EXPECT_FALSE(judge({}, {}, kStall).ratio);
}

TEST(Judge, PairsByRoundSoThatSharedNoiseCancels) {
  const Interval ratio =
      judge(alternating(10, 1000), alternating(20, 2000), kStall).ratio.value_or(Interval());
  EXPECT_EQ(ratio.low, 2);
  EXPECT_EQ(ratio.high, 2);
}

TEST(Judge, AControlOfZeroGivesAFiniteRatio) {
  const Judgement judgement = judge(steady(0), steady(50), kStall);
  EXPECT_EQ(judgement.verdict, Verdict::present);
  EXPECT_TRUE(std::isfinite(judgement.ratio.value_or(Interval()).high));
  EXPECT_EQ(judge(steady(0), steady(0), kStall).verdict, Verdict::absent);
}

TEST(Judge, TheSpreadBetweenProcessesRaisesTheBar) {
  EXPECT_THAT(judged(steady(10), steady(17), kStall, 1.1), testing::StartsWith("present"));
  EXPECT_THAT(judged(steady(10), steady(17), kStall, 1.2), HasSubstr("identical processes differ"));
}

TEST(Judge, OneViolationIsPresenceButAbsenceTakesManyRounds) {
  std::vector<double> once = steady(0);
  once[7] = 3;
  EXPECT_EQ(judged(steady(0), once, kOrder), "present: wrong data or order in 1 of 20 rounds");
  EXPECT_THAT(judged(once, steady(1), kOrder), HasSubstr("inconclusive: the control had"));
  EXPECT_EQ(judge(steady(0, 199), steady(0, 199), kOrder).verdict, Verdict::inconclusive);
  EXPECT_EQ(judge(steady(0, 200), steady(0, 200), kOrder).verdict, Verdict::absent);
}

// Of an effect from 10 µs to 1010 µs.
CureJudgement cure_giving(const std::vector<double>& samples) {
  return judge_cure(steady(10), steady(1010), samples, kStall);
}

TEST(JudgeCure, GoesByTheShareOfTheEffectThatIsLeft) {
  for (const auto& [us, outcome] : {std::pair(5.0, CureOutcome::works),
                                    {100, CureOutcome::works},
                                    {120, CureOutcome::helps},
                                    {800, CureOutcome::helps},
                                    {820, CureOutcome::fails},
                                    {3000, CureOutcome::fails}}) {
    const CureJudgement judgement = cure_giving(steady(us));
    EXPECT_EQ(judgement.outcome, outcome) << us;
    EXPECT_NEAR(judgement.removed, (1010 - us) / 1000, 1e-9);
    EXPECT_TRUE(judgement.settled) << us;
  }
}

TEST(JudgeCure, WorksIfWhatIsLeftIsUnderTheThreshold) {
  EXPECT_EQ(judge_cure(steady(10), steady(20), steady(14), kStall).outcome, CureOutcome::works);
}

TEST(JudgeCure, StaysOpenWhileMoreRoundsCouldChangeIt) {
  EXPECT_EQ(cure_giving(steady(10, 9)).outcome, CureOutcome::undecided);
  EXPECT_EQ(cure_giving(alternating(10, 1010)).outcome, CureOutcome::undecided);
  EXPECT_EQ(cure_giving(alternating(10, 500)).outcome, CureOutcome::helps);
  EXPECT_FALSE(cure_giving(alternating(10, 500)).settled);
}

TEST(JudgeCure, AnOrderIsCuredOnlyByManyCleanRounds) {
  const auto outcome = [](const std::vector<double>& cure) {
    return judge_cure(steady(0, 200), steady(1, 200), cure, kOrder).outcome;
  };
  EXPECT_EQ(outcome(steady(0, 200)), CureOutcome::works);
  EXPECT_EQ(outcome(steady(0, 199)), CureOutcome::undecided);
  EXPECT_EQ(outcome(alternating(0, 1)), CureOutcome::fails);
}

TEST(CureGrade, FollowsTheBenefitEvenBelowTheThreshold) {
  const auto grade = [](double cure_us) {
    const auto steady = [](double us) { return std::vector<double>(kMinRounds, us); };
    return judge_cure(steady(100), steady(155), steady(cure_us), {1.5, 2}).outcome;
  };
  EXPECT_EQ(grade(149), CureOutcome::fails);
  EXPECT_EQ(grade(135), CureOutcome::helps);
  EXPECT_EQ(grade(110), CureOutcome::works);
}

TEST(BestCure, IsTheQuickestOfThoseThatWork) {
  Experiment experiment;
  for (const auto& [name, us] : {std::pair("padded", 13.6), {"mps", 6.2}, {"as-quick", 6.1}}) {
    experiment.arms.push_back(
        {.name = name, .role = Role::cure, .samples = {us}, .outcome = CureOutcome::works});
  }
  EXPECT_EQ(experiment.best_cure()->name, "mps");
}

}  // namespace
}  // namespace cuquirks::test
