// The rows of experiments and cures.
#include "tests/compare/synthetic.h"

namespace cuquirks::test {
namespace {

using compare::Change;
using compare::Gap;
using compare::Status;

constexpr const char* kCure = "first/claim/defer";

std::string finding(const Experiment& before, const Experiment& after,
                    const char* row = "first/claim") {
  return Compared(before, after).finding(row);
}

Experiment exact(double control_us, double provoked_us, Threshold threshold = {1.5, 2}) {
  return experiment_of(std::vector(12, control_us), std::vector(12, provoked_us), threshold);
}

Experiment with_cure(Experiment experiment, Arm cure) {
  cure.name = "defer";
  cure.role = Role::cure;
  experiment.arms.push_back(cure);
  return experiment;
}

Experiment cured_to(double us) {
  return with_cure(exact(30, 3000), {.samples = std::vector(12, us)});
}

Experiment in_processes(const std::vector<double>& provoked_us) {
  Experiment first = exact(10, provoked_us[0]);
  for (std::size_t i = 1; i < provoked_us.size(); ++i)
    first.repeats.push_back(exact(10, provoked_us[i]));
  return first;
}

std::vector<double> wrong_in(std::size_t rounds) {
  std::vector<double> counts(kViolationRounds, 0);
  std::fill_n(counts.begin(), rounds, 1);
  return counts;
}

Experiment race(std::size_t control, std::size_t provoked, std::size_t cure = 0) {
  return with_cure(
      experiment_of(wrong_in(control), wrong_in(provoked), {.counts_violations = true}),
      {.samples = wrong_in(cure)});
}

Experiment stalling(std::size_t stalls, std::size_t rounds, double stall_us = 10000) {
  std::vector<double> provoked = samples_near(90, rounds);
  std::fill_n(provoked.begin(), stalls, stall_us);
  return experiment_of(samples_near(90, rounds), provoked);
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
  EXPECT_EQ(finding(exact(30, 30), exact(30, 3000)), "failed: appeared effect");
  EXPECT_EQ(finding(exact(30, 3000), exact(30, 30)), "cleared: vanished effect");
  EXPECT_EQ(finding(exact(30, 300), exact(30, 900)), "failed: worse time");
  EXPECT_EQ(finding(exact(30, 900), exact(30, 300)), "cleared: better time");
  EXPECT_EQ(finding(exact(30, 300), exact(35, 360)), "cleared");
}

TEST(Change, EveryArmHasTheSameMargin) {
  EXPECT_EQ(finding(exact(100, 185), exact(185, 185)), "failed: worse time");
  EXPECT_EQ(finding(exact(340, 340), exact(520, 520)), "failed: worse time");
  EXPECT_EQ(finding(exact(340, 340), exact(500, 500)), "cleared");
  EXPECT_EQ(finding(exact(48, 72, {1.5, 1000}), exact(48, 150, {1.5, 1000})), "failed: worse time");
  EXPECT_EQ(finding(cured_to(30), cured_to(46), kCure), "failed: worse time");
  EXPECT_EQ(finding(cured_to(30), cured_to(44), kCure), "cleared");
  EXPECT_EQ(finding(cured_to(3000), cured_to(30), kCure), "cleared: better time");
  EXPECT_EQ(finding(exact(1, 50), exact(2.9, 50)), "cleared");
  EXPECT_EQ(finding(exact(1, 50), exact(3.1, 50)), "failed: worse time");
}

TEST(Change, ADeclaredDriftWidensNothing) {
  Experiment drifting = exact(9, 332);
  drifting.drift = 2.5;
  EXPECT_EQ(finding(exact(9, 137), drifting), "failed: worse time");
}

TEST(Change, AnUndecidedRowFailsOnlyIfItsBestEstimateIsPastTheMargin) {
  const auto slow_in = [](std::size_t rounds) {
    std::vector<double> provoked(12, 300);
    std::fill_n(provoked.begin(), rounds, 600);
    return experiment_of(std::vector(12, 30.0), provoked);
  };
  EXPECT_EQ(finding(exact(30, 300), slow_in(4)), "undecided: same time");
  const Compared past(exact(30, 300), slow_in(8));
  EXPECT_EQ(past.row().status(), Status::failed);
  EXPECT_FALSE(past.row().leading().is_sure());
}

TEST(Change, AnArmFailsIfEveryProcessIsSlowerOrSomeAreFarSlower) {
  const Experiment before = in_processes({100});
  EXPECT_EQ(finding(before, in_processes({200, 170, 230})), "failed: worse time");
  EXPECT_EQ(finding(before, in_processes({200, 110, 230})), "undecided: same time");
  EXPECT_EQ(finding(before, in_processes({200, 110, 100})), "cleared");
  EXPECT_EQ(finding(before, in_processes({200, 110, 230, 210, 190})), "failed: worse time");
  EXPECT_EQ(finding(before, in_processes({100, 100, 5000})), "failed: worse mean");
  // The baseline's middle process counts, so one that was lucky fails no later run.
  EXPECT_EQ(finding(in_processes({50, 100, 110}), in_processes({120})), "cleared");
  EXPECT_EQ(finding(in_processes({50, 100, 110}), in_processes({160})), "failed: worse time");
}

TEST(Change, StallsCountThoughTheTypicalRoundIsTheSame) {
  const Compared frequent(stalling(0, 10), stalling(40, 200, 200));
  EXPECT_EQ(frequent.finding(), "failed: worse stalls");
  EXPECT_EQ(frequent.row().leading().count_after.hits, 40U);
  EXPECT_EQ(finding(stalling(2, 10), stalling(40, 200)), "undecided: same mean");
  EXPECT_EQ(finding(stalling(40, 200, 200), stalling(0, 24)), "cleared: better stalls");
  // Only a baseline with many rounds can say that it had no rare stalls.
  EXPECT_EQ(finding(stalling(0, 24), stalling(12, 240, 200)), "undecided: same stalls");
  EXPECT_EQ(finding(stalling(0, 1000), stalling(50, 1000, 200)), "failed: worse stalls");

  std::vector<double> cure(12, 30);
  std::fill_n(cure.begin(), 3, 3000);
  EXPECT_EQ(finding(cured_to(30), with_cure(exact(30, 3000), {.samples = cure}), kCure),
            "failed: worse mean");
}

TEST(Change, NewOrMoreWrongDataFailsInAnyArm) {
  EXPECT_EQ(finding(race(0, 0), race(0, 1)), "failed: appeared wrong data");
  EXPECT_EQ(finding(race(0, 8), race(0, 200)), "failed: worse wrong data");
  EXPECT_EQ(finding(race(0, 196), race(0, 200)), "cleared");
  EXPECT_EQ(finding(race(0, 200), race(1, 200)), "failed: appeared wrong data");
  EXPECT_EQ(finding(race(0, 0), race(0, 0, 1), kCure), "failed: appeared wrong data");
  EXPECT_EQ(finding(race(0, 200), race(0, 0)), "cleared: vanished wrong data");
  Experiment only_in_a_repeat = race(0, 200);
  only_in_a_repeat.repeats = {race(0, 200, 1)};
  EXPECT_EQ(finding(race(0, 200), only_in_a_repeat, kCure), "failed: appeared wrong data");
}

TEST(Change, ANewCrashFailsInAnyArm) {
  const Experiment crashing = with_cure(exact(30, 30), {.error = "an illegal memory access"});
  for (const Experiment& before :
       {with_cure(exact(30, 30), {.samples = samples_near(30)}),
        with_cure(exact(30, 30), {.skipped = "needs MPS"}), exact(30, 30)}) {
    EXPECT_EQ(finding(before, crashing, kCure), "failed: worse gap");
  }
  EXPECT_EQ(finding(crashing, crashing, kCure), "unchecked: not comparable gap");
  EXPECT_EQ(finding(undecided(Verdict::skipped), undecided(Verdict::error)),
            "failed: not comparable gap");
}

TEST(Change, ABaselineWithAGapExcusesNoCrashAndNoWrongDataInCorrectCode) {
  Experiment disturbed = race(0, 0);
  disturbed.disturbed = true;
  for (const Experiment& before : {disturbed, undecided(Verdict::skipped)}) {
    EXPECT_EQ(finding(before, race(0, 0, 200)), "failed: appeared wrong data");
    EXPECT_EQ(finding(before, with_cure(exact(30, 30), {.error = "it hung"})), "failed: worse gap");
    EXPECT_EQ(finding(before, race(0, 0)), "unchecked: not comparable gap");
  }
  EXPECT_EQ(finding(disturbed, race(0, 200)), "failed: appeared wrong data");
  EXPECT_EQ(finding(undecided(Verdict::skipped), race(0, 200)), "unchecked: not comparable gap");
}

TEST(Change, ScalesAStallWithABlockerThatTheCaseSizedAnew) {
  const auto behind = [](double blocker_us, double provoked_us) {
    Experiment experiment = exact(1000, provoked_us);
    experiment.blocker_us = blocker_us;
    return experiment;
  };
  EXPECT_EQ(finding(behind(3000, 3200), behind(6000, 6200)), "cleared");
  EXPECT_EQ(finding(behind(6000, 6200), behind(3000, 3200)), "cleared");
  EXPECT_EQ(finding(behind(3000, 3200), behind(6000, 9900)), "failed: worse time");
  // Neither a stall that does not grow with its blocker, nor a result that names none, is scaled.
  EXPECT_EQ(finding(behind(3000, 3200), behind(9000, 3200)), "cleared");
  EXPECT_EQ(finding(behind(0, 3200), behind(6000, 6200)), "failed: worse time");
}

TEST(Change, AVerdictFlipsOnlyIfItsEffectIsPastTheMargin) {
  EXPECT_EQ(finding(exact(100, 149), exact(100, 152)), "cleared");
  const Threshold overhead{1.1, 0.2};
  EXPECT_EQ(finding(exact(630, 630, overhead), exact(630, 712, overhead)), "cleared");
  EXPECT_EQ(finding(exact(1, 1, overhead), exact(1, 1.6, overhead)), "failed: appeared effect");
}

TEST(Change, TrustsSamplesAboveTheStoredVerdict) {
  Experiment edited = exact(30, 30);
  edited.arms[1].samples.assign(12, 90);
  EXPECT_EQ(finding(exact(30, 30), edited), "failed: appeared effect");
  edited.arms[1].samples.clear();
  EXPECT_EQ(Compared(exact(30, 30), edited).row().leading().gap, Gap::too_few_samples);
}

TEST(Change, ConcludesNothingFromDisturbedSamplesUnlessARepeatWasCalm) {
  Experiment disturbed = exact(300, 30000);
  disturbed.verdict = Verdict::inconclusive;
  disturbed.disturbed = true;
  EXPECT_EQ(finding(exact(30, 300), disturbed), "disturbed: not comparable gap");
  disturbed.repeats = {exact(30, 300)};
  EXPECT_EQ(finding(exact(30, 300), disturbed), "cleared");
}

TEST(Change, SaysWhyTwoAreNotComparable) {
  const auto why = [](const Result& before, const Result& after) {
    return report::detail_text(Compared(before, after).row());
  };
  Experiment small = exact(30, 300), large = exact(30, 3000);
  small.parameters = {{"bytes", 1}};
  large.parameters = {{"bytes", 2}};
  EXPECT_EQ(why(result_of({small}), result_of({large})), "other parameters: bytes 1 → 2");
  Result revised = result_of({small});
  revised.cases[0].version = 2;
  EXPECT_EQ(why(result_of({small}), revised), "version 1 of the case against version 2");
  EXPECT_EQ(why(revised, result_of({})), "now missing");
  EXPECT_EQ(why(result_of({undecided(Verdict::skipped)}), revised), "was skipped: for a reason");
}

TEST(Change, AnExperimentsVersionLeavesTheRestOfItsCaseComparable) {
  Experiment kept = exact(30, 300), revised = kept;
  revised.version = 2;
  EXPECT_EQ(Compared(kept, revised).row().leading().gap, Gap::other_version);
  revised.name = "revised";
  Result both = result_of({kept});
  both.cases[0].experiments.push_back(revised);
  EXPECT_EQ(Compared(result_of({kept}), both).finding(), "cleared");
}

TEST(Change, FollowsASharpOnsetButNotAGradualOne) {
  const Experiment from_4 = swept({{1, 10}, {3, 10}, {4, 900}, {8, 900}}, 8);
  const Experiment from_2 = swept({{1, 10}, {2, 900}, {8, 900}}, 8);
  EXPECT_EQ(finding(from_4, from_2), "failed: worse effect");
  EXPECT_EQ(report::detail_text(Compared(from_4, from_2).row()), "onset 4 → 2");
  EXPECT_EQ(finding(from_2, from_4), "cleared: better effect");
  EXPECT_EQ(finding(swept({{2, 14.7}, {4, 14.9}, {8, 15.5}}, 8),
                    swept({{2, 15.1}, {4, 15.3}, {8, 15.9}}, 8)),
            "cleared");
  EXPECT_EQ(finding(swept({{1021, 10}, {1022, 900}, {2000, 900}}, 2000),
                    swept({{1020, 10}, {1021, 900}, {2000, 900}}, 2000)),
            "cleared");

  Experiment only_once = from_2;
  only_once.repeats = {from_4, from_4};
  EXPECT_EQ(finding(from_4, only_once), "cleared");
}

TEST(Change, FollowsAnOnsetThatFalls) {
  const auto up_to = [](int bytes) {
    Experiment experiment = swept({{1, 900}, {bytes, 900}, {bytes + 1, 10}, {100, 10}}, 1);
    experiment.onset = Onset{"streams", bytes, false};
    return experiment;
  };
  EXPECT_EQ(finding(up_to(24), up_to(64)), "failed: worse effect");
  EXPECT_EQ(finding(up_to(64), up_to(24)), "cleared: better effect");
}

TEST(Change, ComparesAtASharedValueWhereTheSweepMovedTheMeasurement) {
  const Experiment at_20 = swept({{8, 10}, {16, 200}, {20, 300}, {40, 900}}, 20);
  EXPECT_EQ(finding(at_20, swept({{8, 10}, {16, 200}, {36, 800}, {40, 900}}, 36)), "cleared");
  const Compared slower(at_20, swept({{8, 10}, {16, 600}, {36, 2400}, {40, 2700}}, 36));
  EXPECT_EQ(slower.finding(), "failed: worse time");
  EXPECT_EQ(slower.row().leading().swept_value, 40);
  EXPECT_EQ(Compared(swept({{8, 10}, {40, 10}}, 8), at_20).row().change(), Change::appeared);

  Experiment set_by_the_user = exact(10, 900);
  set_by_the_user.parameters = {{"streams", 40}};
  EXPECT_EQ(Compared(at_20, set_by_the_user).row().leading().gap, Gap::other_parameters);
  set_by_the_user.parameters = {{"streams", 20}};
  EXPECT_EQ(finding(at_20, set_by_the_user), "failed: worse time");
}

TEST(Change, OnlyAnExperimentThatVariesFollowsTheHostsWakeUpTime) {
  Experiment slower = exact(30, 600);
  const auto on_sleepy_host = [&] {
    return Compared(on_host(result_of({exact(30, 300)})), on_host(result_of({slower}), 400, 40))
        .finding();
  };
  EXPECT_EQ(on_sleepy_host(), "failed: worse time");
  slower.varies_between_processes = true;
  EXPECT_EQ(on_sleepy_host(), "disturbed: worse time");
}

TEST(Change, NeverCallsARunChangedFromItselfAndMirrorsEveryImprovement) {
  std::mt19937 random(7);
  const auto any_experiment = [&] {
    const double control_us = std::pow(1.3, random() % 12);
    return timed(control_us, control_us * std::pow(1.2, random() % 8));
  };
  int improvements = 0;
  for (int i = 0; i < 500; ++i) {
    const Experiment a = any_experiment(), b = any_experiment();
    EXPECT_EQ(Compared(a, a).row().change(), Change::same);
    const Compared forward(a, b), backward(b, a);
    for (std::size_t figure = 0; figure < forward.row().findings.size(); ++figure) {
      const Change change = forward.row().findings[figure].change;
      const bool improved = change == Change::better || change == Change::vanished;
      EXPECT_EQ(improved, backward.row().findings.at(figure).fails());
      improvements += improved ? 1 : 0;
    }
  }
  EXPECT_GT(improvements, 50);
}

}  // namespace
}  // namespace cuquirks::test
