// Onsets and curves, on simulated samples.
#include <fmt/format.h>

#include <array>
#include <numeric>

#include "tests/measure/simulation.h"
#include "tests/support/support.h"

namespace cuquirks::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::SizeIs;

// Its place among the declared arms. A point of a sweep has only two of them.
std::size_t arm_of(const Experiment& experiment, Turn turn) {
  return experiment.arms.at(turn.arm).name == "cure0" ? 2 : turn.arm;
}

// Sweeps "n" from 1 to 24. The provoked arm is slow from `onset`, and the cure from `relapse`.
struct PlantedSweep {
  int usual, onset, relapse = 99, void_at = 0;
  std::vector<int> further;

  [[nodiscard]] Experiment measure(const Effort& effort = {}) const {
    Experiment declared = blank_experiment(1);
    declared.swept_parameter = "n";
    declared.parameters["n"] = usual;
    declared.further_sweep_values = further;
    std::vector<int> values(24);
    std::iota(values.begin(), values.end(), 1);
    Simulation simulation([this](const Experiment& experiment, Turn turn) {
      const int n = experiment.parameters.at("n");
      if (n == void_at) throw ArmFailure(ArmFailure::Kind::only_void, "too late", "stalled");
      return turn.arm > 0 && n >= (arm_of(experiment, turn) == 1 ? onset : relapse) ? 100 : 10;
    });
    return simulation.measure(declared, effort, values);
  }
};

TEST(Sweep, KeepsTheRequestedBlockerWhenItMovesTheMeasurement) {
  Experiment declared = blank_experiment();
  declared.swept_parameter = "n";
  declared.parameters = {{"n", 1}, {"kernel_us", 1000}};
  Simulation simulation([](const Experiment& experiment, Turn turn) {
    if (experiment.parameters.at("kernel_us") < 4000)
      throw ArmFailure(ArmFailure::Kind::only_void, "too late", "stalled");
    return turn.arm > 0 && experiment.parameters.at("n") >= 3 ? 100 : 10;
  });
  const Experiment measured = simulation.measure(declared, {}, {1, 2, 3, 4});
  EXPECT_GE(measured.parameters.at("n"), 3);
  EXPECT_THAT(measured.requested_parameters, ElementsAre(testing::Pair("kernel_us", 1000)));
}

TEST(Sweep, FindsEveryOnsetFromAnyDefaultAndConfirmsBothSides) {
  for (const int usual : {1, 9, 24}) {
    for (int onset = 1; onset <= 24; ++onset) {
      SCOPED_TRACE(fmt::format("default {}, onset {}", usual, onset));
      const Experiment measured = PlantedSweep{usual, onset}.measure();
      EXPECT_EQ(measured.verdict, Verdict::present);
      EXPECT_GE(measured.parameters.at("n"), onset);
      const Onset found = measured.onset.value_or(Onset());
      EXPECT_EQ(found.value, onset);
      EXPECT_EQ(found.spared.value_or(0), onset - 1);
      EXPECT_LE(measured.arms[1].sweep.size(), 13);
    }
  }
}

TEST(Sweep, FindsWhereACureStopsWorking) {
  for (int relapse = 10; relapse <= 25; ++relapse) {
    const Arm cure = PlantedSweep{9, 4, relapse}.measure().arms[2];
    EXPECT_EQ(cure.outcome, CureOutcome::works);
    EXPECT_EQ(cure.onset ? cure.onset->value : 25, relapse);
  }
}

TEST(Sweep, IsAbsentOnlyAfterTryingTheHarmfulEnd) {
  const Experiment measured = PlantedSweep{9, 99}.measure();
  EXPECT_EQ(measured.verdict, Verdict::absent);
  EXPECT_FALSE(measured.onset);
  EXPECT_EQ(measured.arms[1].sweep.back().value, 24);
}

TEST(Sweep, TriesFurtherValuesOnlyWhereTheUsualOnesShowNothing) {
  const auto measure = [](int onset) { return PlantedSweep{9, onset, 999, 0, {32, 64}}.measure(); };
  EXPECT_EQ(measure(24).arms[1].sweep.back().value, 24);
  EXPECT_EQ(measure(30).onset.value_or(Onset()).value, 32);
  EXPECT_EQ(measure(65).verdict, Verdict::absent);
  EXPECT_EQ(measure(65).arms[1].sweep.back().value, 64);
}

TEST(Sweep, WarnsOfAValueThatCouldNotBeMeasured) {
  const Experiment gap_at_onset = PlantedSweep{9, 4, 99, 4}.measure();
  EXPECT_EQ(gap_at_onset.onset.value_or(Onset()).value, 5);
  EXPECT_EQ(gap_at_onset.onset.value_or(Onset()).spared.value_or(3), 3);
  EXPECT_THAT(gap_at_onset.warnings, ElementsAre(HasSubstr("4")));
  EXPECT_THAT((PlantedSweep{9, 99, 99, 24}.measure().warnings), ElementsAre(HasSubstr("24")));
}

