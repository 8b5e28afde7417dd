// Interleaving, stopping and disturbances, on simulated samples.
#include <thread>

#include "common/errors.h"
#include "tests/measure/simulation.h"
#include "tests/support/support.h"

namespace cuquirks::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::SizeIs;

double tenfold(const Experiment& /*experiment*/, Turn turn) { return turn.arm == 1 ? 100 : 10; }

std::vector<std::size_t> order_of_turns(std::uint64_t seed) {
  std::vector<std::size_t> order;
  const auto model = [&](const Experiment& experiment, Turn turn) {
    order.push_back(turn.arm);
    return tenfold(experiment, turn);
  };
  Simulation(model, seed).measure(blank_experiment(1), Effort::fixed(300));
  return order;
}

TEST(Rounds, RunEachArmOnceInASeededRandomOrder) {
  const std::vector<std::size_t> order = order_of_turns(1);
  ASSERT_THAT(order, SizeIs(900));
  std::map<std::vector<std::size_t>, int> times_seen;
  for (auto round = order.begin(); round != order.end(); round += 3) {
    ++times_seen[{round, round + 3}];
  }
  EXPECT_THAT(times_seen, SizeIs(6));
  for (const auto& [round, times] : times_seen) {
    EXPECT_THAT(round, testing::UnorderedElementsAre(0, 1, 2));
    EXPECT_NEAR(times, 50, 25);
  }
  EXPECT_EQ(order_of_turns(1), order);
  EXPECT_NE(order_of_turns(2), order);
}

TEST(Rounds, StopAtTheLeastNumberWhenTheAnswerIsClear) {
  const auto rounds = [](const Effort& effort) {
    return Simulation(tenfold).measure(blank_experiment(), effort).arms[0].samples.size();
  };
  EXPECT_EQ(rounds({}), 10);
  EXPECT_EQ(rounds(Effort::quick()), 10);
  EXPECT_EQ(rounds(Effort::thorough()), Effort::thorough().min_rounds);
  EXPECT_EQ(rounds(Effort::fixed(77)), 77);
}

TEST(Rounds, GoOnUntilTheRatioIsPreciseButDropASettledCure) {
  std::mt19937 random(1);
  const Experiment measured = Simulation([&](const Experiment& experiment, Turn turn) {
                                const double noise = static_cast<double>(random() % 200) / 1000;
                                return tenfold(experiment, turn) * (turn.arm == 1 ? 1 + noise : 1);
                              }).measure(blank_experiment(1));
  EXPECT_TRUE(is_precise(measured.ratio.value_or(Interval{1, 0, 2}), Effort().precision));
  EXPECT_GT(measured.arms[1].samples.size(), 10);
  EXPECT_THAT(measured.arms[2].samples, SizeIs(10));
  EXPECT_EQ(measured.arms[2].outcome, CureOutcome::works);
}

double on_the_threshold(const Experiment& /*experiment*/, Turn turn) {
  return turn.arm == 1 ? 15 : 10;
}

TEST(Rounds, GiveUpAsInconclusiveWhenRoundsOrTimeRunOut) {
  Simulation simulation(on_the_threshold);
  const Experiment out_of_rounds = simulation.measure(blank_experiment(), {.max_rounds = 120});
  EXPECT_EQ(out_of_rounds.verdict, Verdict::inconclusive);
  EXPECT_THAT(out_of_rounds.arms[0].samples, SizeIs(120));

  Experiment out_of_time = blank_experiment();
  std::mt19937_64 random(1);
  TimeSheet time;
  draw_rounds(out_of_time, {simulation, random, time, {.max_seconds = 0}});
  EXPECT_EQ(out_of_time.verdict, Verdict::inconclusive);
  EXPECT_THAT(out_of_time.arms[0].samples, SizeIs(10));
}

TEST(Rounds, JudgeACureOfAnIntermittentStallOnlyOnceTheStallIsKnown) {
  std::mt19937 random(1);
  Simulation simulation([&](const Experiment& /*experiment*/, Turn turn) {
    if (turn.arm == 1) return random() % 10 < 7 ? 1000 : 11;
    return turn.arm == 0 ? 10 : 20;
  });
  for (int run = 0; run < 50; ++run) {
    EXPECT_EQ(simulation.measure(blank_experiment(1)).arms[2].outcome, CureOutcome::works);
  }
}

TEST(Rounds, AnEffectAcrossProcessesMustExceedTheirSpread) {
  const auto verdict = [](double twin_us) {
    Experiment declared = blank_experiment();
    declared.arms[1].environment = {{"NAME", "value"}};
    Simulation simulation([&](const Experiment& /*experiment*/, Turn turn) {
      return turn.twin ? twin_us : turn.arm == 1 ? 18 : 10;
    });
    return simulation.measure(declared, {.max_rounds = 20}).verdict;
  };
  EXPECT_EQ(verdict(10.5), Verdict::present);
  EXPECT_EQ(verdict(13), Verdict::inconclusive);
  EXPECT_EQ(verdict(7), Verdict::inconclusive);
}

