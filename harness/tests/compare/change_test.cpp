#include "compare/change.h"

#include "tests/compare/synthetic.h"

namespace cuquirks::test {
namespace {

using compare::Change;

std::string change_between(const Result& before, const Result& after) {
  const compare::ComparedResult first = compare::to_compared(before),
                                second = compare::to_compared(after);
  const compare::Difference found = differences(first, second).at(0);
  return name_of(found.change) + (found.detail.empty() ? "" : ": " + found.detail);
}

std::string change_between(const Experiment& before, const Experiment& after) {
  return change_between(result_of({before}), result_of({after}));
}

Experiment exact(double control_us, double provoked_us, Threshold threshold = {1.5, 2}) {
  return experiment_of(std::vector(12, control_us), std::vector(12, provoked_us), threshold);
}

// The provoked arm takes `curve` at each number of streams; the control takes 10 µs.
Experiment swept(const std::map<int, double>& curve, int measured_at) {
  Experiment experiment = exact(10, curve.at(measured_at));
  experiment.swept_parameter = "streams";
  experiment.parameters = {{"streams", measured_at}};
  for (const auto& [value, us] : curve) {
    const Experiment point = exact(10, us);
    experiment.arms[1].sweep.push_back(
        {value, point.verdict, {}, point.arms[0].samples, point.arms[1].samples});
    if (point.verdict == Verdict::present && !experiment.onset) {
      experiment.onset = Onset{"streams", value};
    }
  }
  return experiment;
}

TEST(Change, NamesEachWayInWhichAnExperimentCanChange) {
  EXPECT_EQ(change_between(exact(30, 30), exact(30, 3000)), "appeared: provoked 30.0 µs → 3.00 ms");
  EXPECT_EQ(change_between(exact(30, 3000), exact(30, 30)), "vanished: provoked 3.00 ms → 30.0 µs");
  EXPECT_EQ(change_between(exact(30, 300), exact(30, 900)), "worse: provoked 300 µs → 900 µs");
  EXPECT_EQ(change_between(exact(30, 900), exact(30, 300)), "better: provoked 900 µs → 300 µs");
  EXPECT_EQ(change_between(exact(30, 300), exact(35, 360)), "same");
}

TEST(Change, ASlowerControlIsWorseEvenIfItHidesTheEffect) {
  EXPECT_EQ(change_between(exact(30, 300), exact(300, 300)), "worse: control 30.0 µs → 300 µs");
  EXPECT_EQ(change_between(exact(100, 185), exact(185, 185)), "worse: control 100 µs → 185 µs");
}

TEST(Change, AllowsMoreForASlowerHostThanForALargerEffect) {
  EXPECT_EQ(change_between(exact(340, 340), exact(620, 620)), "same");
  EXPECT_EQ(change_between(exact(340, 340), exact(700, 700)),
            "worse: provoked 340 µs → 700 µs; control 340 µs → 700 µs");
  EXPECT_EQ(change_between(exact(30, 300), exact(30, 480)), "worse: provoked 300 µs → 480 µs");
  EXPECT_EQ(change_between(exact(30, 300), exact(57, 630)), "worse: provoked 300 µs → 630 µs");
}

TEST(Change, AllowsForTheDriftThatEitherRunDeclares) {
  const auto drifting = [](Experiment experiment) {
    experiment.drift = 2.5;
    return experiment;
  };
  EXPECT_EQ(change_between(exact(9, 137), exact(9, 332)), "worse: provoked 137 µs → 332 µs");
  EXPECT_EQ(change_between(exact(9, 137), drifting(exact(9, 332))),
            "same: provoked 137 µs → 332 µs, within this experiment's drift of 2.5×");
  EXPECT_EQ(change_between(drifting(exact(9, 137)), exact(9, 400)),
            "worse: provoked 137 µs → 400 µs");
  EXPECT_EQ(change_between(exact(30, 35), drifting(exact(30, 80))),
            "same: provoked 35.0 µs → 80.0 µs, within this experiment's drift of 2.5×");
}

TEST(Change, AllowsForABlockerThatTheCaseSizedAnew) {
  const auto behind = [](double blocker_us, double provoked_us) {
    Experiment experiment = exact(1000, provoked_us);
    experiment.blocker_us = blocker_us;
    return experiment;
  };
  EXPECT_EQ(change_between(behind(3000, 3200), behind(6000, 6200)), "same");
  EXPECT_EQ(change_between(behind(6000, 6200), behind(3000, 3200)), "same");
  EXPECT_EQ(change_between(behind(3000, 3200), behind(6000, 9600)),
            "worse: provoked 3.20 ms → 9.60 ms");
  EXPECT_EQ(change_between(behind(6000, 9600), behind(3000, 3200)),
            "better: provoked 9.60 ms → 3.20 ms");
  // Neither a stall that does not grow with its blocker, nor a result that names none, is shifted.
  EXPECT_EQ(change_between(behind(3000, 3200), behind(9000, 3200)), "same");
  EXPECT_EQ(change_between(behind(0, 3200), behind(6000, 6200)),
            "worse: provoked 3.20 ms → 6.20 ms");
}

TEST(Change, IgnoresAVerdictThatFlipsAtItsThreshold) {
  EXPECT_EQ(change_between(exact(100, 149), exact(100, 152)), "same: near the threshold");
  const Threshold overhead{1.1, 0.2};
  EXPECT_EQ(change_between(exact(3, 3, overhead), exact(3, 4.2, overhead)),
            "appeared: effect 1.00× → 1.40×");
}

TEST(Change, IgnoresTimesThatAreTinyOrUncertain) {
  EXPECT_EQ(change_between(exact(0.1, 50), exact(0.4, 50)), "same");
  EXPECT_EQ(change_between(exact(48, 72, {1.5, 1000}), exact(48, 150, {1.5, 1000})), "same");
  std::vector<double> scattered(12, 900);
  scattered[0] = 300;
  EXPECT_EQ(change_between(exact(30, 300), experiment_of(std::vector(12, 30.0), scattered)),
            "same");
}

TEST(Change, TrustsSamplesAboveTheStoredVerdict) {
  Experiment edited = exact(30, 30);
  edited.arms[1].samples.assign(12, 90);
  EXPECT_EQ(change_between(exact(30, 30), edited), "appeared: provoked 30.0 µs → 90.0 µs");
  edited.arms[1].samples.clear();
  EXPECT_THAT(change_between(exact(30, 30), edited),
              testing::StartsWith("not comparable: now inconclusive: only 0 valid rounds"));
}

TEST(Change, ConcludesNothingFromDisturbedSamples) {
  Experiment disturbed = exact(300, 30000);
  disturbed.verdict = Verdict::inconclusive;
  disturbed.reason = "another process used the GPU";
  EXPECT_EQ(change_between(exact(30, 300), disturbed),
            "not comparable: now inconclusive: another process used the GPU");
}

TEST(Change, SaysWhyTwoAreNotComparable) {
  Experiment small = exact(30, 300), large = exact(30, 3000);
  small.parameters = {{"bytes", 1}};
  large.parameters = {{"bytes", 2}};
  EXPECT_EQ(change_between(small, large), "not comparable: other parameters: bytes 1 → 2");
  Result revised = result_of({small});
  revised.cases[0].version = 2;
  EXPECT_EQ(change_between(result_of({small}), revised),
            "not comparable: version 1 of the case against version 2");
  EXPECT_EQ(change_between(revised, result_of({})), "not comparable: now missing");
  EXPECT_EQ(change_between(undecided(Verdict::skipped), small),
            "not comparable: was skipped: for a reason");
}

TEST(Change, AnExperimentsVersionLeavesTheRestOfItsCaseComparable) {
  Experiment kept = exact(30, 300), revised = kept;
  revised.version = 2;
  EXPECT_EQ(change_between(kept, revised),
            "not comparable: version 1 of the experiment against version 2");
  revised.name = "revised";
  Result both = result_of({kept});
  both.cases[0].experiments.push_back(revised);
  EXPECT_EQ(change_between(result_of({kept}), both), "same");
}

TEST(Change, FollowsASharpOnsetButNotAGradualOne) {
  const Experiment from_4 = swept({{1, 10}, {3, 10}, {4, 900}, {8, 900}}, 8);
  const Experiment from_2 = swept({{1, 10}, {2, 900}, {8, 900}}, 8);
  EXPECT_EQ(change_between(from_4, from_2), "worse: onset 4 → 2");
  EXPECT_EQ(change_between(from_2, from_4), "better: onset 2 → 4");
  EXPECT_EQ(change_between(swept({{2, 14.7}, {4, 14.9}, {8, 15.5}}, 8),
                           swept({{2, 15.1}, {4, 15.3}, {8, 15.9}}, 8)),
            "same");
  // As a wake-up after a pause of 1 ms does, from one machine start to the next.
  EXPECT_EQ(change_between(swept({{1, 10}, {2, 10.4}, {8, 36}}, 8),
                           swept({{1, 10}, {2, 18.7}, {8, 38}}, 8)),
            "same");
}

TEST(Change, FollowsAnOnsetThatFalls) {
  const auto up_to = [](int bytes) {
    Experiment experiment = swept({{1, 900}, {bytes, 900}, {bytes + 1, 10}, {100, 10}}, 1);
    experiment.onset = Onset{"streams", bytes, false};
    return experiment;
  };
  EXPECT_EQ(change_between(up_to(24), up_to(64)), "worse: onset 24 → 64");
  EXPECT_EQ(change_between(up_to(64), up_to(24)), "better: onset 64 → 24");
}

TEST(Change, ComparesAtASharedValueWhereTheSweepMovedTheMeasurement) {
  const Experiment at_20 = swept({{8, 10}, {16, 200}, {20, 300}, {40, 900}}, 20);
  EXPECT_EQ(change_between(at_20, swept({{8, 10}, {16, 200}, {36, 800}, {40, 900}}, 36)), "same");
  EXPECT_EQ(change_between(at_20, swept({{8, 10}, {16, 600}, {36, 2400}, {40, 2700}}, 36)),
            "worse: provoked at 40 900 µs → 2.70 ms");
  EXPECT_THAT(change_between(swept({{8, 10}, {40, 10}}, 8), at_20),
              testing::StartsWith("appeared"));

  Experiment set_by_the_user = exact(10, 900);
  set_by_the_user.parameters = {{"streams", 40}};
  EXPECT_EQ(change_between(at_20, set_by_the_user),
            "not comparable: other parameters: streams 20 → 40");
}

TEST(Change, NoticesACureThatStopsWorking) {
  const auto cured_to = [](double us) {
    Experiment experiment = exact(30, 3000);
    experiment.arms.push_back(
        {.name = "defer", .role = Role::cure, .samples = std::vector(12, us)});
    return experiment;
  };
  EXPECT_EQ(change_between(cured_to(30), cured_to(3000)),
            "worse: cure defer no longer works, 30.0 µs → 3.00 ms");
  EXPECT_EQ(change_between(cured_to(3000), cured_to(30)),
            "better: cure defer now works, 3.00 ms → 30.0 µs");
  EXPECT_EQ(change_between(cured_to(310), cured_to(350)), "same");
}

TEST(Change, ACureThatOnlyHelpedHasAWiderMarginWhileAnotherWorks) {
  const auto cured_to = [](double packed_us, double kernel_us) {
    Experiment experiment = exact(100, 800);
    experiment.arms.push_back(
        {.name = "packed", .role = Role::cure, .samples = std::vector(12, packed_us)});
    experiment.arms.push_back(
        {.name = "kernel", .role = Role::cure, .samples = std::vector(12, kernel_us)});
    return experiment;
  };
  EXPECT_EQ(change_between(cured_to(460, 100), cured_to(1300, 100)), "same");
  EXPECT_EQ(change_between(cured_to(1300, 100), cured_to(460, 100)), "same");
  EXPECT_EQ(change_between(cured_to(460, 100), cured_to(1600, 100)),
            "worse: cure packed helps less, 460 µs → 1.60 ms");
  EXPECT_EQ(change_between(cured_to(460, 800), cured_to(1300, 800)),
            "worse: cure packed helps less, 460 µs → 1.30 ms");
  EXPECT_EQ(change_between(cured_to(150, 100), cured_to(400, 100)),
            "worse: cure packed no longer works, 150 µs → 400 µs");
}

TEST(Change, CountsOneViolationAsAnAppearance) {
  const std::vector<double> clean(kViolationRounds, 0);
  std::vector<double> once = clean;
  once[7] = 1;
  const Threshold any{.counts_violations = true};
  EXPECT_EQ(change_between(experiment_of(clean, clean, any), experiment_of(clean, once, any)),
            "appeared");
}

TEST(Change, NeverCallsARunChangedFromItselfAndMirrorsEveryImprovement) {
  std::mt19937 random(7);
  const auto any_result = [&] {
    const double control_us = std::pow(1.3, random() % 12);
    return compare::to_compared(
        result_of({timed(control_us, control_us * std::pow(1.2, random() % 8))}));
  };
  int improvements = 0;
  for (int i = 0; i < 500; ++i) {
    const compare::ComparedResult a = any_result(), b = any_result();
    EXPECT_EQ(differences(a, a)[0].change, Change::same);
    const Change forward = differences(a, b)[0].change, backward = differences(b, a)[0].change;
    EXPECT_EQ(forward == Change::same, backward == Change::same);
    if (forward != Change::better && forward != Change::vanished) continue;
    EXPECT_TRUE(is_regression(backward));
    ++improvements;
  }
  EXPECT_GT(improvements, 50);
}

}  // namespace
}  // namespace cuquirks::test