Experiment sweep_of_three(const std::function<double(int n, std::size_t arm)>& sample) {
  Experiment declared = blank_experiment(1);
  declared.swept_parameter = "n";
  declared.parameters["n"] = 2;
  Simulation simulation([&](const Experiment& experiment, Turn turn) {
    return turn.arm == 0 ? 10 : sample(experiment.parameters.at("n"), arm_of(experiment, turn));
  });
  return simulation.measure(declared, {}, {1, 2, 3});
}

TEST(Sweep, FindsACuresRelapseBesideAFarLargerEffect) {
  const Experiment measured = sweep_of_three([](int n, std::size_t arm) {
    if (arm == 1) return std::array{10, 1000, 50000}.at(n - 1);
    return n == 3 ? 1000 : 10;
  });
  EXPECT_EQ(measured.arms[2].outcome, CureOutcome::works);
  EXPECT_EQ(measured.arms[2].onset.value_or(Onset()).value, 3);
}

TEST(Sweep, WarnsWhereACureCouldNotBeMeasured) {
  const std::string cure = blank_experiment(1).arms[2].name;
  const Experiment measured = sweep_of_three([&](int n, std::size_t arm) {
    if (arm == 2 && n == 3) throw ArmFailure(ArmFailure::Kind::only_void, "too late", cure);
    return arm == 1 && n > 1 ? 100 : 10;
  });
  EXPECT_THAT(measured.warnings, ElementsAre(HasSubstr("n=3 could not be measured for cure0")));
}

TEST(Sweep, ReportsNoRelapseWhereThereIsNothingToCure) {
  const Experiment measured = sweep_of_three([](int n, std::size_t arm) {
    return arm == 1 ? std::array{10, 100, 10}.at(n - 1) : std::array{10, 10, 50}.at(n - 1);
  });
  EXPECT_EQ(measured.arms[2].outcome, CureOutcome::works);
  EXPECT_FALSE(measured.arms[2].onset);
}

TEST(Sweep, KeepsTheBlockerThatTheVerdictNeeded) {
  Experiment declared = blank_experiment(1);
  declared.swept_parameter = "n";
  declared.parameters = {{"kernel_us", 1000}, {"n", 1}};
  Simulation simulation([](const Experiment& experiment, Turn turn) {
    const int n = experiment.parameters.at("n"), us = experiment.parameters.at("kernel_us");
    if (n == 1 && us < 16000) throw ArmFailure(ArmFailure::Kind::only_void, "too late", "stalled");
    return arm_of(experiment, turn) == 1 || (turn.arm > 0 && n == 2) ? us : 10;
  });
  const Experiment measured = simulation.measure(declared, {}, {1, 2});
  EXPECT_EQ(measured.arms[2].onset.value_or(Onset()).value, 2);
}

TEST(Sweep, GivesTheFirstValueOfItsCurveThatShowsTheEffect) {
  EXPECT_EQ((PlantedSweep{24, 4, 99, 12}.measure(Effort::thorough())).onset.value_or(Onset()).value,
            4);
  EXPECT_EQ((PlantedSweep{24, 1, 99, 12}.measure()).onset.value_or(Onset()).value, 1);
}

TEST(Sweep, IsWholeWhenThorough) {
  const std::vector<SweepPoint> points =
      PlantedSweep{9, 4}.measure(Effort::thorough()).arms[1].sweep;
  ASSERT_THAT(points, SizeIs(24));
  for (const SweepPoint& point : points) EXPECT_EQ(point.ratio.median, point.value < 4 ? 1 : 10);
}

TEST(Sweep, DrawsACurveOfAtLeastThreePointsUnlessQuick) {
  const auto values = [](const Effort& effort) {
    const Experiment measured = PlantedSweep{9, 99}.measure(effort);
    std::vector<int> found;
    for (const SweepPoint& point : measured.arms[1].sweep) found.push_back(point.value);
    return found;
  };
  EXPECT_THAT(values({}), ElementsAre(1, 9, 24));
  EXPECT_THAT(values(Effort::quick()), ElementsAre(9, 24));
}

TEST(Sweep, HoldsItsPointsToTheSpreadBetweenProcessesThatTheVerdictFound) {
  Experiment declared = blank_experiment();
  declared.arms[1].environment = {{"NAME", "value"}};
  declared.swept_parameter = "n";
  declared.parameters["n"] = 3;
  const Experiment measured = Simulation([](const Experiment& experiment, Turn turn) -> double {
                                const int n = experiment.parameters.at("n");
                                EXPECT_TRUE(!turn.twin || n == 3);
                                if (turn.arm == 0) return turn.twin ? 13 : 10;
                                return std::array{10, 18, 100}.at(n - 1);
                              }).measure(declared, {}, {1, 2, 3});
  EXPECT_EQ(measured.onset.value_or(Onset()).value, 3);
  EXPECT_EQ(measured.onset.value_or(Onset()).spared, 1);
}

}  // namespace
}  // namespace cuquirks::test