TEST(Rounds, ACureThatDropsOutLateLeavesTheOthersPaired) {
  int calls = 0;
  const Experiment measured = Simulation([&](const Experiment& experiment, Turn turn) {
                                if (turn.arm != 2 || ++calls < 15) return tenfold(experiment, turn);
                                throw ArmFailure(ArmFailure::Kind::skipped, "gone", "cure0");
                              }).measure(blank_experiment(2), Effort::fixed(30));
  EXPECT_EQ(measured.verdict, Verdict::present);
  EXPECT_EQ(measured.arms[2].skipped, "gone");
  EXPECT_FALSE(measured.arms[2].outcome);
  for (const std::size_t arm : {0, 1, 3}) EXPECT_THAT(measured.arms[arm].samples, SizeIs(30));
}

TEST(Rounds, AnInterruptIsNoVerdict) {
  Simulation simulation([](const Experiment&, Turn) -> double { throw Interrupted(); });
  EXPECT_THROW(simulation.measure(blank_experiment()), Interrupted);
}

// A host on which every sample is void unless the blocker lasts this long.
class SlowHost : public Simulation {
 public:
  explicit SlowHost(int needed_us) : Simulation(tenfold), needed_us_(needed_us) {}
  void warm_up(const Experiment& experiment, Turn /*turn*/) override {
    if (experiment.parameters.at("kernel_us") >= needed_us_) return;
    throw ArmFailure(ArmFailure::Kind::only_void, "the blocker had ended", "stalled");
  }

 private:
  int needed_us_;
};

TEST(Rounds, ASlowHostGetsALongerBlockerWithinALimit) {
  Experiment declared = blank_experiment();
  declared.parameters["kernel_us"] = 1000;
  const Experiment measured = SlowHost(5000).measure(declared);
  EXPECT_EQ(measured.verdict, Verdict::present);
  EXPECT_GE(measured.parameters.at("kernel_us"), 5000);
  EXPECT_THAT(measured.warnings, ElementsAre(HasSubstr("kernel_us was raised")));
  EXPECT_EQ(SlowHost(1'000'000).measure(declared).verdict, Verdict::error);
}

TEST(Rounds, AHostThatSlowsAfterTheWarmUpGetsALongerBlockerToo) {
  Experiment declared = blank_experiment();
  declared.parameters = {{"kernel_us", 1000}, {"n", 2}};
  Simulation simulation([](const Experiment& experiment, Turn turn) {
    if (experiment.parameters.at("kernel_us") >= 4000) return tenfold(experiment, turn);
    throw ArmFailure(ArmFailure::Kind::only_void, "the blocker had ended", "stalled");
  });
  for (const char* swept : {"", "n"}) {
    declared.swept_parameter = swept;
    const Experiment measured = simulation.measure(declared, {}, {1, 2});
    EXPECT_EQ(measured.verdict, Verdict::present);
    EXPECT_EQ(measured.parameters.at("kernel_us"), 4000);
  }
}

TEST(Disturbance, TurnsVoidSamplesIntoAWarningAndNoError) {
  Simulation simulation([](const Experiment&, Turn) -> double {
    throw ArmFailure(ArmFailure::Kind::only_void, "too late", "stalled");
  });
  simulation.disturbed_by = [] { return "the CPUs are busy"; };
  const Experiment measured = simulation.measure(blank_experiment());
  EXPECT_EQ(measured.verdict, Verdict::inconclusive);
  EXPECT_THAT(measured.warnings, ElementsAre("the CPUs are busy; the samples read void"));
}

TEST(Disturbance, ThatPassesCostsOnlyTheSamplesThatItTouched) {
  bool busy = false;
  int samples = 0;
  Simulation simulation([&](const Experiment& experiment, Turn turn) {
    const bool is_touched = ++samples <= 20;
    busy = busy || is_touched;
    return is_touched ? 500 : tenfold(experiment, turn);
  });
  simulation.disturbed_by = [&] { return std::exchange(busy, false) ? "the GPU is busy" : ""; };
  const Experiment measured = simulation.measure(blank_experiment());
  EXPECT_EQ(measured.verdict, Verdict::present);
  EXPECT_THAT(measured.arms[0].samples, testing::Each(10));
}

TEST(Disturbance, ThatMakesRoundsVerySlowEndsTheExperimentWithoutThem) {
  struct Crawling : Simulation {
    Crawling() : Simulation(tenfold) {}
    void warm_up(const Experiment& /*experiment*/, Turn /*turn*/) override {
      std::this_thread::sleep_for(std::chrono::milliseconds(160));
    }
  } simulation;
  simulation.disturbed_by = [] { return "the GPU is busy"; };
  const Experiment measured = simulation.measure(blank_experiment());
  EXPECT_EQ(measured.verdict, Verdict::inconclusive);
  EXPECT_THAT(measured.arms[0].samples, SizeIs(0));
  EXPECT_THAT(measured.warnings, ElementsAre("the GPU is busy; samples would have taken too long"));
}

TEST(Disturbance, ThatLastsWithholdsTheVerdictWithAWarning) {
  Simulation simulation(tenfold);
  simulation.disturbed_by = [] { return "the GPU is busy"; };
  const Experiment measured = simulation.measure(blank_experiment(1));
  EXPECT_EQ(measured.verdict, Verdict::inconclusive);
  EXPECT_THAT(measured.warnings, ElementsAre("the GPU is busy; the samples read present"));
  EXPECT_FALSE(measured.arms[2].outcome);
}

}  // namespace
}  // namespace cuquirks::test
